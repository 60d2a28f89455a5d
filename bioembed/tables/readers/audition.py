"""Clips from the markers that Adobe Audition exports."""

import re
from collections.abc import Mapping, Set
from dataclasses import replace

from bioembed.errors import InputError
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.manifest import read_manifest
from bioembed.tables.readers.table import InputTable


def is_audition(keys: Set[str]) -> bool:
    return keys >= {"name", "start", "duration", "timeformat"}


def read_audition(table: InputTable, chosen: Mapping[str, str]) -> list[Clip | Skipped]:
    """The label is the marker's `Name`. Its `Type` only says what kind of marker it is."""
    if not is_audition(set(table.keys)):
        raise InputError(
            f"{table.path} lacks Name, Start, Duration or Time Format. Check --format."
        )
    rows = [(where, _in_seconds(table, where, cells)) for where, cells in table.rows]
    return read_manifest(replace(table, rows=rows), {"label": "name", **chosen})


def _in_seconds(table: InputTable, where: str, cells: list[str]) -> list[str]:
    unit = cells[table.keys.index("timeformat")]
    if unit.casefold() in ("decimal", ""):
        return cells
    rate = re.fullmatch(r"([1-9]\d*) ?hz", unit.casefold())
    times = [table.keys.index(name) for name in ("start", "duration")]
    if not rate or not all(cells[index].isdecimal() for index in times):
        raise InputError(
            f"{where}: the time format is '{unit}'. In Audition, set the time display to Decimal "
            "or Samples, and export the markers again."
        )
    return [f"{int(c) / int(rate[1]):.9f}" if n in times else c for n, c in enumerate(cells)]
