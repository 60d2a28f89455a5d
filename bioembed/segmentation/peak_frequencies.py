"""The frequencies at which sounds stand out from the running noise floor of long recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, field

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
_WIDER_SAMPLE = 997  # a prime, so that it does not keep step with a recorder's schedule
# Steady noise passes this multiple of its lower quartile in one bin of ten million.
_ABOVE_NOISE = 56
_NARROWEST_BAND = 3.0


@dataclass(frozen=True)
class PeakFrequencies:
    """The band in which sounds stand out, and the median of their peaks.

    heard_in: the recordings or, where sounds are rare, some stretches that hold one.
    """

    band_hz: Band
    centre_hz: float
    heard_in: Sequence[Audio] = field(repr=False)


def peak_frequencies(
    audios: Sequence[Audio], rate: int, within: Band | None, threads: int
) -> PeakFrequencies:
    """Each moment at which something stands out votes for the frequency that stands out most."""
    passes = [(window, (low * rate, high * rate)) for window, low, high in _PASSES]
    if within:
        passes = [(max(1024, round(64 * rate / within[1])), within)]
    limits, analysis = passes[0][1], _analysis(passes[0][0] / rate, passes[0][1])
    hertz, votes = _votes(audios, analysis, threads)
    if votes.sum() < _NEXT_TO_NOTHING and (lively := _liveliest(audios, analysis, threads)):
        again = _votes(lively, analysis, threads)
        if again[1].sum() >= _NEXT_TO_NOTHING:
            audios, (hertz, votes) = lively, again
    if not within and votes.sum() < _NEXT_TO_NOTHING:
        lower = _votes(audios, _analysis(passes[1][0] / rate, passes[1][1]), threads)
        if _NEXT_TO_NOTHING * lower[1].sum() > votes.sum():
            limits, (hertz, votes) = (passes[1][1][0], limits[1]), lower
    if not votes.sum():
        return PeakFrequencies(limits, limits[1] / 4, audios)
    low, centre, high = weighted_quantiles(hertz, votes, [0.02, 0.5, 0.98])
    high = min(max(1.5 * high, 2 * centre), limits[1])
    low = min(max(0.7 * low, limits[0]), high / _NARROWEST_BAND)
    return PeakFrequencies(within or (rounded(low), rounded(high)), rounded(centre), audios)


def _analysis(window_s: float, band: Band) -> Analysis:
    return Analysis(
        band_hz=band,
        window_s=window_s,
        hops_in_a_window=1,
        most_bands=MOST_SAMPLES,
        bins_in_a_band=1,
        smoothing=1,
        stretch_s=256 * window_s,
    )


def _liveliest(audios: Sequence[Audio], analysis: Analysis, threads: int) -> list[Audio]:
    """In a season's recordings, a small sample can miss the animal altogether."""
    wider = sample_of(audios, analysis.stretch_s, _WIDER_SAMPLE)
    if len(wider) <= len(usual := sample_of(audios, analysis.stretch_s)):
        return []
    sums = of_each(lambda audio: (audio, _cast(audio, analysis)[1].sum()), wider, threads)
    ranked = sorted(sums, key=lambda each: -each[1])[: len(usual)]
    return [audio for audio, votes in ranked if votes > ranked[0][1] / 100]


def _votes(audios: Sequence[Audio], analysis: Analysis, threads: int) -> Array:
    """Frequencies in one row. In the other are their decibels, as a mean over all moments."""
    each = of_each(
        lambda audio: _cast(audio, analysis), sample_of(audios, analysis.stretch_s), threads
    )
    cast = np.hstack([np.empty((2, 0), np.float32), *each])
    cast[1] /= max(cast.shape[1], 1)
    return cast


def _cast(audio: Audio, analysis: Analysis) -> Array:
    frames = frames_for(audio.sample_rate, analysis)
    hertz = frames.edges[:-1] * frames.rate / frames.window
    found = [
        (hertz[ratios.argmax(axis=1)], 10 * np.log10((ratios.max(axis=1) / _ABOVE_NOISE).clip(1)))
        for ratios in over_floor(audio, frames)
    ]
    return np.hstack([np.empty((2, 0)), *found]).astype(np.float32)
