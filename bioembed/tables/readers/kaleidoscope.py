"""Clips from Kaleidoscope's `cluster.csv`, `id.csv` or `meta.csv`. BirdNET writes the like."""

import os
from collections.abc import Mapping, Set
from pathlib import PurePosixPath

from bioembed.errors import InputError
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.table import InputTable, Record, records
from bioembed.tables.schema import HEADINGS, TEXT_FIELDS

# A person's verdict on a row wins over the program's.
_LABELS = ("manualid", "autoid", "top1match", "commonname")
_HEADINGS = {
    **{field: HEADINGS[field] for field in (*TEXT_FIELDS, "channel")},
    **{"path": ("infile",), "indir": (), "folder": ()},
    **{"onset_s": ("offset",), "duration_s": ("duration",)},
    **dict.fromkeys(_LABELS, ()),
}


def is_kaleidoscope(keys: Set[str]) -> bool:
    return "infile" in keys and not keys.isdisjoint(("offset", "duration", "indir"))


def read_kaleidoscope(table: InputTable, chosen: Mapping[str, str]) -> list[Clip | Skipped]:
    columns = table.columns(_HEADINGS, chosen)
    if "path" not in columns:
        raise InputError(f"{table.path} has no 'IN FILE'. Name it with --column path=HEADING.")
    if "label" in chosen:
        columns = {field: index for field, index in columns.items() if field not in _LABELS}
    rows = list(records(table, columns))
    several_roots = len({row.text("indir") for row in rows}) > 1
    return [_clip(row, several_roots) for row in rows]


def _clip(row: Record, several_roots: bool) -> Clip | Skipped:
    root, folder, file = (
        (row.text(field) or "").replace("\\", "/") for field in ("indir", "folder", "path")
    )
    if not file:
        return Skipped(row.where, "the row names no file")
    facts = row.facts()
    label = facts["label"] or next(filter(None, map(row.text, _LABELS)), None)
    if label == "Noise":
        return Skipped(row.where, "Kaleidoscope marks it as noise")
    facts["label"] = None if label == "NoID" else label
    if facts["channel"] is not None and not str(row.text("channel")).isalpha():
        facts["channel"] += 1  # Kaleidoscope counts from 0
    onset_s, offset_s = row.seconds("onset_s"), row.seconds("offset_s")
    if (duration_s := row.seconds("duration_s")) is not None and offset_s is None:
        onset_s, offset_s = onset_s or 0.0, round((onset_s or 0.0) + duration_s, 9)
    if onset_s is not None and onset_s == offset_s:
        return Skipped(row.where, f"a point at {onset_s:g} s, which has no length")
    # INDIR is usually another machine's, so the rest is sought beside the table.
    below = PurePosixPath(folder.strip("/"), file)
    name, whole = str(PurePosixPath(root if several_roots else "", below)), f"{root}/{below}"
    path = row.table.path.parent / (whole if root and os.path.isfile(whole) else name)
    return Clip(path=path, name=name, onset_s=onset_s, offset_s=offset_s, **facts)
