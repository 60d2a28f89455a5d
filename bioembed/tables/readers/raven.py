"""Clips from a Raven selection table."""

import logging
from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import replace
from pathlib import PureWindowsPath

from bioembed.errors import InputError
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.table import InputTable, Record, records
from bioembed.tables.readers.unused import file_columns
from bioembed.tables.schema import HEADINGS, TEXT_FIELDS, key

log = logging.getLogger("bioembed")

RAVEN_HEADINGS = {
    **{field: HEADINGS[field] for field in (*TEXT_FIELDS, "channel")},
    "label": (*HEADINGS["label"], "species", "commonname"),
    "onset_s": ("begintimes", "begintime"),
    "offset_s": ("endtimes", "endtime"),
    "file_offset_s": ("fileoffsets", "fileoffset"),
    "path": ("beginpath",),
    "begin_file": ("beginfile",),
    "end_file": ("endfile",),
    "end_path": ("endpath",),
    "selection": ("selection",),
    "view": ("view",),
    # Rraven joins the tables of several recordings, and notes here which each row is from.
    "selec_file": (),
}


def is_raven(keys: Set[str]) -> bool:
    if keys.isdisjoint(RAVEN_HEADINGS["onset_s"]):
        return False
    own = {"selection", "beginpath", "beginfile"}
    return bool(keys & own) or ("begintimes" in keys and keys.isdisjoint(HEADINGS["path"]))


def read_raven(table: InputTable, chosen: Mapping[str, str]) -> list[Clip | Skipped]:
    """A clip whose table names no audio file gets the table's own path, to be matched by name."""
    columns = table.columns(RAVEN_HEADINGS, chosen)
    if "onset_s" not in columns or "offset_s" not in columns:
        raise InputError(
            f"{table.path} lacks 'Begin Time (s)' or 'End Time (s)'. Export both from Raven, or "
            "name their columns with --column onset_s=HEADING --column offset_s=HEADING."
        )
    if columns.keys().isdisjoint(("path", "begin_file")) and "path" not in chosen:
        _find_files(table, columns)
    if "onset_s" in chosen:
        columns.pop("file_offset_s", None)
    rows = list(records(table, columns))
    sources = {(row.text("selec_file"), _file(row)) for row in rows if _file(row)}
    several_files = len(sources) > len({source for source, _ in sources})
    if several_files and "file_offset_s" not in columns and "onset_s" not in chosen:
        raise InputError(
            f"{table.path} spans several files and has no 'File Offset (s)', and Raven counts "
            "'Begin Time (s)' from the first file. Add that measurement in Raven. If the times do "
            "start anew in each file, pass --column 'onset_s=Begin Time (s)'."
        )
    selections = _one_row_each(rows)
    channels = Counter(map(_selection, selections))
    return [_clip(row, channels[_selection(row)] > 1) for row in selections]


def _find_files(table: InputTable, columns: dict[str, int]) -> None:
    """Raven knows no other column of files, but R and people add one."""
    named = [name for name in file_columns(table, columns) if key(name) in HEADINGS["path"]]
    if named:
        columns["path"] = table.header.index(named[0])
    elif others := file_columns(table, columns):
        log.warning(
            "%s: '%s' names audio files and is not used. --column path=HEADING reads it.",
            *(table.path, others[0]),
        )


def _file(row: Record) -> str:
    return (row.text("path") or row.text("begin_file") or "").replace("\\", "/")


def _selection(row: Record) -> tuple[object, ...]:
    source = _file(row) or row.text("selec_file")
    return source, row.text("selection"), row.seconds("onset_s"), row.seconds("offset_s")


def _one_row_each(rows: list[Record]) -> list[Record]:
    """Raven writes a selection once for each view, and a view leaves the others' cells empty."""
    merged: dict[object, Record] = {}
    for row in rows:
        identity = _selection(row), row.channel()
        first = merged.get(identity, row)
        cells = [ours or theirs for ours, theirs in zip(first.cells, row.cells, strict=True)]
        merged[identity] = replace(first, cells=cells)
    return list(merged.values())


def _clip(row: Record, on_several_channels: bool) -> Clip | Skipped:
    onset_s, offset_s = row.seconds("onset_s"), row.seconds("offset_s")
    if onset_s is None or offset_s is None:
        return Skipped(row.where, "the row has no begin or end time")
    if onset_s == offset_s:
        return Skipped(row.where, "a point selection, which has no length")
    name, last = _file(row), row.text("end_path") or row.text("end_file")
    if name and last and PureWindowsPath(name).name != PureWindowsPath(last).name:
        return Skipped(row.where, f"the selection runs on into {last}")
    if {"path", "begin_file"} & row.columns.keys() and not name:
        return Skipped(row.where, "the row names no file")
    if name and "file_offset_s" in row.columns:
        if (start_s := row.seconds("file_offset_s")) is None:
            return Skipped(row.where, "the row has no file offset")
        onset_s, offset_s = start_s, round(start_s + offset_s - onset_s, 9)
    facts = row.facts()
    if on_several_channels and not facts["event"]:
        facts["event"] = f"{row.table.path.name} {row.text('selection') or onset_s}"
    source = PureWindowsPath(row.text("selec_file") or "").name or row.table.path.name
    path = row.table.path.parent / (name or source)
    return Clip(path=path, name=name, onset_s=onset_s, offset_s=offset_s, **facts)
