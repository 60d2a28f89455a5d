"""Text files and workbooks as rows of text cells, however they were saved."""

import codecs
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

log = logging.getLogger("bioembed")

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
# Titles and notes may stand above the header, but no more of them than this.
HEADER_WITHIN = 50

NumberedLine = tuple[int, list[str]]
Score = Callable[[list[str]], tuple[int, ...]]

_DELIMITERS = ",\t;|"
_BYTE_ORDER_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\x1a")) | {0xA0: " ", 0x202F: " "}
# Spreadsheets and our own tables guard text with ="007" and '=text.
_GUARDED = re.compile(r"""="(.*)"|'([=+\-@].*)""", re.DOTALL)


@dataclass(frozen=True)
class Grid:
    """The rows that hold anything, with their numbers. `place` and a number name a row."""

    place: str
    rows: list[NumberedLine]
    delimiter: str = ""
    sheet: str = ""


def read_grids(path: Path, score: Score) -> list[Grid]:
    """Each visible sheet, or a text file split at the delimiter that gives the best header."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _sheets(path)
    text = read_text(path)

    def best_header(delimiter: str) -> tuple[int, ...]:
        lines = islice(filter(str.strip, io.StringIO(text[:200_000])), 4 * HEADER_WITHIN)
        return max((score(_cleaned(_cells_of(line, delimiter))) for line in lines), default=())

    try:
        delimiter = max(_DELIMITERS, key=best_header)
        rows = [(line, _cleaned(cells)) for line, cells in _records(text, delimiter, path)]
    except csv.Error as error:
        raise InputError(f"Cannot read {path}: {error}. Save it as CSV or xlsx.") from error
    return [Grid(f"{path}, line", [row for row in rows if any(row[1])], delimiter)]


def read_text(path: Path) -> str:
    """With every kind of line end as a newline."""
    try:
        _check_size(path, path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the file.") from error
    encoding = encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeError:
        encoding, text = "cp1252", content.decode("cp1252", errors="replace")
    if "\0" in text or content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is not a table that can be read. Save it as CSV or xlsx.")
    if encoding == "cp1252":
        log.warning("%s is not UTF-8, so it is read as Windows-1252. Check any accents.", path)
    return re.sub(r"\r+\n|\r", "\n", text)


def _check_size(path: Path, size: int) -> None:
    if size > MOST_TABLE_BYTES:
        raise InputError(
            f"{path} holds {size_text(size)}, and the limit for a table is "
            f"{size_text(MOST_TABLE_BYTES)}. Drop the columns that are not needed, or split it."
        )


def encoding_of(content: bytes) -> str:
    for marks, encoding in _BYTE_ORDER_MARKS:
        if content.startswith(marks):
            return encoding
    start = content[:400]
    for encoding, high_bytes in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if high_bytes.count(0) > 0.7 * len(high_bytes):
            return encoding
    return "utf-8-sig"


def clean(cell: str) -> str:
    if not cell.isascii() or "\x1a" in cell:
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE))
    cell = cell.strip()
    guarded = _GUARDED.fullmatch(cell)
    return cell if guarded is None else guarded[1] or guarded[2] or ""


def _cleaned(cells: list[str]) -> list[str]:
    return [clean(cell) for cell in cells]


def _cells_of(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line.rstrip("\n")], delimiter=delimiter, skipinitialspace=True))


def _records(text: str, delimiter: str, path: Path) -> list[NumberedLine]:
    """A stray quote must not swallow the rows below it."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, cells) for cells in reader]
    except csv.Error:
        return list(_line_by_line(text, delimiter, path))
    if any("\n" in cell and "\t" in cell for _, cells in rows for cell in cells):
        return list(_line_by_line(text, delimiter, path))
    return rows


def _line_by_line(text: str, delimiter: str, path: Path) -> Iterator[NumberedLine]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.count('"') % 2 == 0:
            yield number, _cells_of(line, delimiter)
        elif delimiter == "\t":  # Raven writes quotes as they were typed
            yield number, line.split("\t")
        else:
            raise InputError(f'{path}, line {number} has an unpaired quote ("). Pair or delete it.')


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
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        # The number 7 in the format 000 is what the user sees as 007.
        padded = re.fullmatch("0+", cell.number_format)
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return "" if value is None else clean(str(value))
