"""Read the recordings that `segment` searches, and the tables of examples and of true boxes."""

import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bioembed._util.text import counted
from bioembed.core.species import GENERIC
from bioembed.errors import InputError
from bioembed.tables.clip_table import clip_table, clips_of, own_columns
from bioembed.tables.clips import Clip
from bioembed.tables.dataset import Dataset
from bioembed.tables.opening import open_clips
from bioembed.tables.readers.exports import SEGMENTS_RECORD, output_of
from bioembed.tables.readers.folder import audio_files, is_audio, read_folder
from bioembed.tables.schema import COLUMNS, HEADINGS, OWN, key
from bioembed.workflows.load_data import Data, Deferred, as_dataset, load_data

log = logging.getLogger("bioembed")

# What is said of how to read the data holds for the tables that go with it.
_SHARED_READING = ("audio", "channel", "encoding")
_OF_A_BOX = {*HEADINGS["duration_s"]}.union(
    *(COLUMNS[name].headings for name in ("low_hz", "high_hz", "score", "bout"))
)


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
    ours = {"prominence_db", "Prominence"} & set(own_columns(dataset.table))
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
    if isinstance(table, Dataset | Deferred | Iterator):
        return as_dataset(table)
    is_name = isinstance(table, str | os.PathLike) and _path_of(table) is None
    if is_name and os.path.splitext(str(table))[1]:
        raise InputError(f"{flag} {table} does not exist. Give a table of boxes, or a folder.")
    reading: Mapping[str, Any] = data.reading if isinstance(data, Deferred | Dataset) else {}
    shared = {name: reading[name] for name in _SHARED_READING if reading.get(name)}
    beside = {name: value for name, value in shared.items() if name != "audio"}
    recordings = shared.get("audio") or _path_of(data)
    try:
        return load_data(table, **beside)
    except InputError:
        if recordings is None or is_name:
            raise
    root = Path(recordings)
    return load_data(
        table, **beside, audio=root if is_audio(root) or root.is_dir() else root.parent
    )


def around_the_boxes(dataset: Dataset, boxes: pd.DataFrame, flag: str) -> Dataset:
    """A folder is read by the table in it. If that is the user's own boxes, then what is to be
    searched is not those but the recordings."""
    table = dataset.table
    spans = {(audio.sha256, audio.start, audio.stop) for audio in boxes["audio"]}
    if not any(
        (a.sha256, a.start, a.stop) in spans for a in table["audio"][table["onset_s"].notna()]
    ):
        return dataset
    log.info("The data lists the boxes of %s, so its whole recordings are searched.", flag)
    whole: dict[tuple[str, str | None], Clip] = {}
    for clip in clips_of(table.drop(columns=_columns_of_boxes(table))):
        bare = replace(clip, onset_s=None, offset_s=None, band_hz=None, label=None)
        whole.setdefault((os.path.abspath(clip.path), clip.member), bare)
    if (folder := _path_of(dataset)) is not None and folder.is_dir():
        for clip in read_folder(folder, audio_files(folder), by_layout=False):
            whole.setdefault((os.path.abspath(clip.path), None), clip)
    items, skipped = open_clips(list(whole.values()))
    return replace(dataset, table=clip_table(items), skipped=tuple(skipped))


def _columns_of_boxes(table: pd.DataFrame) -> list[str]:
    """The own columns that do not describe whole recordings, as a date or a place does."""
    by_file = table.groupby(["path", "member"], dropna=False, sort=False)
    return [
        OWN + heading
        for heading in own_columns(table)
        if key(heading) in _OF_A_BOX or by_file[OWN + heading].nunique(dropna=False).max() > 1
    ]


def mention_intervals(dataset: Dataset) -> None:
    folder = _path_of(dataset)
    marked = int(dataset.table["onset_s"].count())
    if marked and folder is not None and folder.is_dir() and audio_files(folder):
        log.warning(
            "Searching only the %s that the tables in %s mark. --format folder searches the whole "
            "recordings.",
            *(counted(marked, "interval"), folder),
        )
