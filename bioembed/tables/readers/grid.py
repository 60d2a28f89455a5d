"""Text files and workbooks as rows of text cells, however they were saved."""

import csv
import io
import logging
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from bioembed._util.limits import MOST_TABLE_BYTES
from bioembed._util.text import size_text
from bioembed.errors import InputError
from bioembed.tables.readers.text import text_of

log = logging.getLogger("bioembed")

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
# Titles and notes may stand above the header, but no more of them than this.
HEADER_WITHIN = 50

NumberedLine = tuple[int, list[str]]
Score = Callable[[list[str]], tuple[int, ...]]

_DELIMITERS = ",\t;|"
_START = 8192
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\x1a")) | {0xA0: " ", 0x202F: " "}
# Spreadsheets and our own tables guard text with ="007" and '=text.
_GUARDED = re.compile(r"""="(.*)"|' *([=+\-@\t\r\n].*)""", re.DOTALL)


@dataclass(frozen=True)
class Grid:
    """The rows that hold anything, with their numbers. `place` and a number name a row.

    `quoted` says that the file begins with a quoted cell, as R's tables do.
    """

    place: str
    rows: list[NumberedLine]
    delimiter: str = ""
    sheet: str = ""
    quoted: bool = False


def read_grids(path: Path, score: Score, encoding: str | None = None) -> list[Grid]:
    """Each visible sheet, or a text file split at the delimiter that gives the best header."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _sheets(path)
    text = read_text(path, encoding)
    try:
        delimiter, header = best_header(text, score)
        if len(header) > 1 and f'"{header[-2]}"{delimiter}"{header[-1]}"' in text:
            text = _without_bare_na(text, delimiter)
        rows = [(line, _cleaned(cells)) for line, cells in _records(text, delimiter, path)]
    except csv.Error as error:
        raise InputError(f"Cannot read {path}: {error}. Save it as CSV or xlsx.") from error
    filled = [row for row in rows if any(row[1])]
    return [Grid(f"{path}, line", filled, delimiter, quoted=text.startswith('"'))]


def _without_bare_na(text: str, delimiter: str) -> str:
    """R quotes every heading and name, and so a bare NA is a missing value and not a name."""
    edge = re.escape(delimiter)
    cells = re.compile(rf'("[^"]*")|(?<![^{edge}\n])NA(?![^{edge}\n])')
    return cells.sub(lambda cell: cell[1] or '""', text)


def best_header(text: str, score: Score) -> tuple[str, list[str]]:
    """The delimiter that gives an early line the best score, and that line's cells."""
    lines = list(islice(filter(str.strip, io.StringIO(text[:200_000])), 4 * HEADER_WITHIN))

    def best(delimiter: str) -> tuple[str, list[str]]:
        # A table of one column has no delimiter, and is read with the first.
        parting = [line for line in lines if delimiter in line or delimiter == _DELIMITERS[0]]
        rows = (_cleaned(_cells_of(line[:100_000], delimiter)) for line in parting)
        return delimiter, max(rows, key=score, default=[])

    usual = max(map(best, _DELIMITERS), key=lambda found: score(found[1]))
    # R parts cells with spaces. So does a title, so they must give several more known headings.
    if score(usual[1])[0] < 2 <= score((spaced := best(" "))[1])[0] - score(usual[1])[0]:
        return spaced
    return usual


def read_text(path: Path, encoding: str | None = None) -> str:
    try:
        _check_size(path, path.stat().st_size)
        return text_of(path.read_bytes(), path, encoding)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the file.") from error


def start_of(path: Path) -> str:
    """The ASCII letters of a file's first lines, which is enough to tell what kind it is."""
    try:
        if not path.is_file():  # a pipe could be read only once
            return ""
        with path.open("rb") as stream:
            content = stream.read(_START)
    except OSError:
        return ""
    return re.sub(r"\r+\n|\r", "\n", content.replace(b"\0", b"").decode(errors="ignore"))


def _check_size(path: Path, size: int) -> None:
    if size > MOST_TABLE_BYTES:
        raise InputError(
            f"{path} holds {size_text(size)}, and the limit for a table is "
            f"{size_text(MOST_TABLE_BYTES)}. Drop the columns that are not needed, or split it."
        )


def clean(cell: str) -> str:
    if not cell.isascii() or "\x1a" in cell:
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE))
    cell = cell.strip()
    guarded = _GUARDED.fullmatch(cell)
    return cell if guarded is None else guarded[1] or (guarded[2] or "").strip()


def _cleaned(cells: list[str]) -> list[str]:
    return [clean(cell) for cell in cells]


def _cells_of(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line.rstrip("\n")], delimiter=delimiter, skipinitialspace=True))


def _records(text: str, delimiter: str, path: Path) -> list[NumberedLine]:
    """A cell may span lines, but a stray quote must not swallow the rows below it."""

    def parse(**dialect: Any) -> Iterator[NumberedLine]:
        lines = io.StringIO(text + "\n")
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **dialect)
        first_line = 1
        for cells in reader:
            yield first_line, cells
            first_line = reader.line_num + 1

    # Raven writes quotes as they were typed, and no cell of several lines.
    if "Begin Time (s)\t" not in text[:_START]:
        with suppress(csv.Error):
            rows = list(parse(strict=True))
            _warn_of_swallowed(rows, delimiter, path)
            return rows
    rows, line = [], 1
    with suppress(csv.Error):  # an open quote makes a cell of any size
        for line, cells in parse():
            if any("\n" in cell for cell in cells):
                break
            rows.append((line, cells))
            line += 1
        else:
            return rows
    if delimiter == "\t":
        return list(parse(quoting=csv.QUOTE_NONE))
    if '"' not in text:
        raise csv.Error(f"line {line} is too long")
    raise InputError(f'{path}, line {line} has an unpaired quote ("). Pair or delete it.')


def _warn_of_swallowed(rows: list[NumberedLine], delimiter: str, path: Path) -> None:
    for line, cells in rows:
        if any("\n" in cell and cell.count(delimiter) >= max(len(cells) - 1, 2) for cell in cells):
            log.warning(
                '%s, line %d: a quoted cell runs over what look like further rows. If a quote (") '
                "is stray, delete it.",
                *(path, line),
            )
            return


def _sheets(path: Path) -> list[Grid]:
    import openpyxl

    with suppress(OSError, BadZipFile), ZipFile(path) as packed:
        _check_size(path, sum(entry.file_size for entry in packed.infolist()))
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(path, data_only=True)
    except Exception as error:  # openpyxl passes on whatever zipfile and its XML parser raise
        raise InputError(f"Cannot read {path}: {error}. Save it again as xlsx or CSV.") from error
    return [
        Grid(f"{path}, sheet '{sheet.title}', row", _sheet_rows(sheet), sheet=sheet.title)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    ]


def _sheet_rows(sheet: Any) -> list[NumberedLine]:
    rows = [[_shown(cell) for cell in cells] for cells in sheet.iter_rows()]
    for merged in sheet.merged_cells.ranges:  # a cell that spans rows speaks for each of them
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return [(number, cells) for number, cells in enumerate(rows, 1) if any(cells)]


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, time) and cell.number_format.lower() in ("h:mm", "hh:mm"):
        return f"{value:%H:%M}"  # typed as 01:30, which a spreadsheet takes for hours
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        # The number 7 in the format 000 is what the user sees as 007.
        padded = re.fullmatch("0+", cell.number_format)
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return "" if value is None else clean(str(value))
