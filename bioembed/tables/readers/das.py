"""Clips from the `_annotations.csv` of DAS, the Deep Audio Segmenter."""

from collections.abc import Mapping, Set
from dataclasses import replace

from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.manifest import read_manifest
from bioembed.tables.readers.table import InputTable


def is_das(keys: Set[str]) -> bool:
    return keys >= {"name", "startseconds", "stopseconds"}


def read_das(table: InputTable, chosen: Mapping[str, str]) -> list[Clip | Skipped]:
    """DAS counts channels from 0, and writes -1 for a sound that is on no one channel."""
    return [
        replace(row, channel=row.channel + 1 or None)
        if isinstance(row, Clip) and row.channel is not None
        else row
        for row in read_manifest(table, chosen, {"label": ("name",)})
    ]
