"""What a search finds, as an array with a row for each box."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

# `start` and `stop` count samples from the start of what was searched. `example` is the place of
# the nearest, in a search by example.
BOX = np.dtype(
    [
        *(("start", "<i8"), ("stop", "<i8"), ("peak_db", "<f4")),
        *(("low_hz", "<f4"), ("high_hz", "<f4"), ("score", "<f4"), ("example", "<i4")),
    ]
)
Boxes = NDArray[np.void]
# It is told the seconds that have been searched, and may raise to end the search.
Tick = Callable[[float], None]


def boxes_of(rows: Iterable[tuple[float, ...]]) -> Boxes:
    """The fields that a row leaves out are 0."""
    return np.fromiter(((*row, *[0] * (len(BOX.descr) - len(row))) for row in rows), BOX)


def lengths_of(boxes: Boxes) -> NDArray[np.int64]:
    return np.asarray(boxes["stop"] - boxes["start"])


def pauses_of(boxes: Boxes) -> NDArray[np.int64]:
    """Before each box but the first. They are in order."""
    return np.asarray(boxes["start"][1:] - np.maximum.accumulate(boxes["stop"])[:-1])


def joined(boxes: Boxes, gap: float) -> Boxes:
    """One box for each run in which no pause is over `gap` samples, with its highest score."""
    if not len(boxes) or not gap:
        return boxes
    firsts = np.flatnonzero(np.r_[True, pauses_of(boxes) > gap])
    runs: Boxes = boxes[firsts]
    runs["low_hz"] = np.minimum.reduceat(boxes["low_hz"], firsts)
    for field in ("stop", "peak_db", "high_hz", "score"):
        runs[field] = np.maximum.reduceat(boxes[field], firsts)
    return runs


def bouts_of(boxes: Boxes, gap: float, least: float) -> list[Boxes]:
    """The boxes, which are in order, in bouts that last at least `least` samples."""
    bouts = np.split(boxes, np.flatnonzero(pauses_of(boxes) > gap) + 1) if len(boxes) else []
    return [bout for bout in bouts if bout["stop"].max() - bout["start"][0] >= least]
