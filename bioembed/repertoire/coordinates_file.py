"""A table that says where individuals or sites are."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bioembed.errors import InputError
from bioembed.repertoire.places import Points, points_of
from bioembed.tables.clips import Clip
from bioembed.tables.readers.table import HEADINGS, read_table


def points_from(path: Path, clips: Sequence[Clip]) -> Points:
    """A point for each clip, by its individual, or by its site if the table names none."""
    table = read_table(path, {})
    fields = {
        field: index
        for field in ("individual", "site")
        for index, key in enumerate(table.keys)
        if key in HEADINGS[field]
    }
    rows = [dict(zip(table.header, cells, strict=True)) for _, cells in table.rows]
    points = points_of(rows, [where for where, _ in table.rows])
    if not fields or points is None:
        raise InputError(
            f"{path} needs a column individual or site, and numbers in the columns latitude and "
            f"longitude, or x and y. It has: {', '.join(filter(None, table.header))}."
        )
    field, column = next(iter(fields.items()))
    known: dict[str, int] = {}
    for row, (where, cells) in enumerate(table.rows):
        if cells[column] and not np.isnan(points.rows[row, 0]):
            first = known.setdefault(cells[column], row)
            if (points.rows[first] != points.rows[row]).any():
                raise InputError(f"{where} gives {cells[column]} a second place. Keep one.")
    places = [known.get(getattr(clip, field), -1) for clip in clips]
    if max(places, default=-1) < 0:
        raise InputError(f"{path} names no {field} of the project. Spell them as it does.")
    return Points(np.vstack([points.rows, [np.nan, np.nan]])[places], points.degrees)
