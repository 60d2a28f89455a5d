"""Clips from the tables that `cluster` and `segment` export."""

import logging
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from bioembed._util.files import read_versioned_json
from bioembed._util.text import counted
from bioembed.audio.recordings import Recording, followed, found_below, moved_with
from bioembed.tables.clip_table import with_cells
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.schema import key

log = logging.getLogger("bioembed")

CLUSTERS_RECORD, SEGMENTS_RECORD = "clusters.json", "segments.json"
_ANNOTATIONS = ("raven", "audacity")
# The columns of an exported Raven table that are no field of a clip.
_RELEASED_RAVEN = {"lowfreqhz", "highfreqhz", "confidence"}
_OWN_COLUMNS = {"clipid", "checked", "exportid", "reviewer"}
_CLIP_ID = re.compile(r"c[0-9a-f]{14}(-\d+)?")
_NO_TYPE = ("noise", "-1", "rejected", "unknown")


def output_of(path: Path) -> Path | None:
    """The folder of `cluster` or `segment` that a file or folder is, or is an export in."""
    place = Path(os.path.abspath(path))
    for folder in (place, *place.parents):
        if any(os.path.isfile(folder / name) for name in (CLUSTERS_RECORD, SEGMENTS_RECORD)):
            inside = place.relative_to(folder).parts
            return folder if len(inside) <= 1 or inside[0] in _ANNOTATIONS else None
    return None


def is_export(path: Path, rows: Sequence[Clip | Skipped]) -> bool:
    """Whether the labels of these rows, which were read from `path`, are a project's types."""
    first = next((row for row in rows if isinstance(row, Clip)), None)
    columns = {key(name) for name in first.extra} if first else set()
    if columns == _RELEASED_RAVEN or has_ids(rows):
        return True
    if (folder := output_of(path)) is None or not (folder / CLUSTERS_RECORD).exists():
        return False
    return any(Path(os.path.abspath(path)).is_relative_to(folder / each) for each in _ANNOTATIONS)


def has_ids(rows: Sequence[Clip | Skipped]) -> bool:
    """Whether their `clip_id` is one of ours, and not a column of the user's."""
    first = next((row for row in rows if isinstance(row, Clip)), None)
    return bool(first and _CLIP_ID.fullmatch(own_cell(first, "clipid")))


def as_exported(rows: Sequence[Clip | Skipped]) -> list[Clip | Skipped]:
    """The rows of an export as its project would give them."""
    clips = [without_own_columns(row) if isinstance(row, Clip) else row for row in rows]
    kept = [clip for clip, row in zip(clips, rows, strict=True) if not is_rejected(row)]
    mention_rejected(len(rows) - len(kept))
    return kept


def own_cell(clip: Clip, column: str) -> str:
    """By its heading's `key`. Exports write the column `recording` as `given_recording`."""
    keys = (column, "givenrecording") if column == "recording" else (column,)
    return next((cell for name, cell in clip.extra.items() if key(name) in keys), "").strip()


def has_type(clip: Clip) -> bool:
    return clip.label is not None and clip.label.casefold() not in _NO_TYPE


def is_rejected(row: Clip | Skipped) -> bool:
    if not isinstance(row, Clip) or has_type(row):
        return False
    return "rejected" in (own_cell(row, "checked").casefold(), (row.label or "").casefold())


def without_own_columns(clip: Clip) -> Clip:
    extra = {name: cell for name, cell in clip.extra.items() if key(name) not in _OWN_COLUMNS}
    return replace(with_cells(clip, extra), label=clip.label if has_type(clip) else None)


def following_moves(
    rows: Sequence[Clip | Skipped],
    table_folder: Path,
    audio: Path | None,
    of_project: Callable[[Path], list[Recording]],
) -> Sequence[Clip | Skipped]:
    """Point an export's rows at their recordings, wherever those have gone."""
    if (folder := output_of(table_folder)) is None:
        return rows
    places: dict[str, Path] = {}
    if before := of_project(folder) or _segmented(folder):
        for old, new in zip(before, located(before, folder, audio), strict=True):
            for path in (old.path, *old.earlier) if os.path.isfile(new.path) else ():
                places[path.replace("\\", "/")] = Path(new.path)
    elif audio is None:
        written = {row.name for row in rows if isinstance(row, Clip) and not row.member}
        places = moved_with(filter(_is_absolute, written), folder)

    def placed(clip: Clip) -> Clip:
        written = clip.name.removesuffix(f"/{clip.member}") if clip.member else clip.name
        if written not in places or places[written].as_posix() == written:
            return clip
        name = places[written].as_posix() + clip.name.removeprefix(written)
        return replace(clip, path=places[written], name=name)

    return [placed(row) if isinstance(row, Clip) else row for row in rows]


def _is_absolute(name: str) -> bool:
    return name.startswith("/") or name[1:3] == ":/"


def _segmented(folder: Path) -> list[Recording]:
    if not (folder / SEGMENTS_RECORD).exists():
        return []
    record = read_versioned_json(folder / SEGMENTS_RECORD, "a folder of segments", 99)
    return [Recording(**each) for each in record.get("recordings", ())]


def located(recordings: list[Recording], folder: Path, audio: Path | None) -> list[Recording]:
    recordings = followed(recordings, folder)
    return recordings if audio is None else found_below(recordings, audio, folder)


def mention_rejected(count: int) -> None:
    if count:
        log.info("Leaving out %s that the project rejects.", counted(count, "clip"))
