"""Search one recording for songs or notes."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.segmentation.settings import Settings, cut_apart, levels_of
from bioembed.segmentation.spectra import frames_for
from bioembed.segmentation.thresholding import songs_in

# What a search finds. `start` and `stop` count samples from the start of what was searched. The
# last four fields are for a search by example, and `example` is the place of the nearest.
BOX = np.dtype(
    [
        *(("start", "<i8"), ("stop", "<i8"), ("peak_db", "<f4")),
        *(("low_hz", "<f4"), ("high_hz", "<f4"), ("score", "<f4"), ("example", "<i4")),
    ]
)
Boxes = NDArray[np.void]
# It is told the seconds that have been searched, and may raise to end the search.
Tick = Callable[[float], None]

# A song's first and last notes are often its faintest, so it gets this share of a gap at each end.
_MARGIN = 0.2


def search(audio: Audio, settings: Settings, tick: Tick) -> Boxes:
    frames = frames_for(audio.sample_rate, settings.analysis)

    def levels() -> Iterator[Array]:
        for stretch in levels_of(audio, settings.unit, settings.analysis):
            tick(len(stretch) * frames.hop_s)
            yield stretch

    if settings.unit == "song":
        sounds = songs_in(levels(), settings.threshold_db, settings.gap_s / frames.hop_s)
    else:
        sounds = cut_apart(levels(), settings, frames.hop_s)
    margin, length = round(_MARGIN * settings.gap_s * frames.rate), audio.stop - audio.start
    return boxes_of(
        (
            max(frames.sample_at(sound.start) - margin, 0),
            min(frames.sample_at(sound.stop) + margin, length),
            sound.peak_db,
        )
        for sound in sounds
        if (sound.stop - sound.start) * frames.hop_s >= settings.min_duration_s
    )


def boxes_of(rows: Iterable[tuple[float, ...]]) -> Boxes:
    """The fields that a row leaves out are 0."""
    return np.fromiter(((*row, *[0] * (len(BOX.descr) - len(row))) for row in rows), BOX)


def bouts_of(boxes: Boxes, gap: float, least: float) -> list[Boxes]:
    """The boxes, which are in order, in bouts that last at least `least` samples."""
    if not len(boxes):
        return []
    pauses = boxes["start"][1:] - np.maximum.accumulate(boxes["stop"])[:-1]
    bouts = np.split(boxes, np.flatnonzero(pauses > gap) + 1)
    return [bout for bout in bouts if bout["stop"].max() - bout["start"][0] >= least]
