"""Which clips belong together: by any column of the user's table, or by when they were recorded."""

import re
from collections.abc import Hashable, Iterable, Sequence

from bioembed.errors import InputError, unknown_name
from bioembed.tables.clips import Clip
from bioembed.tables.readers.table import TEXT_FIELDS, key

_TIME_OF_DAY = re.compile(r"[T, ]+\d{1,2}:\d\d.*")


def column_of(clips: Sequence[Clip], column: str) -> list[str | None]:
    """Each clip's value in a column, whose heading may be in any case. None is an empty cell.

    Without a column `recording`, an interval's recording is the file that it lies in.
    """
    name = key(column)
    if name in TEXT_FIELDS:
        return [getattr(clip, name) or None for clip in clips]
    headings = dict.fromkeys(heading for clip in clips for heading in clip.extra)
    heading = next((heading for heading in headings if key(heading) == name), None)
    if heading is None and name == "recording":
        return [file_of(clip) if is_interval(clip) else None for clip in clips]
    if heading is None:
        filled = [field for field in TEXT_FIELDS if any(getattr(clip, field) for clip in clips)]
        raise unknown_name("column", column, [*filled, *headings])
    cells = [clip.extra.get(heading, "").strip() for clip in clips]
    values = [None if cell in ("", "NA") else cell for cell in cells]  # R writes NA for no value
    return _days(values, clips) if name == "date" else values


def is_interval(clip: Clip) -> bool:
    return clip.onset_s is not None or clip.offset_s is not None


def file_of(clip: Clip) -> str:
    return clip.name or str(clip.path / (clip.member or ""))


def events_of(clips: Sequence[Clip]) -> list[Hashable | None]:
    """One event is one individual's utterance, so each individual may count its own from 1."""
    return [(clip.individual, clip.event) if clip.event else None for clip in clips]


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


def _days(values: Sequence[str | None], clips: Sequence[Clip]) -> list[str | None]:
    """Dates are only told apart, never ordered, so any one spelling will do. Two would leak."""
    days = [value and _TIME_OF_DAY.sub("", value).casefold() for value in values]
    spellings: dict[str, str] = {}
    for day, clip in zip(days, clips, strict=True):
        if day and re.search(r"\d", day):
            shape = re.sub(r"[^\W\d]+", "a", re.sub(r"(?<!\d)\d\d?(?!\d)", "0", day))
            spellings.setdefault(re.sub(r"\d", "0", shape), f"'{day}' ({clip.origin or clip.id})")
    if len(spellings) > 1:
        first, second, *_ = spellings.values()
        raise InputError(
            f"The dates are written in more than one way, such as {first} and {second}, so one "
            "day could pass for two. Write them all alike, as in 2024-05-31."
        )
    return [day and re.sub(r"(?<!\d)0(?=\d)", "", day) for day in days]
