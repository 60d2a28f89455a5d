"""Clips from a manifest: a CSV, TSV or xlsx table with a row for each clip."""

import logging
import re
from collections.abc import Mapping, Sequence

from bioembed._util.text import counted
from bioembed.errors import InputError
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.table import InputTable, Record, records
from bioembed.tables.readers.unused import file_columns, tell_of_unused
from bioembed.tables.schema import HEADINGS, LESSER_HEADINGS, Headings, key

log = logging.getLogger("bioembed")

_TIMES = {"onset_s", "offset_s", "duration_s"}
_TOTALS = ("total", "totals", "sum", "mean", "average")
_BAND = re.compile(r"(\d{1,9}(?:\.\d+)?) to (\d{1,9}(?:\.\d+)?)")
_DATED = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}[T, ]+\d")
# As spreadsheets may write -1.
_NOISE = ("-1", "-1.0", "-1.00", "\u22121", "(1)", "1-", "noise")


def is_from_cluster(table: InputTable, chosen: Mapping[str, str]) -> bool:
    """Whether its labels are the `cluster` column that `bioembed cluster` wrote."""
    keys = set(table.keys)
    other_labels = "label" in chosen or not keys.isdisjoint(HEADINGS["label"])
    return {"cluster", "confidence"} <= keys and not other_labels


def read_manifest(
    table: InputTable, chosen: Mapping[str, str], lesser: Headings | None = None
) -> list[Clip | Skipped]:
    """With times and no column of files, the clips get the table's path, to be matched by name."""
    headings = {**HEADINGS, "zip_member": (), "band_hz": ()}
    if is_from_cluster(table, chosen):
        headings["label"] = ("cluster",)
    praat = {"label": ("text",)} if {"tmin", "tmax", "text"} <= set(table.keys) else {}
    dcase = {"label": ("eventlabel",)}
    # Beside a column of files, `tmin` and `tmax` are as likely to be temperatures.
    listed = "path" in chosen or not set(table.keys).isdisjoint(HEADINGS["path"])
    times = {"duration_s": LESSER_HEADINGS["duration_s"]} if listed else LESSER_HEADINGS
    columns = table.columns(headings, chosen, {**times, **dcase, **praat, **(lesser or {})})
    if "path" not in (*columns, *chosen) and len(files := file_columns(table, columns)) == 1:
        columns["path"] = table.header.index(files[0])
    _settle_times(table, columns, chosen)
    timed = "onset_s" in columns or "duration_s" in columns
    if "path" not in columns and (not timed or file_columns(table, columns)):
        likely = [*map(repr, file_columns(table, columns)), "HEADING"][0]
        raise InputError(
            f"{table.path} has no 'path' column among: {', '.join(filter(None, table.header))}. "
            f"Give it a header row, or name the column of audio files with --column path={likely}."
        )
    guesses = [
        f"'{table.header[index]}' as {field}"
        for field, index in columns.items()
        if field not in chosen and table.keys[index] != key(field)
    ]
    if guesses:
        log.info("Reading %s. --column changes that.", ", ".join(guesses))
    rows = [_clip(record) for record in records(table, columns)]
    if chosen.get("onset_s") != "":
        tell_of_unused(table, columns)
    _warn_of_doubts(table, columns, [row for row in rows if isinstance(row, Clip)])
    return rows


def _settle_times(table: InputTable, columns: dict[str, int], chosen: Mapping[str, str]) -> None:
    """Keep the two of onset, offset and duration that give the intervals."""
    # Beside a duration alone, "offset" is how far into the file a sound begins.
    alone = _TIMES & columns.keys() == {"offset_s", "duration_s"} and "offset_s" not in chosen
    if alone and table.keys[columns["offset_s"]].startswith("offset"):
        columns["onset_s"] = columns.pop("offset_s")
    # Beside both ends a duration is idle, and beside neither it only describes a whole file.
    if ("offset_s" in columns) == ("onset_s" in columns):
        columns.pop("duration_s", None)
    for field in filter(columns.__contains__, ("onset_s", "offset_s")):
        clock = next((row for row in table.rows if ":" in row[1][columns[field]]), None)
        if clock is None:
            continue
        heading, cell = table.header[columns[field]], clock[1][columns[field]]
        if field not in chosen and _DATED.match(cell):  # when the recording was made
            del columns[field]
            return _settle_times(table, columns, chosen)
        if field not in chosen and len(_TIMES & columns.keys()) < 2:
            raise InputError(
                f"{clock[0]}: {heading} is '{cell}', which could be a time of day. If it is, pass "
                f"--column {field}=. If it is a time in the file, --column {field}={heading!r}."
            )
        if field == "onset_s" and cell.count(":") == 1:
            log.info("Times with one colon are read as minutes and seconds into the file.")


def _warn_of_doubts(table: InputTable, columns: Mapping[str, int], clips: Sequence[Clip]) -> None:
    if halves := [clip for clip in clips if (clip.onset_s is None) != (clip.offset_s is None)]:
        log.warning(
            "Only one end is given for %s, so the file's start or end stands in. The first is %s.",
            *(counted(len(halves), "interval"), halves[0].origin),
        )
    if "onset_s" not in columns and len({clip.id for clip in clips}) < len(clips):
        log.warning(
            "%s names some files more than once and gives no times, so those rows are the same "
            "clip. If they are intervals, add --column onset_s=HEADING --column offset_s=HEADING.",
            table.path,
        )


def _clip(record: Record) -> Clip | Skipped:
    name = (record.text("path") or "").strip('"').replace("\\", "/")
    if not name and "path" in record.columns:
        return Skipped(record.where, "the row names no file")
    if not name and record.cells[0].casefold().rstrip(":") in _TOTALS:
        return Skipped(record.where, "a row of totals")
    onset_s, offset_s = record.seconds("onset_s"), record.seconds("offset_s")
    if not name and onset_s is None and offset_s is None:
        return Skipped(record.where, "the row has no times")
    if (duration_s := record.seconds("duration_s")) is not None:
        if onset_s is not None:
            offset_s = round(onset_s + duration_s, 9)
        elif offset_s is not None:
            onset_s = round(offset_s - duration_s, 9)
    if onset_s is not None and onset_s == offset_s:
        return Skipped(record.where, f"a point at {onset_s:g} s, which has no length")
    facts, member = record.facts(), record.text("zip_member")
    if facts["label"] in _NOISE and record.table.keys[record.columns["label"]] == "cluster":
        facts["label"] = None
    return Clip(
        path=record.table.path.parent / name if name else record.table.path,
        member=member,
        name=f"{name}/{member}" if member else name,
        onset_s=onset_s,
        offset_s=offset_s,
        band_hz=_band(record),
        **facts,
    )


def _band(record: Record) -> tuple[float, float] | None:
    if (text := record.text("band_hz")) is None:
        return None
    if edges := _BAND.fullmatch(text):
        return float(edges[1]), float(edges[2])
    raise InputError(f"{record.where}: band_hz is '{text}'. Write one such as '2000 to 3500'.")
