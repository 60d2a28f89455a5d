"""Clips from the `_annotations.csv` of DAS, the Deep Audio Segmenter."""

from collections.abc import Mapping, Set
from dataclasses import replace

from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.manifest import read_manifest
from bioembed.tables.readers.numbers import is_missing
from bioembed.tables.readers.table import InputTable


def is_das(keys: Set[str]) -> bool:
    return keys >= {"name", "startseconds", "stopseconds"}


def read_das(table: InputTable, chosen: Mapping[str, str]) -> list[Clip | Skipped]:
    """DAS counts channels from 0, and writes -1 for a sound that is on no one channel."""
    # A name that marks nothing gets a row with no start, and with 0 or nothing as its stop.
    starts = [index for index, name in enumerate(table.keys) if name == "startseconds"]
    unused = {where for where, cells in table.rows if any(is_missing(cells[n]) for n in starts)}
    marks = replace(table, rows=[row for row in table.rows if row[0] not in unused])
    rows = [
        replace(row, channel=row.channel + 1 or None)
        if isinstance(row, Clip) and row.channel is not None
        else row
        for row in read_manifest(marks, chosen, {"label": ("name",)})
    ]
    reason = "DAS's placeholder for a name that marks nothing"
    return [*rows, *(Skipped(where, reason) for where, _ in table.rows if where in unused)]
