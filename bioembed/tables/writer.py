"""The one writer of tables."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from bioembed._util.files import atomic_path
from bioembed._util.text import spreadsheet_text
from bioembed.tables.cells import texts_of
from bioembed.tables.clips import Skipped

_COMMAS: dict[str, Any] = {"lineterminator": "\r\n"}
_TABS: dict[str, Any] = {
    "sep": "\t",
    "lineterminator": "\n",
    "quoting": csv.QUOTE_NONE,
    "quotechar": None,
}
_ONE_LINE = str.maketrans("\t\r\n", "   ")


def write_table(path: Path, frames: pd.DataFrame | Iterable[pd.DataFrame]) -> int:
    """Write a CSV file, whole or not at all, in which no text can run as a spreadsheet's formula.

    frames: a table, or its blocks of rows. Their number of rows is returned.
    """
    rows = 0
    with atomic_path(path) as scratch, open_for_text(scratch) as stream:
        for number, frame in enumerate([frames] if isinstance(frames, pd.DataFrame) else frames):
            stream.write(_text(frame, tabs=False, header=not number, guarded=True))
            rows += len(frame)
    return rows


def tab_lines(frame: pd.DataFrame, *, header: bool) -> list[str]:
    """Cells parted by tabs and never quoted, as Raven and Audacity want them, and no line ends.

    Without a header it is no spreadsheet, and its text is left as it is.
    """
    return _text(frame, tabs=True, header=header, guarded=header).split("\n")[:-1]


def open_for_text(path: Path) -> TextIO:
    """A cell may hold a file's name, which need not be valid Unicode."""
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


def _text(frame: pd.DataFrame, *, tabs: bool, header: bool, guarded: bool) -> str:
    cells = {n: _cells(frame.iloc[:, n], tabs, guarded) for n in range(frame.shape[1])}
    names = (str(name).translate(_ONE_LINE if tabs else {}) for name in frame)
    headings = header and list(map(spreadsheet_text, names))
    layout = _TABS if tabs else _COMMAS
    return str(pd.DataFrame(cells).to_csv(header=headings, index=False, **layout))


def write_csv(target: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write rows as a CSV file, whole or not at all, in which no text can run as a formula."""
    write_table(target, pd.DataFrame([[*row] for row in rows], columns=[*header], dtype=object))


def seconds_text(value: float) -> str:
    """Never with three decimals, which a reader could take for thousands."""
    text = f"{value:.7f}"
    return text[:-3] + text[-3:].rstrip("0")


def _cells(column: pd.Series, tabs: bool, guarded: bool) -> pd.Series:
    column = column.reset_index(drop=True)
    if column.name in ("onset_s", "offset_s") and pd.api.types.is_float_dtype(column):
        return column.map(seconds_text, na_action="ignore")
    if pd.api.types.is_numeric_dtype(column):
        return column
    if isinstance(column.dtype, pd.CategoricalDtype):  # each name is looked at once
        names = _cells(pd.Series(column.cat.categories), tabs, guarded).to_numpy(object)
        return pd.Series(np.append(names, "")[column.cat.codes], dtype=object)
    texts = texts_of(column)
    for place, value in enumerate(column):
        if isinstance(value, str):
            text = value.translate(_ONE_LINE) if tabs else value
            texts[place] = spreadsheet_text(text) if guarded else text
    return pd.Series(texts, dtype=object)


def write_skipped(folder: Path, skipped: Sequence[Skipped]) -> None:
    write_csv(folder / "skipped.csv", ["id", "reason"], ((s.id, s.reason) for s in skipped))
