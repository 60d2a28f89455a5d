"""A table of clips as a person has left it. No audio is needed to read it."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from math import isclose
from pathlib import Path

from dateutil import parser as dates

from bioembed._util.text import some_of
from bioembed.errors import InputError
from bioembed.tables.annotation_writer import is_annotation
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.annotations import Reading, is_label_track, read_rows, tool_of
from bioembed.tables.readers.audacity import read_audacity
from bioembed.tables.readers.exports import own_cell
from bioembed.tables.readers.grid import clean
from bioembed.tables.readers.numbers import is_missing
from bioembed.tables.readers.table import InputTable, read_table
from bioembed.tables.readers.textgrid import is_textgrid, read_textgrid
from bioembed.tables.schema import HEADINGS

log = logging.getLogger("bioembed")

_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"-?\d{1,3}([,. '])\d{3}(\1\d{3})*([.,]\d+)?")
_DAY_ZERO = datetime(1899, 12, 30)
_MOMENT = re.compile(r"(\d+|[A-Za-z]{3})([-/.: T]+(\d+|[A-Za-z]{3}))+( ?[AP]M)?")


@dataclass(frozen=True, eq=False)
class WrittenTable:
    """keys: those of its headings. has_boxes: it is Raven's or Audacity's, with frequencies."""

    path: Path
    rows: Sequence[Clip]
    keys: frozenset[str]
    has_types: bool = True
    has_boxes: bool = False

    @cached_property
    def export_id(self) -> str:
        return commonest(own_cell(row, "exportid") for row in self.rows)


def commonest(cells: Iterable[str]) -> str:
    return next((cell for cell, _ in Counter(filter(None, cells)).most_common(1)), "")


def read_written(path: Path) -> list[WrittenTable]:
    """A table, or every table in a folder."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a corrected clusters.csv or Raven table.")
    files = filter(is_annotation, sorted(path.rglob("[!.]*.txt"))) if path.is_dir() else [path]
    tables = list(map(_read, files))
    if not any(each.rows for each in tables):
        raise InputError(f"{path} lists no clips. Restore it, or move it away.")
    if not any(each.has_types or "clipid" in each.keys for each in tables):
        raise InputError(
            f"{path} names no types. Give a table with a column cluster, label or Annotation."
        )
    return tables


def _read(path: Path) -> WrittenTable:
    if not path.stat().st_size:  # a track whose labels have all been deleted
        return WrittenTable(path, [], frozenset())
    if is_textgrid(path):
        return WrittenTable(path, _clips(read_textgrid(path, {}, None)), frozenset())
    if is_label_track(path):
        rows = _clips(read_audacity(path))
        return WrittenTable(path, rows, frozenset(), any(row.label for row in rows), True)
    table = read_table(path, {})
    keys, is_raven = frozenset(table.keys), tool_of(set(table.keys)) == "raven"
    columns = {"label": "cluster"} if "cluster" in keys else {}
    if is_raven and {"clipid", "begintimes"} <= keys and len({*_cells(table, "beginpath")}) < 2:
        # Our tables hold one recording each, so the file offset only repeats this time.
        columns["onset_s"] = "Begin Time (s)"
    elif "clipid" in keys and not is_raven and "path" not in keys:  # the ids say enough
        lines = zip(table.rows, _cells(table, "clipid"), strict=True)
        named = [(where, [*cells, id_]) for (where, cells), id_ in lines]
        table = InputTable(path, [*table.header, "path"], named, table.delimiter)
    entries = read_rows(table, Reading(columns=columns))[1]
    # To pass over a clip's own row would delete that clip.
    ids = zip(table.rows, _cells(table, "clipid"), strict=False)
    of_clips = {where for (where, _), id_ in ids if id_}
    for row in (row for row in entries if isinstance(row, Skipped) and row.id in of_clips):
        raise InputError(f"{row.id}: {row.reason}. Mend or delete that row.")
    rows = _clips(entries)
    has_types = "label" in columns or any(row.label for row in rows) or (is_raven and not rows)
    fields = {field for field, names in HEADINGS.items() if not keys.isdisjoint(names)}
    return WrittenTable(path, rows, keys | fields, has_types, is_raven)


