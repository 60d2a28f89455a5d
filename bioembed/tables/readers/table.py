"""Find a table's header, and which column holds what."""

import csv
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from dataclasses import field as dataclass_field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from bioembed.errors import InputError, unknown_name
from bioembed.tables.cells import Cells
from bioembed.tables.readers.folder import AUDIO_SUFFIXES
from bioembed.tables.readers.grid import (
    HEADER_WITHIN,
    WORKBOOK_SUFFIXES,
    Grid,
    NumberedLine,
    best_header,
    read_grids,
    start_of,
)
from bioembed.tables.readers.numbers import Numbers, is_missing
from bioembed.tables.schema import (
    HEADINGS,
    LESSER_HEADINGS,
    TEXT_FIELDS,
    Headings,
    key,
)

_AUDIO = tuple(AUDIO_SUFFIXES)
_SMALL_WORKBOOK = 1 << 20


@dataclass(frozen=True)
class InputTable:
    """`rows` are those below the header, each as wide as it, with the words that name the row.

    types: of the columns, if they came with any, as a DataFrame's do.
    """

    path: Path
    header: list[str]
    rows: list[tuple[str, list[str]]]
    delimiter: str
    types: Mapping[str, str] = dataclass_field(default_factory=dict)

    @cached_property
    def keys(self) -> list[str]:
        return [key(heading) for heading in self.header]

    def columns(
        self, headings: Headings, chosen: Mapping[str, str], lesser: Headings | None = None
    ) -> dict[str, int]:
        """Where each field is. The user's choice wins, then the field's own name.

        Of the `lesser` headings, the first that is there stands in for a field with no column.
        """
        found = {field: self._chosen(field, name) for field, name in chosen.items() if name}
        for field in (field for field in headings if field not in chosen):
            free = [index for index in range(len(self.header)) if index not in found.values()]
            own = [index for index in free if self.keys[index] == key(field)]
            fitting = own or [index for index in free if self.keys[index] in headings[field]]
            if fitting:
                found[field] = self._only(field, fitting)
        for field, names in (lesser or {}).items():
            there = [self.keys.index(name) for name in names if name in self.keys]
            free = [index for index in there if index not in found.values()]
            if free and field not in found and field not in chosen:
                found[field] = free[0]
        return found

    def _chosen(self, field: str, name: str) -> int:
        exact = [index for index, heading in enumerate(self.header) if heading == name]
        fitting = exact or [index for index, each in enumerate(self.keys) if each == key(name)]
        if not fitting:
            raise InputError(
                f"{self.path} has no column '{name}' for --column {field}. "
                f"Choose from: {', '.join(filter(None, self.header))}."
            )
        return self._only(field, fitting)

    def _only(self, field: str, indices: list[int]) -> int:
        """Columns that are empty or repeat another leave no doubt."""
        distinct = {tuple(cells[i] for _, cells in self.rows): i for i in reversed(indices)}
        filled = sorted(index for values, index in distinct.items() if any(values))
        if len(filled) > 1:
            names = [f"'{self.header[index]}'" for index in filled]
            raise InputError(
                f"{self.path}: the {field} could be in column {' or '.join(names)}. "
                f"Rename one, or choose with --column {field}={names[0]}."
            )
        return (filled or indices)[0]


@dataclass(frozen=True)
class Record:
    """One row, by field."""

    where: str
    cells: list[str]
    table: InputTable
    columns: Mapping[str, int]
    numbers: Numbers

    def text(self, field: str) -> str | None:
        return self.cells[self.columns[field]] or None if field in self.columns else None

    def seconds(self, field: str) -> float | None:
        number = self._number(field)
        if number is None or ":" in self.cells[self.columns[field]]:
            return number
        if self.table.keys[self.columns[field]].endswith("ms"):
            return round(number / 1000, 9)
        return number

    def channel(self) -> int | None:
        side = {"left": 1, "l": 1, "right": 2, "r": 2}.get((self.text("channel") or "").lower())
        number = side or self._number("channel")
        if number is not None and number % 1:
            raise InputError(f"{self.where}: the channel is {number:g}. Write 1, 2 and so on.")
        return None if number is None else int(number)

    def facts(self) -> dict[str, Any]:
        """The arguments of `Clip` that every table gives alike."""
        used = self.columns.values()
        named = enumerate(zip(self.table.header, self.cells, strict=True))
        own = {name: cell for index, (name, cell) in named if name and index not in used}
        return {
            **{field: self.text(field) for field in TEXT_FIELDS},
            **{field: None for field in TEXT_FIELDS if self.text(field) == "#N/A"},  # Excel's
            # R writes NA for no value, and it would join unrelated clips into one event or site.
            **{field: None for field in ("event", "site") if self.text(field) == "NA"},
            "channel": self.channel(),
            "extra": Cells(own, self.table.types),
            "origin": self.where,
        }

    def _number(self, field: str) -> float | None:
        if is_missing(text := self.text(field) or ""):
            return None
        try:
            return self.numbers.seconds(text) if field.endswith("_s") else self.numbers.read(text)
        except ValueError as problem:
            raise InputError(
                f"{self.where}: {self.table.header[self.columns[field]]} is '{text}', {problem}. "
                f"If that column is not the {field}, name another or none with --column {field}=."
            ) from None


