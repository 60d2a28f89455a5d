"""Parts of a recording that are short enough to be looked at whole."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import blocks
from bioembed.segmentation.examples import in_band
from bioembed.segmentation.spectra import (
    Analysis,
    Frames,
    Power,
    frames_for,
    ratios_of,
    with_neighbours,
)

Sound = tuple[Array, int]

# An embedder hears this share of a box's length around it, and what is outside its band faintly.
_SURROUNDINGS = 0.25
_OUTSIDE = 0.1


@dataclass(frozen=True)
class Stretch:
    waveform: Array
    frames: Frames
    ratios: Power

    def sound(self, box: np.void) -> Sound:
        margin = int(_SURROUNDINGS * (box["stop"] - box["start"]))
        part = self.waveform[max(box["start"] - margin, 0) : box["stop"] + margin]
        band = float(box["low_hz"]), float(box["high_hz"])
        return in_band(part, self.frames.rate, band, _OUTSIDE), self.frames.rate


def stretch_of(waveform: Array, rate: int, analysis: Analysis) -> Stretch:
    frames = frames_for(rate, analysis)
    waveform = np.pad(waveform, (0, max(2 * frames.window - len(waveform), 0)))
    return Stretch(waveform, frames, next(ratios_of([waveform], frames)))


def stretches_of(
    audio: Audio, analysis: Analysis, margin_s: float
) -> Iterator[tuple[Stretch, int, tuple[int, int]]]:
    """Each stretch with its surroundings, their place in the clip, and the stretch's in them."""
    margin = round(margin_s * audio.sample_rate) + 1
    size = max(frames_for(audio.sample_rate, analysis).stretch, margin)
    for number, (own, around) in enumerate(with_neighbours(blocks(audio, size))):
        # A short last stretch takes more of the one before, since it needs a noise floor.
        reach = max(margin, size - len(own))
        before = around[0][-reach:] if around[0] is not own else own[:0]
        after = around[-1][:margin] if around[-1] is not own else own[:0]
        stretch = stretch_of(np.concatenate([before, own, after]), audio.sample_rate, analysis)
        yield stretch, number * size - len(before), (len(before), len(before) + len(own))