def _cells(table: InputTable, column: str) -> list[str]:
    return [row[table.keys.index(column)] for _, row in table.rows if column in table.keys]


def _clips(rows: Sequence[Clip | Skipped]) -> list[Clip]:
    if skipped := [f"{row.id} ({row.reason})" for row in rows if isinstance(row, Skipped)]:
        log.warning("These rows are no clips, and are passed over: %s.", some_of(skipped))
    return [row for row in rows if isinstance(row, Clip)]


@lru_cache(maxsize=65536)
def is_respelling(exported: str, cell: str) -> bool:
    """Whether a cell is the exported one, as a spreadsheet, R or pandas may have saved it."""
    old, new = (" ".join(clean(text).split()) for text in (exported, cell))
    if old == new or (is_missing(old) and is_missing(new)):
        return True
    if new in _garbled(old):
        return True
    if old.casefold() in ("true", "false"):
        return old.casefold() == new.casefold()
    if _NUMBER.fullmatch(old):
        return any(_is_same_number(old, each) for each in _plain_numbers(new))
    if _NUMBER.fullmatch(new):  # a spreadsheet's count of days
        days = ((moment - _DAY_ZERO) / timedelta(days=1) for moment in _moments(old))
        return any(abs(each - float(new.replace(",", "."))) < 1e-3 for each in days)
    # In one spelling, 2024-05-01 and 2024-01-05 are two days.
    respelt = re.sub(r"\d", "0", old) != re.sub(r"\d", "0", new)
    dropped_seconds = old.count(":") > new.count(":")
    before_any = {m.replace(second=0) if dropped_seconds else m for m in _moments(old)}
    return respelt and not before_any.isdisjoint(_moments(new))


def _garbled(text: str) -> Iterator[str]:
    """What becomes of it in a program that takes our UTF-8 for a code page, or saves in one."""
    if text.startswith('"'):  # Raven's tables quote nothing, and other programs think they do
        yield from next(csv.reader([text], delimiter="\t"))
    for page in () if text.isascii() else ("cp1252", "mac_roman"):
        misread = text.encode(errors="replace").decode(page, errors="replace")
        yield " ".join(clean(misread).split())
        yield text.encode(page, errors="replace").decode(page)


def _plain_numbers(text: str) -> list[str]:
    """What it may mean as a number, with an accountant's minus or its thousands set apart."""
    signed = re.sub(r"^\((.+)\)$|^(.+)-$|^\u2212(.+)", r"-\1\2\3", text)
    grouped = _THOUSANDS.fullmatch(signed)
    readings = (signed, signed.replace(grouped[1], "") if grouped else "")
    return [each for each in readings if _NUMBER.fullmatch(each)]


def _is_same_number(old: str, new: str) -> bool:
    """20240501053000 becomes 2.02405E+13, and a long fraction loses its last digits."""
    before, after = (float(text.replace(",", ".")) for text in (old, new))
    digits, _, exponent = new.lower().partition("e")
    decimals = len(digits.replace(",", ".").partition(".")[2])
    if exponent:
        return isclose(before, after, rel_tol=0.51 * 10.0**-decimals)
    return before == after or (decimals >= 6 and abs(before - after) < 10.0**-decimals)


def _moments(text: str) -> set[datetime]:
    """What it may mean as a date or a time."""
    found = set()
    for day_first in (False, not re.match(r"\d{4}", text)) if _MOMENT.fullmatch(text) else ():
        with suppress(ValueError, OverflowError):
            day = datetime(2000, 1, 1)
            found.add(dates.parse(text, default=day, dayfirst=day_first, ignoretz=True))
    return found


def as_known(cell: str, known: Iterable[str]) -> str:
    """The known value that a cell means. A spreadsheet saves the 007 that was typed as 7."""
    alike = [each for each in known if is_respelling(each, cell)]
    return alike[0] if len(alike) == 1 else cell
