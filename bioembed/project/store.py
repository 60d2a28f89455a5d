"""The SQLite file of an open project, with a copy in memory that follows other writers."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bioembed._util.arrays import Array
from bioembed._util.files import digest
from bioembed.audio.excerpt import Audio
from bioembed.audio.recordings import Recording, followed, recording_of
from bioembed.clustering.hierarchy import Hierarchy
from bioembed.clustering.labels import Labels
from bioembed.errors import InputError
from bioembed.project import export_states, schema
from bioembed.project.state import CellEdits, State, StoredType, with_cell_edits
from bioembed.repertoire.clusters import About
from bioembed.tables.cells import types_of
from bioembed.tables.clip_table import clip_table, items_of
from bioembed.tables.clips import Clip, Item

T = TypeVar("T")

_WITH_THE_RECORDING = ("path", "member", "sha256")
_OF_VECTORS = ("embedder", "code", "options", "weights", "species", "fit")
_KEPT = {
    kind: [each.name for each in fields(kind) if each.name not in _WITH_THE_RECORDING]
    for kind in (Clip, Audio)
}


class StaleError(InputError):
    """The project has changed since the revision that an edit was meant for."""


def clip_ids(audios: Iterable[Audio]) -> list[str]:
    """Ids that follow from the sound alone. The second copy of a sound ends in `-2`."""
    copies: dict[str, int] = {}
    ids = []
    for audio in audios:
        sound = audio.sha256, audio.start, audio.stop, audio.channel, *(audio.band_hz or ())
        # The letter stops spreadsheets from reading it as a number.
        stem = "c" + digest(*sound)[:14]
        copies[stem] = copies.get(stem, 0) + 1
        ids.append(stem if copies[stem] == 1 else f"{stem}-{copies[stem]}")
    return ids


class Store:
    """Use its attributes only inside `reading()` or `writing()`, which bring them up to date."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lock = threading.RLock()
        self.database = schema.connect(folder)
        self.is_open, self.has_written = True, False
        self.reviewer: str | None = None  # None stands for the login name
        self._expected: int | None = None
        self.embedded_as: object = None  # the `vector_space` in which clips were last embedded
        self._cache: dict[str, tuple[object, Any]] = {}
        self.forget()

    def forget(self) -> None:
        self.revision = -1
        self.state = State(np.empty(0, np.int32), np.empty(0, np.bool_), {})
        self.about = cast(About, {})
        self.ids: list[str] = []
        self.places: dict[str, int] = {}
        self._individuals: list[str | None] = []
        self.recording_numbers: list[int] = []
        self.starts: list[int] = []
        self.edition: int | None = None
        self._recordings: list[Recording] | None = None
        self._items: list[Item] = []
        self._vectors: Array = np.empty((0, 0), dtype=np.float32)

    @contextmanager
    def reading(self) -> Iterator[State]:
        with self._transaction("BEGIN"):
            self._refresh()
            yield self.state

    @contextmanager
    def writing(self, *, anew: bool = False) -> Iterator[None]:
        """One transaction. With `anew`, the file need not hold a project yet."""
        with self._transaction("BEGIN IMMEDIATE"):
            if not anew:
                self._refresh()
                if schema.check_version(self.database, self.folder) == 1:
                    export_states.upgrade_format_1(self.database, self.state)
            yield

    @contextmanager
    def editing(self, revision: int | None = None) -> Iterator[State]:
        """Yield a copy of the latest state, while no one else can write.

        revision: the one that the edit was worked out for.
        """
        with self.writing():
            expected, self._expected = self._expected, None
            if {revision, expected} - {None, self.revision}:
                self._expected = expected
                raise StaleError(
                    f"{self.folder} has been changed from elsewhere in the meantime, so this edit "
                    "was not made. Look at it again, and repeat the edit."
                )
            yield self.state.copy()

    @contextmanager
    def expecting(self, revision: int) -> Iterator[None]:
        with self.lock:
            self._expected = revision
            try:
                yield
            finally:
                self._expected = None

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self.lock, schema.explained(self.folder):
            if self.database.in_transaction:
                yield
                return
            self.database.execute(begin)
            changes = self.database.total_changes
            try:
                yield
                self.database.execute("COMMIT")
            except BaseException:
                if self.database.total_changes != changes:
                    self.forget()
                self.database.rollback()
                raise

    def _refresh(self) -> None:
        if self.revision < 0:
            schema.check_version(self.database, self.folder)
        revision = self.meta("revision")
        if revision == self.revision:
            return
        # An edition lasts while the stored clips, vectors and recordings are only added to.
        if (edition := self.meta("edition")) != self.edition:
            self.forget()
            self.edition, self.about = edition, self.meta("about")
        self._read_new_clips()
        types = schema.read_types(self.database)
        self.state = State(
            np.array(self.array("types", "<i4")),
            np.array(self.array("confirmed", "?")),
            {number: StoredType(**each) for number, each in types.items()},
            {int(place): each for place, each in (self.meta("cells") or {}).items()},
        )
        self.revision = revision

    def _read_new_clips(self) -> None:
        query = "SELECT id, recording, individual, start FROM clips WHERE place >= ? ORDER BY place"
        rows = self.database.execute(query, (len(self.ids),)).fetchall()
        names = {text: json.loads(text) for text in {row[2] for row in rows}}
        self.places |= {row[0]: place for place, row in enumerate(rows, len(self.ids))}
        self.ids += [row[0] for row in rows]
        self.recording_numbers += [row[1] for row in rows]
        self.starts += [row[3] for row in rows]
        self._individuals += [names[row[2]] for row in rows]
        if self._recordings is not None and any(row[1] >= len(self._recordings) for row in rows):
            self._recordings = None

    def cached(self, name: str, version: object, make: Callable[[], T]) -> T:
        """`make()`, which is called again only for another `version`."""
        if name not in self._cache or self._cache[name][0] != version:
            self._cache[name] = version, make()
        return cast(T, self._cache[name][1])

    def places_of(self, ids: Iterable[str] | None) -> Labels:
        """By default those of all clips that are not deleted."""
        if ids is None:
            return np.flatnonzero(self.state.numbers != schema.DELETED)
        wanted = [ids] if isinstance(ids, str) else list(ids)
        places = np.array([self.places.get(each, -1) for each in wanted], dtype=np.intp)
        for absent in np.flatnonzero((places < 0) | (self.state.numbers[places] == schema.DELETED)):
            raise InputError(
                f"{self.folder} has no clip '{wanted[absent]}'. Take an id from the column "
                "clip_id of clusters.csv."
            )
        return places

    @property
    def individuals(self) -> list[str | None]:
        """By place."""

        def corrected() -> list[str | None]:
            names = list(self._individuals)
            for place, cells in self.state.cells.items():
                names[place] = cells.get("individual", names[place]) or None
            return names

        return self.cached(
            "individuals", (self.edition, len(self.ids), self.state.cells), corrected
        )

    def flags_of(self, ids: Iterable[str] | None) -> NDArray[np.bool_]:
        """Whether each clip is one of `ids`, which are by default all that are not deleted."""
        flags = np.zeros(len(self.ids), dtype=np.bool_)
        flags[self.places_of(ids)] = True
        return flags

    def ids_at(self, places: Labels) -> list[str]:
        return [self.ids[place] for place in places.tolist()]

    def meta(self, name: str) -> Any:
        return schema.read_meta(self.database, name)

    def array(self, name: str, kind: str) -> NDArray[Any] | None:
        return schema.read_array(self.database, name, kind)

    def recordings(self) -> list[Recording]:
        if self._recordings is None:
            self._recordings = followed(schema.read_recordings(self.database), self.folder)
        return self._recordings

    def table(self, places: Labels) -> pd.DataFrame:
        return clip_table(self.items(places))

    def items(self, places: Labels, cells: CellEdits | None = None) -> list[Item]:
        """With the corrections that stand, or else with `cells`."""
        cells = self.state.cells if cells is None else cells
        return [
            Item(with_cell_edits(item.clip, cells[place]), item.audio) if place in cells else item
            for place, item in zip(places.tolist(), self._as_stored(places), strict=True)
        ]

    def _as_stored(self, places: Labels) -> list[Item]:
        """A few are fetched one by one. Many are worth keeping all in memory."""
        recordings, columns = self.recordings(), "SELECT recording, clip, audio FROM clips"
        types = schema.read_column_types(self.database)
        if len(self._items) < len(self.ids) and 4 * len(places) < len(self.ids):
            query = f"{columns} WHERE place = ?"
            rows = (self.database.execute(query, (place,)).fetchone() for place in places.tolist())
            return [schema.stored_item(row, recordings, types) for row in rows]
        rest = self.database.execute(
            f"{columns} WHERE place >= ? ORDER BY place", (len(self._items),)
        )
        self._items += [schema.stored_item(row, recordings, types) for row in rest]
        return [self._items[place] for place in places.tolist()]

    def vectors(self) -> Array:
        """A row of unit length for every clip."""
        if (known := len(self._vectors)) < len(self.ids):
            query = "SELECT place, vector FROM vectors WHERE place >= ?"
            vectors = np.empty((len(self.ids), self.meta("dimensions")), dtype=np.float32)
            if known:
                vectors[:known] = self._vectors
            for place, content in self.database.execute(query, (known,)):
                vectors[place] = np.frombuffer(content, dtype="<f4")
            vectors.flags.writeable = False
            self._vectors = vectors
        return self._vectors

    @property
    def vector_space(self) -> list[object]:
        """All that decides a clip's vector. Only vectors that agree in it can be compared."""
        about: Mapping[str, object] = self.about
        return [about.get(name) for name in _OF_VECTORS]

    def check_vector_space(self) -> None:
        if self.embedded_as not in (None, self.vector_space):
            self.embedded_as = None
            raise StaleError(
                f"The vectors of {self.folder} have been renewed from elsewhere in the meantime, "
                "so these clips cannot be compared with them. Try again."
            )

    def vectors_of(self, ids: Iterable[str] | None) -> Array:
        places, vectors = self.places_of(ids), self.vectors()
        return vectors if ids is None and len(places) == len(vectors) else vectors[places]

    def hierarchy(self) -> Hierarchy | None:
        leaves, linkage = self.array("leaves", "<i4"), self.array("linkage", "<f8")
        if leaves is None or linkage is None:
            return None
        return Hierarchy(leaves.astype(np.intp), linkage.reshape(-1, 4).copy())

    def drop_hierarchy(self) -> None:
        self.database.execute("DELETE FROM arrays WHERE name IN ('leaves', 'linkage')")

    def model_files(self) -> dict[str, bytes]:
        return dict(self.database.execute("SELECT name, content FROM model"))

    def put_meta(self, **values: object) -> None:
        rows = [(name, json.dumps(value)) for name, value in values.items()]
        self.database.executemany("REPLACE INTO meta VALUES (?, ?)", rows)

    def put_array(self, name: str, array: NDArray[Any], kind: str) -> None:
        content = array.astype(kind).tobytes()
        self.database.execute("REPLACE INTO arrays VALUES (?, ?)", (name, content))

    def put_state(self, state: State) -> None:
        """This makes the next revision."""
        self.put_array("types", state.numbers, "<i4")
        self.put_array("confirmed", state.confirmed, "?")
        if state.cells is not self.state.cells:
            self.put_meta(cells=state.cells)
        old = self.state.types
        gone = [(number,) for number in old.keys() - state.types.keys()]
        self.database.executemany("DELETE FROM types WHERE number = ?", gone)
        self.database.executemany(
            "REPLACE INTO types VALUES (?, ?)",
            [
                (n, json.dumps(asdict(each)))
                for n, each in state.types.items()
                if old.get(n) != each
            ],
        )
        self.revision = (self.meta("revision") or 0) + 1
        self.put_meta(revision=self.revision)
        self.state, self.has_written = state, True

    def put_recordings(self, recordings: Mapping[int, Recording]) -> None:
        rows = [(number, json.dumps(asdict(each))) for number, each in recordings.items()]
        self.database.executemany("REPLACE INTO recordings VALUES (?, ?)", rows)

    def put_vectors(self, places: Iterable[int], unit: Array) -> None:
        rows = zip(map(int, places), (row.astype("<f4").tobytes() for row in unit), strict=True)
        self.database.executemany("REPLACE INTO vectors VALUES (?, ?)", rows)

    def put_model(self, files: Mapping[str, bytes]) -> None:
        self.database.execute("DELETE FROM model")
        self.database.executemany("INSERT INTO model VALUES (?, ?)", files.items())

    def new_edition(self) -> None:
        """Make everyone who has the project open read all of it again."""
        revision = self.meta("revision") + 1
        self.put_meta(revision=revision, edition=revision)
        self.has_written = True
        self.forget()

    def append(self, ids: Sequence[str], table: pd.DataFrame, unit: Array) -> None:
        """Store clips. They stay absent until a state gives them a type."""
        self.check_vector_space()
        if unit.shape[1] != self.meta("dimensions"):
            raise InputError(
                f"The embedder now gives {unit.shape[1]} numbers for a clip, and {self.folder} "
                f"holds {self.meta('dimensions')}. Run `bioembed project embed` on it."
            )
        recordings, items = self.recordings(), items_of(table)
        # A column keeps the type that it first came with.
        types = {**types_of(items[0].clip.extra), **schema.read_column_types(self.database)}
        self.put_meta(column_types=types)
        numbers = {
            (Path(each.path), each.member, each.sha256): n for n, each in enumerate(recordings)
        }
        fresh: dict[int, Recording] = {}
        first, rows = len(self.ids), []
        for place, (id_, item) in enumerate(zip(ids, items, strict=True), first):
            file = item.audio.path.absolute(), item.audio.member, item.audio.sha256
            if file not in numbers:
                numbers[file] = len(recordings) + len(fresh)
                fresh[numbers[file]] = recording_of(item.audio, self.folder)
            keys = place, id_, numbers[file], item.audio.start, json.dumps(item.clip.individual)
            rows.append((*keys, _json(item.clip), _json(item.audio)))
        self.put_recordings(fresh)
        recordings += fresh.values()
        self.database.executemany("INSERT INTO clips VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        self.put_vectors(range(first, first + len(ids)), unit)
        self._read_new_clips()

    def holds_project(self) -> bool:
        return bool(self.database.execute("PRAGMA user_version").fetchone()[0])

    def clear(self) -> None:
        """Leave empty tables. Revisions go on counting, so that no stale reader is misled."""
        revision = self.meta("revision") if self.holds_project() else 0
        for name, columns in schema.TABLES.items():
            self.database.execute(f"DROP TABLE IF EXISTS {name}")
            self.database.execute(f"CREATE TABLE {name} ({columns})")
        self.database.execute(f"PRAGMA user_version = {schema.FORMAT}")
        self.put_meta(revision=revision)
        self.forget()

    def close(self) -> None:
        with self.lock:
            self.is_open = False
            self.database.close()


def _json(part: Clip | Audio) -> str:
    values = {name: getattr(part, name) for name in _KEPT[type(part)]}
    required = isinstance(part, Audio)
    kept = {name: value for name, value in values.items() if required or value is not None}
    return json.dumps(kept, default=dict, separators=(",", ":"))
