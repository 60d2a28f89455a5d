"""An interval that several tables list is one clip."""

import logging
import os
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import pandas as pd

from bioembed._util.text import counted
from bioembed.tables.clip_table import clip_table, clips_of
from bioembed.tables.clips import Clip
from bioembed.tables.schema import TEXT_FIELDS
from bioembed.tables.selecting import Box, boxes_of

log = logging.getLogger("bioembed")

# Tools round times to different digits.
_SAME_TIME_S = 0.00101
_ROW = re.compile(r", (line \d+|sheet '.*|tier '.*)$", re.DOTALL)


@dataclass
class _Interval:
    """`place` is that of its first row."""

    place: int
    clip: Clip
    box: Box | None
    tables: set[str]


def merged(table: pd.DataFrame) -> pd.DataFrame:
    """Each interval keeps its first row, with what later tables add. One table's rows all stay."""
    by_table = defaultdict(list)
    for place, origin in enumerate(table["origin"]):
        by_table[_ROW.sub("", origin)].append(place)
    if len(by_table) < 2:
        return table
    rows, boxes = clips_of(table), boxes_of(table)
    real_path = cache(os.path.realpath)
    # By recording, and by the hundredth of a second in which they begin.
    known: dict[tuple[str, int], list[_Interval]] = defaultdict(list)
    disputes = []
    for source, waiting in by_table.items():
        # Rows with equal labels pair off first, since one window may hold several species.
        for any_label in (False, True):
            unpaired = []
            for place in waiting:
                clip, box = rows[place], boxes[place]
                file, slot = real_path(clip.path), _slot(clip)
                near = (each for step in (0, -1, 1) for each in known.get((file, slot + step), ()))
                free = (each for each in near if source not in each.tables)
                if twin := next((e for e in free if _is_same(e, clip, box, any_label)), None):
                    if twin.clip.label and clip.label and twin.clip.label != clip.label:
                        disputes.append((twin.clip, clip))
                    twin.clip, twin.box = _completed(twin.clip, clip), twin.box or box
                    twin.tables.add(source)
                else:
                    unpaired.append(place)
            waiting = unpaired
        for place in waiting:
            new = _Interval(place, rows[place], boxes[place], {source})
            known[real_path(new.clip.path), _slot(new.clip)].append(new)
    kept = sorted((each for near in known.values() for each in near), key=lambda each: each.place)
    _tell(len(rows) - len(kept), disputes)
    return clip_table([each.clip for each in kept])


def _slot(clip: Clip) -> int:
    return int(min(abs(clip.onset_s or 0), 1e9) * 100)


def _is_same(known: _Interval, other: Clip, theirs: Box | None, any_label: bool) -> bool:
    first, ours = known.clip, known.box
    times = ((first.onset_s or 0, other.onset_s or 0), (first.offset_s or -1, other.offset_s or -1))
    if any(abs(ours - theirs) > _SAME_TIME_S for ours, theirs in times):
        return False
    # Raven names a channel where other tools name none.
    if first.channel and other.channel and first.channel != other.channel:
        return False
    if ours and theirs and (ours[1] <= theirs[0] or theirs[1] <= ours[0]):
        return False
    return any_label or first.label == other.label


def _completed(first: Clip, other: Clip) -> Clip:
    facts: dict[str, Any] = {
        field: getattr(first, field) or getattr(other, field) for field in (*TEXT_FIELDS, "channel")
    }
    return replace(first, extra={**other.extra, **first.extra}, **facts)


def _tell(repeats: int, disputes: list[tuple[Clip, Clip]]) -> None:
    if repeats:
        log.info("Merged %s whose interval another table lists too.", counted(repeats, "row"))
    if disputes:
        first, other = disputes[0]
        log.warning(
            "Tables disagree on the label of %s, and the first stands: '%s' in %s, but '%s' in "
            "%s. To use one table alone, give its path or its --format.",
            *(counted(len(disputes), "interval"), first.label, first.origin),
            *(other.label, other.origin),
        )
