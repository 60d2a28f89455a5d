"""Recordings in which `segment` found nothing. A project lists them, so that boxes can be drawn."""

import os
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from bioembed._util.files import read_versioned_json
from bioembed.audio.recordings import Recording, followed, recording_of
from bioembed.tables.clip_table import items_of
from bioembed.tables.readers.exports import SEGMENTS_RECORD

EMPTY = "empty_recordings"
_FACTS = ("individual", "site", "channel", "split")


@dataclass(frozen=True)
class EmptyRecording:
    """`facts` holds those fields of a `Clip` that say who was recorded, where and how."""

    recording: Recording
    facts: dict[str, Any]


def empty_record(searched: pd.DataFrame, found: pd.DataFrame, folder: Path) -> list[dict[str, Any]]:
    """For `EMPTY` in the record of `segment`, which writes to `folder`."""
    boxed = {(audio.path, audio.member) for audio in found["audio"]}
    empty = {}
    for item in items_of(searched):
        clip, file = item.clip, (item.audio.path, item.audio.member)
        if file not in boxed:
            facts = {name: getattr(clip, name) for name in _FACTS}
            facts["extra"] = dict(clip.extra)
            empty[file] = EmptyRecording(recording_of(item.audio, folder), facts)
    return list(map(asdict, empty.values()))


def empty_recordings(source: Path) -> list[EmptyRecording]:
    """There are none unless `source` is a folder of `segment`, or its manifest."""
    folder = source.parent if source.name == "manifest.csv" else source
    if not os.path.isfile(folder / SEGMENTS_RECORD):
        return []
    record = read_versioned_json(folder / SEGMENTS_RECORD, "a folder of segments", sys.maxsize)
    listed = record.get(EMPTY, [])
    recordings = followed([Recording(**each["recording"]) for each in listed], folder)
    return list(map(EmptyRecording, recordings, (each["facts"] for each in listed)))
