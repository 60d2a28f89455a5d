"""The user's own cells as text, and back again with the types that they came with."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import pandas as pd

from bioembed.tables.readers.numbers import Numbers, is_missing

# A ring 007, a long serial number and a code 1E5 are names, though they look like numbers.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d+([eE][-+]\d+)?|[eE][-+]\d+)?")
_WITH_BLANKS = "str with blanks"  # in which an empty cell is no missing value
_TRUTH = {"true": True, "false": False}
_OBJECTS: dict[str, Callable[[str], Any]] = {
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "decimal": Decimal,
}
TEXT = pd.StringDtype("python", na_value=float("nan"))  # it holds names that are not Unicode


class Cells(dict[str, str]):
    """A clip's own cells by heading. `types` has `type_of` each column that came with a type."""

    __slots__ = ("types",)

    def __init__(self, cells: Mapping[str, str], types: Mapping[str, str]) -> None:
        super().__init__(cells)
        self.types = types

    def __reduce__(self) -> tuple[type, tuple[dict[str, str], Mapping[str, str]]]:
        return Cells, (dict(self), self.types)


def types_of(cells: Mapping[str, str]) -> Mapping[str, str]:
    return cells.types if isinstance(cells, Cells) else {}


def is_as_read(column: pd.Series) -> bool:
    """Whether it holds a file's text. Python's dates and times have the type `object` too."""
    return column.dtype == "object" and pd.api.types.infer_dtype(column) in ("string", "empty")


def type_of(column: pd.Series) -> str:
    """As text, so that a project can store it. Python's objects get pandas' type for them."""
    if isinstance(kind := column.dtype, pd.CategoricalDtype):
        values = kind.categories.to_series()
        return json.dumps([type_of(values), texts_of(values), bool(kind.ordered)])
    if pd.api.types.is_string_dtype(column) and not column.hasnans and (column == "").any():
        return _WITH_BLANKS
    if kind == "object":
        held = pd.api.types.infer_dtype(column)
        known = {"boolean": "boolean", "integer": "Int64", "floating": "float64"}
        known["mixed-integer-float"] = "float64"
        return held if held in _OBJECTS else known.get(held, "str")
    return str(kind)


def texts_of(column: pd.Series) -> list[str]:
    """Each value as text from which it can be restored. A missing one is empty."""
    # As a Python float, a float32 gains digits that no written table has.
    values = column.to_numpy() if column.dtype in ("float32", "float16") else column
    return ["" if missing else _text(v) for v, missing in zip(values, column.isna(), strict=True)]


def _text(value: object) -> str:
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return value.date().isoformat()
    return str(value.total_seconds() if isinstance(value, timedelta) else value)


def restored(texts: Sequence[str | None], kind: str) -> pd.Series:
    """The column that `texts_of` and `type_of` describe. It stays text if a cell does not fit."""
    cells = pd.Series([text or None for text in texts], dtype=TEXT)
    with suppress(ValueError, TypeError, ArithmeticError):
        if kind.startswith("["):
            inner, values, ordered = json.loads(kind)
            categories = pd.Index(restored(values, inner))
            places = pd.Index(values).get_indexer(pd.Index(cells))
            if ((places < 0) == cells.isna()).all():
                return pd.Series(pd.Categorical.from_codes(places, categories, ordered))
            return restored(texts, inner)
        return _converted(cells, kind)
    return cells


def _converted(cells: pd.Series, kind: str) -> pd.Series:
    if kind in _OBJECTS:
        return cells.astype(object).map(_OBJECTS[kind], na_action="ignore")
    if kind == _WITH_BLANKS:
        return cells.fillna("").astype("str")
    wanted: Any = pd.api.types.pandas_dtype(kind)
    if isinstance(wanted, pd.IntervalDtype):  # as the categories of `pd.cut` are
        ends = cells.str.extract(r".(.+), (.+).")
        left, right = (_converted(ends[n], str(wanted.subtype)) for n in (0, 1))
        return pd.Series(pd.IntervalIndex.from_arrays(left, right, wanted.closed or "right"))
    if pd.api.types.is_bool_dtype(wanted):
        truths = cells.str.lower().map(_TRUTH).astype("boolean")
        if truths.count() < cells.count():
            raise ValueError
        return truths if truths.hasnans else truths.astype(wanted)
    if pd.api.types.is_datetime64_any_dtype(wanted):
        zoned = getattr(wanted, "tz", None) is not None
        return pd.to_datetime(cells, format="ISO8601", utc=zoned).astype(wanted)
    if pd.api.types.is_timedelta64_dtype(wanted):
        return pd.to_timedelta(cells.astype(float), unit="s").dt.round("us").astype(wanted)
    if pd.api.types.is_integer_dtype(wanted) and cells.hasnans:
        wanted = wanted if isinstance(wanted, pd.api.extensions.ExtensionDtype) else "Int64"
    converted: pd.Series = cells.astype(wanted)
    return converted


def inferred(column: pd.Series) -> pd.Series:
    """A column of a file as numbers or truths if every cell is one, and else as text."""
    cells = pd.Series([text or None for text in texts_of(column)], column.index, dtype=TEXT)
    filled = [cell for cell in cells.dropna().unique() if not is_missing(cell)]
    if filled and all(cell.lower() in _TRUTH for cell in filled):
        return _converted(cells.where(cells.isin(filled)), "bool")
    if filled and all(map(_NUMBER.fullmatch, filled)):
        if all(cell.lstrip("-").isdecimal() for cell in filled):
            return _converted(cells.where(cells.isin(filled)), "int64")
        with suppress(ValueError):
            reader = Numbers(filled)
            return cells.map({cell: reader.read(cell) for cell in filled}).astype(float)
    return cells
