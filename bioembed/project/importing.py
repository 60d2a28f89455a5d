"""Take a hand-edited table into a project, as one edit."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bioembed._util.text import counted
from bioembed.errors import InputError
from bioembed.project.corrections import apply_rows, wanted_name
from bioembed.project.log import Edit
from bioembed.project.matching import Matches, match
from bioembed.project.schema import DELETED, UNSORTED
from bioembed.project.sounds import ProjectSounds, like_neighbour
from bioembed.project.state import NOISE_NAME, State, StoredType
from bioembed.project.store import clip_ids
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.opening import open_clips
from bioembed.tables.readers.detect import read_as_written
from bioembed.tables.readers.exports import own_cell
from bioembed.tables.readers.table import key

log = logging.getLogger("bioembed")

_EXPORTED_COLUMNS = {"confidence", "checked", "clipid", "givenlabel", "lowfreqhz", "highfreqhz"}


def read_rows(path: Path) -> list[Clip]:
    """A table's rows, or those of every table in a folder. No audio is needed."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a corrected clusters.csv or Raven table.")
    files = sorted(path.rglob("[!.]*.txt")) if path.is_dir() else [path]
    rows = []
    for row in (row for file in files if file.stat().st_size for row in read_as_written(file)):
        if isinstance(row, Skipped):
            raise InputError(f"{row.id}: {row.reason}. Mend or delete that row.")
        rows.append(row)
    if not any(row.label or own_cell(row, "checked") or "confidence" in row.extra for row in rows):
        raise InputError(
            f"{path} names no types. Give a table with a column cluster, label or Annotation."
        )
    return rows


class ProjectImports(ProjectSounds):
    def _import(self, rows: Sequence[Clip], source: Path, *, is_export: bool) -> Edit | None:
        """Of an export in the project's folder, only the user's own changes count.

        So it undoes no edit that was made since, and a row that it lacks is a deleted clip.
        """
        with self._store.reading():
            found = match(rows, self._store)
            self._warn_of_other_changes(found, source)
            boxes = self._boxes(found)
        for row in found.strangers:
            raise InputError(
                f"{row.origin}: {row.name or 'its audio'} is no recording of the project. Correct "
                "the row, or take new recordings in with `bioembed assign --add`."
            )
        items, skipped = open_clips(boxes) if boxes else ([], [])
        items, unit, unusable = self._embed(items) if items else ([], np.empty((0, 0), "f4"), [])
        for first in (*skipped, *unusable):
            raise InputError(
                f"{source} marks {first.id}, which cannot be used: {first.reason}. Correct the "
                "row, or find the audio with `bioembed project relocate`."
            )
        with self._editing() as state:
            state, places = self._stored(state, clip_ids(items), items, unit)
            base = (self._exported_state() if is_export else state).copy(len(state.numbers))
            resized = [place for _, place in found.resized]
            for old, new in zip(resized, places, strict=False):
                for each in (state, base):
                    each.numbers[new], each.confirmed[new] = each.numbers[old], each.confirmed[old]
                    each.numbers[old] = DELETED
            fresh = zip((row for row, _ in (*found.resized, *found.new_like)), places, strict=True)
            listed = [*found.same, *fresh]
            gone = (base.numbers != DELETED) & is_export
            gone[[place for _, place in listed]] = False
            if source.is_dir():  # a table that is gone altogether says nothing of its recording
                files = np.array(self._store.recording_numbers)
                gone &= np.isin(files, files[[place for _, place in listed]])
            state.numbers[gone] = base.numbers[gone] = DELETED
            counts = {"resized": len(resized), "added": len(found.new_like), "deleted": gone.sum()}
            said = apply_rows(state, base, listed)
            said += [f"{verb} {counted(int(n), 'clip')}" for verb, n in counts.items() if n]
            return self._record("import", f"Imported {source.name}: {', '.join(said)}", state)

    def _begin_from(self, rows: Sequence[Clip]) -> list[Clip]:
        """Start a new project from the types in `rows`, with no edit in its history.

        Returns the rows that it has no clip for.
        """
        with self._editing() as state:
            found = match(rows, self._store)
            state.numbers[:] = DELETED
            for row, place in found.same:
                name = wanted_name(row)
                number = UNSORTED if name == NOISE_NAME else state.find(name)
                state.numbers[place] = state.add_type(name) if number is None else number
            state.drop_empty_types()
            self._store.put_state(state)
        return [*found.strangers, *(row for row, _ in found.new_like)]

    def _boxes(self, found: Matches) -> list[Clip]:
        """The clips that the table makes: resized ones, then new ones."""
        boxes = []
        for rows, is_new in ((found.resized, False), (found.new_like, True)):
            for row, place in rows:
                clip = self._store.items([place])[0].clip
                clip = like_neighbour(clip) if is_new else clip
                channel = row.channel if is_new and clip.channel else clip.channel
                times = {"onset_s": row.onset_s, "offset_s": row.offset_s}
                boxes.append(replace(clip, channel=channel, origin=row.origin, **times))  # type: ignore[arg-type]
        return boxes

    def _exported_state(self) -> State:
        store = self._store
        names = store.meta("exported")["names"]
        return State(
            np.array(store.array("exported_types", "<i4")),
            np.array(store.array("exported_confirmed", "?")),
            {int(number): StoredType(name) for number, name in names.items()},
        )

    def _warn_of_other_changes(self, found: Matches, source: Path) -> None:
        items = self._store.items([place for _, place in found.same])
        columns: dict[str, None] = {}
        for (row, _), item in zip(found.same, items, strict=True):
            for name in ("individual", "event", "site"):
                if getattr(row, name) not in (None, getattr(item.clip, name)):
                    columns[name] = None
            for name, cell in row.extra.items():
                known = {key(own) for own in item.clip.extra} if cell else {key(name)}
                if key(name).removeprefix("given") not in known and key(name) not in known:
                    columns[name] = None
        if ignored := [name for name in columns if key(name) not in _EXPORTED_COLUMNS]:
            log.warning(
                "Only types, times and `checked` are imported from %s, and not its %s. For a "
                "project with those, run `bioembed cluster --keep-labels` on the table.",
                *(source, ", ".join(ignored)),
            )
