"""Reading a project: its types, its clips and their vectors."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.clustering.labels import NOISE, Labels
from bioembed.core.species import Species
from bioembed.errors import InputError, unknown_name
from bioembed.project import log
from bioembed.project.schema import DELETED, REJECTED, UNSORTED
from bioembed.project.standing import Standing
from bioembed.project.state import NOISE_NAME, REJECTED_NAME, State
from bioembed.project.store import Store
from bioembed.tables.clips import Clip
from bioembed.tables.writers import interval

Order = Literal["input", "doubt", "typicality", "individual", "time"]


@dataclass(frozen=True, kw_only=True)
class ProjectType:
    """`clips` counts its clips, and `confirmed` those of them that a person has checked.

    stability: from 0 to 1, if the clusterer gave one for the cluster that the type began as.
    """

    name: str
    note: str
    clips: int
    confirmed: int
    stability: float | None


@dataclass(frozen=True, kw_only=True)
class ProjectClip:
    """`id` is the same in every output. `type` is None for noise and for a rejected clip.

    clip: as it was given, with its file's present path. Its `label` is the data's own.
    """

    id: str
    type: str | None
    confirmed: bool
    rejected: bool
    onset_s: float
    offset_s: float
    clip: Clip = field(repr=False)
    audio: Audio = field(repr=False)


class ProjectView:
    """Types go by their names and clips by their ids. Every call sees the latest edit by anyone."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._store = Store(folder)
        self._standing_at: tuple[int, Standing] | None = None

    @property
    def revision(self) -> int:
        """A number that rises with every change, an undo too."""
        with self._store.reading():
            return self._store.revision

    @property
    def about(self) -> Mapping[str, Any]:
        """The embedder, the species and the settings of `cluster`."""
        with self._store.reading():
            return self._store.about

    @property
    def species(self) -> Species:
        return Species(**self.about["species"])

    @contextmanager
    def unchanging(self) -> Iterator[None]:
        """Inside, every call sees the same revision. Others' edits wait, so keep it brief."""
        with self._store.reading():
            yield

    def present(self, ids: Iterable[str]) -> list[str]:
        """Those of `ids` that are clips of the project now."""
        with self._store.reading() as state:
            places = self._store.places
            return [id for id in ids if id in places and state.numbers[places[id]] != DELETED]

    def types(self) -> list[ProjectType]:
        """In the order in which they were made."""
        with self._store.reading() as state:
            sizes = state.sizes()
            checked = state.numbers[state.confirmed & (state.numbers >= 0)]
            confirmed = np.bincount(checked, minlength=len(sizes))
            return [
                ProjectType(
                    name=each.name,
                    note=each.note,
                    clips=int(sizes[number]),
                    confirmed=int(confirmed[number]),
                    stability=each.stability,
                )
                for number, each in sorted(state.types.items())
            ]

    def ids(self, type: str | None = None, *, order: Order = "input") -> list[str]:
        """The clips of a type, of `"noise"`, of `"rejected"`, or by default all of these.

        `doubt` puts the least sure first, and confirmed clips last. `typicality` puts the nearest
        to the type's centre first. `time` goes by recording, then by onset.
        """
        if order not in get_args(Order):
            raise unknown_name("order", order, get_args(Order))
        with self._store.reading() as state:
            places = self._ordered(_selected(state, type), order)
            return [self._store.ids[place] for place in places.tolist()]

    def clips(self, ids: Iterable[str] | None = None) -> list[ProjectClip]:
        """By default all of them, in the input's order. For a page, give a slice of `ids()`."""
        with self._store.reading() as state:
            places = self._places(ids)
            found = []
            for place, item, number, confirmed in zip(
                places.tolist(),
                self._store.items(places.tolist()),
                state.numbers[places].tolist(),
                state.confirmed[places].tolist(),
                strict=True,
            ):
                onset_s, offset_s = interval(item)
                found.append(
                    ProjectClip(
                        id=self._store.ids[place],
                        type=state.types[number].name if number >= 0 else None,
                        confirmed=confirmed,
                        rejected=number == REJECTED,
                        onset_s=onset_s,
                        offset_s=offset_s,
                        clip=item.clip,
                        audio=item.audio,
                    )
                )
            return found

    def vectors(self, ids: Iterable[str] | None = None) -> Array:
        """A read-only row of unit length for each clip, in the order of `clips(ids)`."""
        with self._store.reading():
            places, vectors = self._places(ids), self._store.vectors()
            return vectors if ids is None and len(places) == len(vectors) else vectors[places]

    def confidence(self, ids: Iterable[str] | None = None) -> Array:
        """1 at the centre of a clip's type, and 0 where another type is as near, or for noise."""
        with self._store.reading():
            return self._standing().confidence(self._places(ids))

    def runners_up(self, ids: Iterable[str] | None = None) -> list[str | None]:
        """For each clip, the nearest type that is not its own."""
        with self._store.reading() as state:
            names = [each.name for _, each in sorted(state.types.items())]
            nearest, _ = self._standing().rivals(self._places(ids))
            return [None if each == NOISE else names[each] for each in nearest.tolist()]

    def centres(self) -> Array:
        """The mean vector of each type, in the order of `types()`."""
        with self._store.reading():
            return self._standing().means

    def recordings(self) -> list[Path]:
        """The files that hold the clips. For a member of an archive, its name follows the path."""
        with self._store.reading():
            numbers = np.array(self._store.recording_numbers)[self._places(None)]
            recordings = self._store.recordings()
            used = (recordings[number] for number in np.unique(numbers).tolist())
            return list(dict.fromkeys(Path(each.path, each.member or "") for each in used))

    def ids_in(self, recording: Path) -> list[str]:
        """The clips of one of `recordings()`, by onset."""
        with self._store.reading() as state:
            wanted = [
                number
                for number, each in enumerate(self._store.recordings())
                if (each.member or each.path).endswith(recording.name)
                and Path(each.path, each.member or "") == recording
            ]
            inside = np.isin(self._store.recording_numbers, wanted) & (state.numbers != DELETED)
            places = self._ordered(np.flatnonzero(inside), "time")
            return [self._store.ids[place] for place in places.tolist()]

    def history(self) -> list[log.Edit]:
        """Oldest first. Those that are undone come last, and go when a new edit is made."""
        with self._store.reading():
            return log.history(self._store)

    def _places(self, ids: Iterable[str] | None) -> Labels:
        store = self._store
        if ids is None:
            return np.flatnonzero(store.state.numbers != DELETED)
        wanted = [ids] if isinstance(ids, str) else list(ids)
        places = np.array([store.places.get(each, -1) for each in wanted], dtype=np.intp)
        for absent in np.flatnonzero((places < 0) | (store.state.numbers[places] == DELETED)):
            raise InputError(
                f"{self.folder} has no clip '{wanted[absent]}'. Take an id from the column "
                "clip_id of clusters.csv."
            )
        return places

    def _standing(self) -> Standing:
        store = self._store
        if self._standing_at is None or self._standing_at[0] != store.revision:
            owners = store.individuals if store.about["per_individual"] else None
            standing = Standing(store.vectors(), store.state.clusters(), owners)
            self._standing_at = store.revision, standing
        return self._standing_at[1]

    def _ordered(self, places: Labels, order: Order) -> Labels:
        store = self._store
        if order == "input":
            return places
        if order == "doubt":
            confidence = self._standing().confidence(places)
            return places[np.lexsort((confidence, store.state.confirmed[places]))]
        if order == "typicality":
            return places[np.argsort(self._standing().distance(places), kind="stable")]
        keys: Sequence[Any]
        if order == "individual":
            names = (store.individuals[place] for place in places.tolist())
            keys = [(name is None, name) for name in names]
        else:
            recordings = store.recordings()
            files = (recordings[store.recording_numbers[place]] for place in places.tolist())
            starts = (store.starts[place] for place in places.tolist())
            keys = [(f.path, f.member or "", at) for f, at in zip(files, starts, strict=True)]
        return places[sorted(range(len(places)), key=keys.__getitem__)]


def _selected(state: State, name: str | None) -> Labels:
    if name is None:
        return np.flatnonzero(state.numbers != DELETED)
    untyped = {NOISE_NAME: UNSORTED, REJECTED_NAME: REJECTED}
    # A label that came with the data may be one of those words.
    number = untyped[name] if name in untyped and state.find(name) is None else None
    return state.members(state.number_of(name) if number is None else number)
