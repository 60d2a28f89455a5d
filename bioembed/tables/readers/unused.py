"""Name the columns that look like times or audio files and were not read as such."""

import logging
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import PureWindowsPath

from bioembed.tables.readers.folder import AUDIO_SUFFIXES
from bioembed.tables.readers.numbers import Numbers, is_missing
from bioembed.tables.readers.table import InputTable

log = logging.getLogger("bioembed")

_ROWS_SEEN = 200
_EDGE = re.compile(
    r"start|begin|onset|offset|(?<![a-z])(end|stop|from|to|t_?[012]|tmin|tmax)(?![a-z])"
)
_TIME = re.compile(r"time|(?<![a-z])(s|ms|secs?|seconds|position)\W*$")
_LENGTH = re.compile(r"dur|len|delta|gap|interval")
_FREQUENCY = re.compile(r"freq|hz|^f_?(min|max)|^(lat|lon|x$|y$)")


def file_columns(table: InputTable, columns: Mapping[str, int]) -> list[str]:
    """The unused columns in which most cells name audio files."""
    return [
        table.header[index]
        for index, cells in _unused(table, columns).items()
        if 2 * sum(map(names_audio, cells)) > len(cells)
    ]


def names_audio(cell: str) -> bool:
    return PureWindowsPath(cell).suffix.lower() in AUDIO_SUFFIXES


def tell_of_unused(table: InputTable, columns: Mapping[str, int]) -> None:
    """A warning where whole files are read for want of such a column, and otherwise a note."""
    if "path" not in table.keys and (files := file_columns(table, columns)):
        log.info(
            "Not used, though it names audio files: %s. --column path=HEADING reads it.",
            _quoted(files),
        )
    edges, others = _time_columns(table, columns)
    if edges and "onset_s" not in columns:
        log.warning(
            "%s gives what look like times in %s, which are not used. If they mark intervals, "
            "add --column onset_s=HEADING --column offset_s=HEADING.",
            *(table.path, _quoted(edges)),
        )
    elif named := edges or ("onset_s" not in columns and others):
        log.info(
            "Not used, though like times: %s. --column onset_s=HEADING reads a column as such.",
            _quoted(named),
        )


def _time_columns(table: InputTable, columns: Mapping[str, int]) -> tuple[list[str], list[str]]:
    """Those that look like the ends of intervals, and those that look like other times."""
    values = {
        index: numbers
        for index, cells in _unused(table, columns).items()
        if not _FREQUENCY.search(_words(table.header[index]))
        and not _LENGTH.search(_words(table.header[index]))
        and (numbers := _numbers(cells, table.delimiter))
    }
    edges = {index for index in values if _EDGE.search(_words(table.header[index]))}
    if "onset_s" not in columns:
        # In any language, a start and an end stand side by side, and the second is later.
        for left, right in pairwise(values):
            pairs = list(zip(values[left], values[right], strict=False))
            fractions = any(first % 1 or last % 1 for first, last in pairs)
            if right == left + 1 and fractions and all(0 <= first < last for first, last in pairs):
                edges |= {left, right}
    others = [index for index in values if _TIME.search(_words(table.header[index]))]
    return [table.header[index] for index in sorted(edges)], [table.header[i] for i in others]


def _words(heading: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()


def _numbers(cells: list[str], delimiter: str) -> list[float]:
    numbers = Numbers(cells, delimiter)
    try:
        return [numbers.seconds(cell) for cell in cells]
    except ValueError:
        return []


def _unused(table: InputTable, columns: Mapping[str, int]) -> dict[int, list[str]]:
    """Their first filled cells. Our own tables mark as `given_` what they only carry along."""
    return {
        index: [row[index] for _, row in table.rows[:_ROWS_SEEN] if not is_missing(row[index])]
        for index, heading in enumerate(table.header)
        if index not in columns.values() and not heading.startswith("given_")
    }


def _quoted(headings: list[str]) -> str:
    return ", ".join(f"'{heading}'" for heading in headings)
