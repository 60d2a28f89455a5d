"""The frequencies at which sounds stand out from the running noise floor of long recordings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bioembed._util.arrays import Array
from bioembed.audio.band import Band
from bioembed.audio.excerpt import Audio
from bioembed.segmentation.sampling import of_each, sample_of
from bioembed.segmentation.spectra import MOST_SAMPLES, Analysis, frames_for, over_floor
from bioembed.segmentation.statistics import rounded, weighted_quantiles

# Windows in samples, with the band as shares of the sample rate. Wind and handling fill the bottom
# of most recordings, so the second pass counts only where the first finds next to nothing.
_PASSES = ((1024, 1 / 100, 0.45), (32_768, 1 / 4000, 1 / 100))
_NEXT_TO_NOTHING = 0.05
# Steady noise passes this multiple of its lower quartile in one bin of ten million.
_ABOVE_NOISE = 56
_NARROWEST_BAND = 3.0


@dataclass(frozen=True)
class PeakFrequencies:
    """The band in which sounds stand out, and the median of their peaks."""

    band_hz: Band
    centre_hz: float


def peak_frequencies(
    audios: Sequence[Audio], rate: int, within: Band | None, threads: int
) -> PeakFrequencies:
    """Each moment at which something stands out votes for the frequency that stands out most."""
    passes = [(window, (low * rate, high * rate)) for window, low, high in _PASSES]
    if within:
        passes = [(max(1024, round(64 * rate / within[1])), within)]
    limits, (hertz, votes) = (
        passes[0][1],
        _votes(audios, passes[0][0] / rate, passes[0][1], threads),
    )
    if not within and votes.sum() < _NEXT_TO_NOTHING:
        lower = _votes(audios, passes[1][0] / rate, passes[1][1], threads)
        if _NEXT_TO_NOTHING * lower[1].sum() > votes.sum():
            limits, (hertz, votes) = (passes[1][1][0], limits[1]), lower
    if not votes.sum():
        return PeakFrequencies(limits, limits[1] / 4)
    low, centre, high = weighted_quantiles(hertz, votes, [0.02, 0.5, 0.98])
    high = min(max(1.5 * high, 2 * centre), limits[1])
    low = min(max(0.7 * low, limits[0]), high / _NARROWEST_BAND)
    return PeakFrequencies(within or (rounded(low), rounded(high)), rounded(centre))


def _votes(audios: Sequence[Audio], window_s: float, band: Band, threads: int) -> Array:
    """Frequencies in one row. In the other are their decibels, as a mean over all moments."""
    analysis = Analysis(
        band_hz=band,
        window_s=window_s,
        hops_in_a_window=1,
        most_bands=MOST_SAMPLES,
        bins_in_a_band=1,
        smoothing=1,
        stretch_s=256 * window_s,
    )

    def votes(audio: Audio) -> Array:
        frames = frames_for(audio.sample_rate, analysis)
        hertz = frames.edges[:-1] * frames.rate / frames.window
        found = [
            (hertz[ratios.argmax(axis=1)], 10 * np.log10(ratios.max(axis=1).clip(_ABOVE_NOISE)))
            for ratios in over_floor(audio, frames)
        ]
        return np.hstack([np.empty((2, 0)), *found]).astype(np.float32)

    sample = sample_of(audios, analysis.stretch_s)
    cast = np.hstack([np.empty((2, 0), np.float32), *of_each(votes, sample, threads)])
    cast[1] = (cast[1] - np.float32(10 * np.log10(_ABOVE_NOISE))).clip(0) / max(cast.shape[1], 1)
    return cast
