"""From each frame's level to notes and whole songs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bioembed._util.arrays import Array

# A note of a song lasts for as long as it stays above this share of the threshold.
_SUSTAIN = 0.7


@dataclass(frozen=True)
class Span:
    """Frames from `start` up to `stop`, and the highest level among them."""

    start: int
    stop: int
    peak_db: float


def songs_in(stretches: Iterable[Array], threshold_db: float, gap_frames: float) -> Iterator[Span]:
    """Notes that reach the threshold, joined wherever at most `gap_frames` lie between them."""
    return joined(notes_in(stretches, threshold_db), gap_frames)


def notes_in(
    stretches: Iterable[Array], threshold_db: float, edge_db: float | None = None, dip: float = 0
) -> Iterator[Span]:
    """Sounds that reach the threshold. They end on falling below the edge for over `dip` frames."""
    notes = joined(_runs(stretches, _SUSTAIN * threshold_db if edge_db is None else edge_db), dip)
    return (note for note in notes if note.peak_db >= threshold_db)


def _runs(stretches: Iterable[Array], least_db: float) -> Iterator[Span]:
    first = 0
    for levels in stretches:
        edges = np.flatnonzero(np.diff(levels >= least_db, prepend=False, append=False))
        for start, stop in edges.reshape(-1, 2).tolist():
            yield Span(first + start, first + stop, float(levels[start:stop].max()))
        first += len(levels)


def joined(sounds: Iterable[Span], gap_frames: float) -> Iterator[Span]:
    current = None
    for sound in sounds:
        if current is not None and sound.start - current.stop <= gap_frames:
            current = Span(current.start, sound.stop, max(current.peak_db, sound.peak_db))
            continue
        if current is not None:
            yield current
        current = sound
    if current is not None:
        yield current
