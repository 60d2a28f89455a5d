"""The clip table: a DataFrame with the schema's columns and the user's own, and its rows as clips.

Every clip enters a table through `clip_table`, whether it was read, drawn, imported or assigned.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bioembed.errors import InputError
from bioembed.tables.cells import TEXT, Cells, is_as_read, restored, texts_of, type_of, types_of
from bioembed.tables.clips import Clip, Item
from bioembed.tables.parsers import BadCell
from bioembed.tables.readers.numbers import is_missing
from bioembed.tables.schema import COLUMNS, FIELDS, OWN, key

_TYPES: dict[str, Any] = {"text": TEXT, "number": "float64", "whole": "Int64", "object": object}
_PLACE = ("latitude", "longitude", "x", "y")


def clip_table(rows: Sequence[Item] | Sequence[Clip]) -> pd.DataFrame:
    """A row for each. A known column that cannot be read stays empty until `readable` is asked."""
    clips = [row.clip if isinstance(row, Item) else row for row in rows]
    values: dict[str, list[Any]] = {name: [getattr(c, name) for c in clips] for name in FIELDS}
    values["audio"] = [row.audio if isinstance(row, Item) else None for row in rows]
    columns = {name: _typed(name, column) for name, column in values.items()}
    return _with_known(pd.DataFrame(columns | _own_of(clips)))


def clips_of(table: pd.DataFrame) -> tuple[Clip, ...]:
    """Each row as a `Clip`."""
    own = own_columns(table)
    types = {name: type_of(column) for name, column in own.items() if not is_as_read(column)}
    texts = {name: texts_of(c) if name in types else values_of(c) for name, c in own.items()}
    fields = zip(*(values_of(table[name]) for name in FIELDS), strict=True)
    return tuple(
        Clip(
            **dict(zip(FIELDS, values, strict=True)),
            extra=Cells({n: t[row] for n, t in texts.items() if t[row] is not None}, types),
        )
        for row, values in enumerate(fields)
    )


def items_of(table: pd.DataFrame) -> tuple[Item, ...]:
    """Each row as a `Clip` with its audio."""
    return tuple(map(Item, clips_of(table), table["audio"]))


def values_of(column: pd.Series) -> list[Any]:
    """Plain Python values, with None for a missing one."""
    return list(np.where(column.isna(), np.array(None), column.to_numpy(dtype=object)).tolist())


def own_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The user's, by heading. One that was read from a file holds its text, as type `object`."""
    return {name.removeprefix(OWN): table[name] for name in table if str(name).startswith(OWN)}  # type: ignore[attr-defined]


def with_own_columns(table: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """With columns that travel with the clips from now on, such as a detector's scores.

    A column of the user's with that heading or meaning stays too, with `given_` before it.
    """
    taken = set(map(key, columns))
    taken = taken.union(
        *(c.headings for c in COLUMNS.values() if c.parse and taken & {*c.headings})
    )
    renamed = {}
    for heading in (heading for heading in own_columns(table) if key(heading) in taken):
        given = f"given_{heading}"
        while OWN + given in table:
            given = f"given_{given}"
        renamed[OWN + heading] = OWN + given
    added = {OWN + heading: column for heading, column in columns.items()}
    return _with_known(table.rename(columns=renamed).assign(**added))


def with_cells(clip: Clip, cells: Mapping[str, str]) -> Clip:
    """With other own cells. Those that it had before keep their types."""
    return replace(clip, extra=Cells(cells, types_of(clip.extra)))


def readable(table: pd.DataFrame, name: str) -> pd.Series:
    """A known column, for a use that needs it: a cell that cannot be read raises `InputError`."""
    if COLUMNS[name].parse and table[name].isna().all():
        return _parsed(table, name)
    return table[name]


def _typed(name: str, values: Sequence[Any]) -> pd.Series:
    return pd.Series(values, dtype=_TYPES[COLUMNS[name].type])


def _own_of(clips: Sequence[Clip]) -> dict[str, pd.Series]:
    shared = {id(types := types_of(clip.extra)): types for clip in clips}
    kinds = {heading: kind for types in shared.values() for heading, kind in types.items()}
    own = {}
    for heading in dict.fromkeys(heading for clip in clips for heading in clip.extra):
        column = pd.Series([clip.extra.get(heading) for clip in clips], dtype=object)
        if heading in kinds:
            column = restored(texts_of(column), kinds[heading])
        elif not is_as_read(column):  # given so in Python
            column = restored(texts_of(column), type_of(column))
        own[f"{OWN}{heading}"] = column
    return own


def _with_known(table: pd.DataFrame) -> pd.DataFrame:
    known = {}
    for name in (name for name, column in COLUMNS.items() if column.parse):
        known[name] = _typed(name, [None] * len(table)).set_axis(table.index)
        with suppress(InputError):
            known[name] = _parsed(table, name)
    if known["recording"].isna().all():
        known["recording"] = _files(table)
    is_box = (known["low_hz"] >= 0) & (known["low_hz"] < known["high_hz"])
    edges = {name: known[name].where(is_box) for name in ("low_hz", "high_hz")}
    return table.assign(**known | edges)


def _files(table: pd.DataFrame) -> pd.Series:
    rows = zip(table["name"], table["path"], values_of(table["member"]), strict=True)
    files = [name or str(path / (member or "")) for name, path, member in rows]
    is_interval = table["onset_s"].notna() | table["offset_s"].notna()
    return _typed("recording", files).set_axis(table.index).where(is_interval)


def _parsed(table: pd.DataFrame, name: str) -> pd.Series:
    """Tables that were read together may each have their own heading for it."""
    column, own = COLUMNS[name], own_columns(table)
    assert column.parse
    found = _typed(name, [None] * len(table)).set_axis(table.index)
    headings = [heading for heading in own if key(heading) in column.headings]
    for heading in sorted(headings, key=lambda heading: column.headings.index(key(heading))):
        cells = [cell.strip() for cell in texts_of(own[heading])]
        filled = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
        try:
            values = dict(zip(filled, column.parse(filled, key(heading)), strict=True))
        except BadCell as problem:
            where = origin_of(table, cells.index(problem.cell))
            raise InputError(f"{where}: {heading} is '{problem.cell}', {problem}.") from None
        parsed = _typed(name, [values.get(cell) for cell in cells]).set_axis(table.index)
        if name in _PLACE and (differs := (found - parsed).abs() > 1e-3).any():
            where = origin_of(table, int(differs.argmax()))
            raise InputError(f"{where}: the columns {' and '.join(headings)} differ. Keep one.")
        found = found.fillna(parsed)
    return found


def origin_of(table: pd.DataFrame, row: int) -> str:
    """The words that name a row in a message."""
    (clip,) = clips_of(table.iloc[[row]])
    return clip.origin or clip.id
