"""Whatever stands above the noise floor. Whole songs are found so.

The network also hears every distant bird, and chains of those run songs together.
"""

from collections.abc import Iterator

import numpy as np

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.segmentation.boxes import Boxes, Tick, boxes_of, joined
from bioembed.segmentation.spectra import Analysis, Power, decibels, frames_for, over_floor

USUAL_THRESHOLD_DB = 15.0
# Wind, rain and a change of gain lift every band, while a whistle leaves most alone. So the lift
# of the median band is discounted, but only so far that a loud broadband call is still found.
_LIFT_DISCOUNTED = 0.8
_MOST_LIFT_DB = 15
# A note lasts for as long as it stays above this share of the threshold.
_SUSTAIN = 0.7


def levels_of(audio: Audio, analysis: Analysis) -> Iterator[Array]:
    """A stretch at a time, each frame's decibels."""
    return map(_prominence, over_floor(audio, frames_for(audio.sample_rate, analysis)))


def loud_notes(audio: Audio, analysis: Analysis, threshold_db: float, tick: Tick) -> Boxes:
    """The `score` only ranks them: it is a half at the usual threshold."""
    frames, first, found = frames_for(audio.sample_rate, analysis), 0, [boxes_of([])]
    for levels in levels_of(audio, analysis):
        above = np.diff(levels >= _SUSTAIN * threshold_db, prepend=False, append=False)
        runs = boxes_of(
            (
                frames.sample_at(first + start),
                frames.sample_at(first + stop),
                levels[start:stop].max(),
            )
            for start, stop in np.flatnonzero(above).reshape(-1, 2).tolist()
        )
        # One at the end of a stretch may be part of a note in the next.
        at_an_end = np.isin(np.arange(len(runs)), (0, len(runs) - 1))
        found.append(runs[at_an_end | (runs["peak_db"] >= threshold_db)])
        first += len(levels)
        tick(len(levels) * frames.hop_s)
    notes = joined(np.concatenate(found), 1)
    notes["score"] = notes["peak_db"] / (notes["peak_db"] + USUAL_THRESHOLD_DB)
    notes["start"][notes["start"] <= frames.sample_at(0)] = 0
    return notes[notes["peak_db"] >= threshold_db]


def _prominence(ratios: Power) -> Array:
    """How far the strongest band stands out. This finds faint songs."""
    ranked = np.sort(ratios, axis=1)
    above = decibels(ranked[:, -1])
    if ranked.shape[1] > 2:
        everywhere = decibels(ranked[:, (ranked.shape[1] - 1) // 2]).clip(0, _MOST_LIFT_DB)
        above -= _LIFT_DISCOUNTED * everywhere
    return above