def records(table: InputTable, columns: Mapping[str, int]) -> Iterator[Record]:
    timed = [index for field, index in columns.items() if field.endswith("_s")]
    numbers = Numbers((cells[i] for _, cells in table.rows for i in timed), table.delimiter)
    return (Record(where, cells, table, columns, numbers) for where, cells in table.rows)


def check_fields(chosen: Mapping[str, str]) -> None:
    for field in chosen.keys() - HEADINGS.keys():
        raise unknown_name("field for --column", field, HEADINGS)


def read_table(
    path: Path, chosen: Mapping[str, str], sheet: str | None = None, encoding: str | None = None
) -> InputTable:
    """The header is the early row with the most headings that are known or that the user named."""
    fields = _known_headings(chosen)
    score = partial(_score, fields)
    grid = _one_sheet(path, read_grids(path, score, encoding), sheet, fields)
    if not grid.rows:
        raise InputError(f"{path} is empty. It needs a header, and a row for each clip.")
    top = max(range(len(grid.rows[:HEADER_WITHIN])), key=lambda index: score(grid.rows[index][1]))
    header = grid.rows[top][1]
    body = [row for row in grid.rows[top + 1 :] if row[1] != header and not _is_comment(row[1])]
    named = header[:-1] if len(header) > 1 and not header[-1] else header  # a spreadsheet pads it
    if _has_row_names([fields.get(key(name)) for name in named], body, grid.quoted):
        header = ["", *named]
    rows = []
    for number, cells in body:
        where = f"{grid.place} {number}"
        if any(cells[len(header) :]):
            raise InputError(
                f"{where} has more cells than the header. Give every column a heading, and put "
                f"quotes around cells that hold {grid.delimiter!r}."
            )
        rows.append((where, (cells + [""] * len(header))[: len(header)]))
    return InputTable(path, header, rows, grid.delimiter)


def peek_keys(path: Path, chosen: Mapping[str, str]) -> set[str]:
    """The headings of a file that may be no table at all, from its start alone."""
    score = partial(_score, _known_headings(chosen))
    with suppress(InputError, OSError, csv.Error):
        if path.suffix.lower() not in WORKBOOK_SUFFIXES:
            return set(map(key, best_header(start_of(path), score)[1])) - {""}
        if path.stat().st_size < _SMALL_WORKBOOK:
            rows = [row for grid in read_grids(path, score) for _, row in grid.rows[:HEADER_WITHIN]]
            return set(map(key, max(rows, key=score, default=[]))) - {""}
    return set()


def _known_headings(chosen: Mapping[str, str]) -> dict[str, str]:
    """The field that each stands for."""
    every = (*LESSER_HEADINGS.items(), *HEADINGS.items(), ("path", ("infile",)))
    fields = {name: field for field, names in every for name in names}
    return fields | {key(name): field for field, name in chosen.items() if name}


def _has_row_names(fields: list[str | None], body: list[NumberedLine], quoted: bool) -> bool:
    """R's `write.table` begins each row with its name, and gives that column no heading."""
    rows = [cells for _, cells in body]
    names = {cells[0] for cells in rows}
    if not rows or len(names) < len(rows) or any(len(row) != len(fields) + 1 for row in rows):
        return False
    if "path" in fields:
        before, after = (
            all(row[fields.index("path") + shift].lower().endswith(_AUDIO) for row in rows)
            for shift in (0, 1)
        )
        if before != after:
            return after
    return quoted and all(map(str.isdigit, names)) and any(row[-1] for row in rows)


def _score(fields: Mapping[str, str], cells: list[str]) -> tuple[int, int]:
    known = {fields.get(key(cell)) for cell in cells} - {None}
    return len(known), sum(map(bool, cells))


def _is_comment(cells: list[str]) -> bool:
    """A row with a file name or a time in it is data, such as that of bird `#12`."""
    data = re.compile(r"\.\w{3,4}$|^\d+([.,]\d+)?$")
    return cells[0].startswith("#") and not any(map(data.search, cells))


def _one_sheet(path: Path, grids: list[Grid], sheet: str | None, fields: Mapping[str, str]) -> Grid:
    if not grids:
        raise InputError(f"{path} has no visible sheet. Unhide the one with the clips.")
    if sheet is not None and grids[0].sheet:
        for grid in grids:
            if grid.sheet == sheet:
                return grid
        raise unknown_name(f"sheet of {path}", sheet, [grid.sheet for grid in grids])

    def lists_clips(grid: Grid) -> bool:
        early = (cells for _, cells in grid.rows[:HEADER_WITHIN])
        return any(fields.get(key(cell)) in ("path", "onset_s") for row in early for cell in row)

    fitting = [grid for grid in grids if lists_clips(grid)] or grids[:1]
    if len(fitting) > 1:
        names = ", ".join(f"'{grid.sheet}'" for grid in fitting)
        raise InputError(f"{path} has several sheets of clips: {names}. Choose one with --sheet.")
    return fitting[0]
