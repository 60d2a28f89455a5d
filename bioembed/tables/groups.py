"""Which clips belong together: by any column of the user's table, or by when they were recorded."""

import re
import unicodedata
from collections.abc import Hashable, Iterable

import pandas as pd

from bioembed.errors import unknown_name
from bioembed.tables.cells import TEXT, texts_of
from bioembed.tables.clip_table import own_columns, readable, values_of
from bioembed.tables.clips import Clip
from bioembed.tables.schema import HEADINGS, TEXT_FIELDS, key

_OF_A_DATE = {"year": r"(\d{4})", "month": r"^(\d{4}-\d\d)-"}


def column_of(table: pd.DataFrame, column: str) -> list[str | None]:
    """Each clip's value in a column, whose heading may be in any case. None is an empty cell."""
    name, own = key(column), own_columns(table)
    heading = next((heading for heading in own if key(heading) == name), None)
    if name in (*TEXT_FIELDS, "recording", "date"):
        values = readable(table, name)
        if name != "date" or heading or values.notna().any():
            return [value or None for value in values_of(values)]
    if heading is None:
        filled = [field for field in TEXT_FIELDS if table[field].notna().any()]
        raise unknown_name("column", column, [*filled, *own])
    cells = map(str.strip, texts_of(own[heading]))
    return [None if cell in ("", "NA") else cell for cell in cells]  # R writes NA for no value


def categories_of(table: pd.DataFrame, column: str) -> pd.Series:
    """As `column_of`, in their natural order. `Forest` and `forest` are one, but not as names of
    individuals or types. A `year` or a `month` that the table lacks comes from its dates."""
    name, own = key(column), {*map(key, own_columns(table))}
    name = "label" if name == "givenlabel" and name not in own else name  # as exports call it
    if name not in own and name in _OF_A_DATE and table["date"].notna().any():
        values = values_of(table["date"].str.extract(_OF_A_DATE[name])[0])
    else:
        fields = (field for field in TEXT_FIELDS if name in HEADINGS[field])
        values = column_of(table, column if name in own else next(fields, column))
    if not any(name in HEADINGS[field] for field in ("individual", "label")):
        spellings: dict[str, str] = {}
        values = [spellings.setdefault(_plain(value), value) if value else None for value in values]
    names = pd.Index(sorted({*filter(None, values)}, key=in_order), dtype=TEXT)
    return pd.Series(pd.Categorical(values, names), table.index)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def in_order(name: str) -> tuple[str, str]:
    """A key that puts `type 2` before `Type 10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold()), name


def is_interval(clip: Clip) -> bool:
    return clip.onset_s is not None or clip.offset_s is not None


def events_of(table: pd.DataFrame) -> list[Hashable | None]:
    """One event is one individual's utterance, so each individual may count its own from 1."""
    pairs = zip(values_of(table["individual"]), values_of(table["event"]), strict=True)
    return [pair if pair[1] else None for pair in pairs]


def linked(*columns: Iterable[Hashable | None]) -> list[int]:
    """For each row, the first row that it is tied to by a chain of shared values, None aside."""
    rows = list(zip(*columns, strict=True))
    parents = list(range(len(rows)))

    def root(row: int) -> int:
        while parents[row] != row:
            parents[row] = parents[parents[row]]
            row = parents[row]
        return row

    first: dict[Hashable, int] = {}
    for row, values in enumerate(rows):
        for cell in (cell for cell in enumerate(values) if cell[1] is not None):
            earlier, later = sorted((root(first.setdefault(cell, row)), root(row)))
            parents[later] = earlier
    return [root(row) for row in range(len(rows))]
