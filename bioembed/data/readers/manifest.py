"""Clips from a manifest: a CSV, TSV or xlsx table with a row for each clip."""

import logging
from collections.abc import Mapping, Sequence

from bioembed._util.text import counted
from bioembed.data.clips import Clip, Skipped
from bioembed.data.readers.table import HEADINGS, InputTable, Record, key, records
from bioembed.errors import InputError

log = logging.getLogger("bioembed")

# As spreadsheets may write -1.
_NOISE = ("-1", "-1.0", "-1.00", "\u22121", "(1)", "1-", "noise")


def is_from_cluster(table: InputTable, chosen: Mapping[str, str]) -> bool:
    """Whether its labels are the `cluster` column that `bioembed cluster` wrote."""
    keys = set(table.keys)
    other_labels = "label" in chosen or not keys.isdisjoint(HEADINGS["label"])
    return {"cluster", "confidence"} <= keys and not other_labels


def read_manifest(table: InputTable, chosen: Mapping[str, str]) -> list[Clip | Skipped]:
    headings = {**HEADINGS, "zip_member": ()}
    if is_from_cluster(table, chosen):
        headings["label"] = ("cluster",)
    columns = table.columns(headings, chosen)
    if "path" not in columns:
        raise InputError(
            f"{table.path} has no 'path' column among: {', '.join(filter(None, table.header))}. "
            "Give it a header row, or name the column of audio files with --column path=HEADING."
        )
    # Beside an offset a duration is idle, and without an onset it only describes a whole file.
    if "offset_s" in columns or "onset_s" not in columns:
        columns.pop("duration_s", None)
    guesses = [
        f"'{table.header[index]}' as {field}"
        for field, index in columns.items()
        if field not in chosen and table.keys[index] != key(field)
    ]
    if guesses:
        log.info("Reading %s. --column changes that.", ", ".join(guesses))
    rows = [_clip(record) for record in records(table, columns)]
    _warn_of_doubts(table, columns, [row for row in rows if isinstance(row, Clip)])
    return rows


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
    if not name:
        return Skipped(record.where, "the row names no file")
    onset_s, offset_s = record.seconds("onset_s"), record.seconds("offset_s")
    if onset_s is not None and (duration_s := record.seconds("duration_s")) is not None:
        offset_s = round(onset_s + duration_s, 9)
    facts, member = record.facts(), record.text("zip_member")
    if facts["label"] in _NOISE and record.table.keys[record.columns["label"]] == "cluster":
        facts["label"] = None
    return Clip(
        path=record.table.path.parent / name,
        member=member,
        name=f"{name}/{member}" if member else name,
        onset_s=onset_s,
        offset_s=offset_s,
        **facts,
    )
