"""A text table that is mostly numbers, with or without a header."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bioembed.errors import InputError
from bioembed.tables.readers.grid import read_grids
from bioembed.tables.readers.numbers import Numbers, is_missing
from bioembed.tables.schema import key


def read_number_table(path: Path, texts: Collection[str]) -> pd.DataFrame:
    """A column becomes numbers if most of it is, unless its heading's key is among `texts`."""
    (grid,) = read_grids(path, lambda cells: (_count_numbers(cells), len(cells)))
    lines = [(number, _unpadded(cells)) for number, cells in grid.rows]
    if not any(_count_numbers(cells) for _, cells in lines):
        raise InputError(f"{path} holds no numbers. It needs a row of them for each clip.")
    width = Counter(len(cells) for _, cells in lines).most_common(1)[0][0]
    # Titles, notes and totals fill a cell or two.
    lines = [line for line in lines if sum(map(bool, line[1])) > min(width // 2, 2)]
    header, named = [""] * width, []
    if len(lines) > 1 and _is_header(lines[0][1], lines[1][1]):
        # R gives the rows' names no heading.
        named = lines[0][1]
        header = [""] * (len(named) == width - 1) + named
        lines = [line for line in lines if line[1] != named]
    for number, cells in lines:
        if len(cells) > len(header):
            raise InputError(f"{grid.place} {number} has more cells than the others. Mend it.")
    body = [cells + [""] * (len(header) - len(cells)) for _, cells in lines]
    places = [f"{grid.place} {number}" for number, _ in lines]
    sample = (cell for cells in body[:20] for cell in cells if _count_numbers([cell]))
    numbers = Numbers(sample, grid.delimiter)
    columns = [
        list(cells) if key(heading) in texts else _column(cells, places, numbers)
        for heading, cells in zip(header, zip(*body, strict=True), strict=False)
    ]
    if not named:  # a column of names must not count as one of the numbered ones
        header = [f"{n} (text)" if isinstance(c, list) else str(n) for n, c in enumerate(columns)]
    return pd.DataFrame(dict(enumerate(columns))).set_axis(header[: len(columns)], axis=1)


def _column(cells: Sequence[str], places: Sequence[str], numbers: Numbers) -> Any:
    with suppress(ValueError):
        return np.array(cells, dtype=float)
    if 2 * _count_numbers(cells) <= len(cells):
        return list(cells)
    values = []
    for cell, place in zip(cells, places, strict=True):
        try:
            values.append(math.nan if is_missing(cell) else numbers.read(cell))
        except ValueError as problem:
            raise InputError(f"{place} holds '{cell}', {problem}.") from None
    return np.array(values)


def _is_header(first: list[str], second: list[str]) -> bool:
    """pandas numbers the columns that have no names."""
    numbered = [cell for cell in first if cell.isdecimal()]
    counting = len(numbered) > 1 and numbered == list(map(str, range(len(numbered))))
    return counting or 2 * _count_numbers(first) < _count_numbers(second)


def _count_numbers(cells: Sequence[str]) -> int:
    count = 0
    for cell in cells:
        with suppress(ValueError):
            float(cell.replace(",", ".").replace("\u2212", "-"))
            count += 1
    return count


def _unpadded(cells: list[str]) -> list[str]:
    return cells[: max(place for place, cell in enumerate(cells, 1) if cell)]
