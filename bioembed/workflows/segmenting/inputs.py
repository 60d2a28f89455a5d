"""Read the recordings that `segment` searches, and the tables of examples and of true boxes."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bioembed._util.text import counted
from bioembed.core.species import GENERIC
from bioembed.errors import InputError
from bioembed.tables.clips import Clip, Item
from bioembed.tables.dataset import Dataset
from bioembed.tables.opening import open_clips
from bioembed.tables.readers.folder import audio_files, is_audio, read_folder
from bioembed.tables.readers.project import SEGMENTS_RECORD, output_of
from bioembed.workflows.load_data import Data, Deferred, as_dataset, load_data

log = logging.getLogger("bioembed")

# What is said of how to read the data holds for the tables that go with it.
_SHARED_READING = ("audio", "channel", "encoding")


def recordings_of(data: Data, out: Path | None) -> Dataset:
    """A folder of recordings is read as that, even once our own manifest lies among them."""
    if isinstance(data, str | os.PathLike):
        data = Deferred(data, {})
    if isinstance(data, Deferred) and data.reading.get("species") == "auto":
        data = replace(data, reading={**data.reading, "species": GENERIC})
    source = _path_of(data)
    if source is None or (folder := output_of(source)) is None:
        return as_dataset(data)
    if not (folder / SEGMENTS_RECORD).exists():
        return as_dataset(data)
    if isinstance(data, Deferred) and source.is_dir() and audio_files(source):
        chosen = data.reading.get("format", "auto")
        kind = "folder" if chosen == "auto" else chosen
        data = replace(data, reading={**data.reading, "format": kind})
    dataset = as_dataset(data)
    ours = any(
        "prominence_db" in clip.extra or "Prominence" in clip.extra for clip in dataset.clips
    )
    if ours and out is not None and out.exists() and folder.samefile(out):
        raise InputError(
            f"{source} is what `segment` wrote into {out}, so a run would cut up its own songs and "
            "replace them. Give the recordings as --data, or choose another --out."
        )
    return dataset


def _path_of(data: Data) -> Path | None:
    source = data.source if isinstance(data, Deferred | Dataset) else data
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    return path if path is not None and os.path.exists(path) else None


def boxes_beside(table: Data, data: Data, flag: str) -> Dataset:
    """A table's recordings are sought beside it, and then among those that are searched."""
    if not isinstance(table, str | os.PathLike):
        return as_dataset(table)
    if not os.path.exists(os.path.expanduser(table)) and os.path.splitext(table)[1]:
        raise InputError(f"{flag} {table} does not exist. Give a table of boxes, or a folder.")
    reading: Mapping[str, Any] = data.reading if isinstance(data, Deferred | Dataset) else {}
    shared = {name: reading[name] for name in _SHARED_READING if reading.get(name)}
    beside = {name: value for name, value in shared.items() if name != "audio"}
    recordings = shared.get("audio") or _path_of(data)
    try:
        return load_data(table, **beside)
    except InputError:
        if recordings is None or not os.path.exists(table):
            raise
    root = Path(recordings)
    return load_data(
        table, **beside, audio=root if is_audio(root) or root.is_dir() else root.parent
    )


def around_the_boxes(dataset: Dataset, boxes: Sequence[Item], flag: str) -> Dataset:
    """A folder is read by the table in it. If that is the user's own boxes, then what is to be
    searched is not those but the recordings."""
    spans = {(item.audio.sha256, item.audio.start, item.audio.stop) for item in boxes}
    marked = [item for item in dataset.items if item.clip.onset_s is not None]
    if not any((i.audio.sha256, i.audio.start, i.audio.stop) in spans for i in marked):
        return dataset
    log.info("The data lists the boxes of %s, so its whole recordings are searched.", flag)
    whole: dict[tuple[str, str | None], Clip] = {}
    for clip in dataset.clips:
        bare = replace(clip, onset_s=None, offset_s=None, band_hz=None, label=None, extra={})
        whole.setdefault((os.path.abspath(clip.path), clip.member), bare)
    if (folder := _path_of(dataset)) is not None and folder.is_dir():
        for clip in read_folder(folder, audio_files(folder), by_layout=False):
            whole.setdefault((os.path.abspath(clip.path), None), clip)
    items, skipped = open_clips(list(whole.values()))
    return replace(dataset, items=tuple(items), skipped=tuple(skipped))


def mention_intervals(dataset: Dataset) -> None:
    folder = _path_of(dataset)
    marked = sum(clip.onset_s is not None for clip in dataset.clips)
    if marked and folder is not None and folder.is_dir() and audio_files(folder):
        log.warning(
            "Searching only the %s that the tables in %s mark. --format folder searches the whole "
            "recordings.",
            *(counted(marked, "interval"), folder),
        )
