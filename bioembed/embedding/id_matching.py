"""Which rows of a table of vectors name which clips."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from bioembed.tables.clips import Item
from bioembed.tables.manifest_frame import interval_of
from bioembed.tables.readers.grid import clean
from bioembed.tables.schema import key

# For each clip, the rows that name it.
Rows = list[list[int]]

_TIME = r"\d+(?:[.,]\d*)?(?:e-?\d+)?"
_ID = re.compile(rf"(.*?)(?:#({_TIME})-({_TIME})?)?(~[^~/]*Hz)?(@\d+)?", re.DOTALL)
# Tools round times to different digits.
_SAME_TIME_S = 0.00101


def rows_naming(items: Sequence[Item], ids: Mapping[str, list[str]]) -> tuple[str, Rows]:
    """The column that names the most clips, and its rows. One way of naming serves all clips."""
    best: tuple[int, str, Rows] = (-1, "", [])
    for heading, rows in _ways(items, ids):
        if (named := sum(map(bool, rows))) > best[0]:
            best = named, heading, rows
        if named == len(items):
            break
    return best[1:]


def _ways(items: Sequence[Item], ids: Mapping[str, list[str]]) -> Iterator[tuple[str, Rows]]:
    for heading, cells in ids.items():
        yield heading, _by_text([item.clip.id for item in items], cells)
    for heading, cells in ids.items():
        own = next((name for name in items[0].clip.extra if key(name) == key(heading)), None)
        if own is not None:
            yield heading, _by_text([item.clip.extra.get(own, "") for item in items], cells)
        yield heading, _by_file(items, cells)


def _by_text(wanted: Sequence[str], cells: Sequence[str]) -> Rows:
    rows = defaultdict(list)
    for row, cell in enumerate(cells):
        rows[clean(cell)].append(row)
    return [rows[clean(text)] if text else [] for text in wanted]


@dataclass(frozen=True)
class _Place:
    """An id, taken apart. `band` and `channel` are as it writes them."""

    parts: tuple[str, ...]
    onset_s: float
    offset_s: float | None
    band: str | None
    channel: str | None

    @classmethod
    def of(cls, text: str) -> "_Place":
        found = _ID.fullmatch(clean(text))
        assert found  # the pattern fits any text
        path, onset, offset, band, channel = found.groups()
        times = [None if t is None else float(t.replace(",", ".")) for t in (onset, offset)]
        return cls(_parts(path), times[0] or 0, times[1], band, channel)


def _by_file(items: Sequence[Item], cells: Sequence[str]) -> Rows:
    """For paths that begin at another folder or machine, and times that are written otherwise."""
    places, near = list(map(_Place.of, cells)), defaultdict(list)
    for row, place in enumerate(places):
        near[place.parts[-1:], _slot(place.onset_s)].append(row)
    found, claims = [], defaultdict(set)
    for item in items:
        own = _Place.of(item.clip.id)
        whole = _parts(os.path.abspath(item.clip.path / (item.clip.member or "")))
        slots = (_slot(own.onset_s) + step for step in (-1, 0, 1))
        rows = [
            row
            for slot in slots
            for row in near.get((whole[-1:], slot), ())
            if (_ends_with(whole, places[row].parts) or _ends_with(places[row].parts, own.parts))
            and _is_same_part(places[row], own, item)
        ]
        found.append(rows)
        for row in rows:
            claims[row].add(item.clip.id)
    # A name that fits two clips says nothing of either.
    return [[row for row in rows if len(claims[row]) == 1] for rows in found]


def _is_same_part(theirs: _Place, ours: _Place, item: Item) -> bool:
    onset_s, offset_s = interval_of(item.audio)
    if theirs.offset_s is None:
        same_end = ours.offset_s is None
    else:
        same_end = abs(theirs.offset_s - offset_s) <= _SAME_TIME_S
    heard_alike = theirs.band in (None, ours.band) and theirs.channel in (None, ours.channel)
    return same_end and abs(theirs.onset_s - onset_s) <= _SAME_TIME_S and heard_alike


def _parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(clean(path).replace("\\", "/")).parts


def _ends_with(path: tuple[str, ...], end: tuple[str, ...]) -> bool:
    return path[-len(end) :] == end


def _slot(seconds: float) -> int:
    return int(min(seconds, 1e9) * 100)
