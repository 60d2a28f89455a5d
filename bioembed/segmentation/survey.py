"""Measure a sample of the recordings: where their sounds lie, and how loud and how long they are.

Nothing here is fixed in hertz or in seconds.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import multimode
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from bioembed._util.arrays import Array
from bioembed._util.files import digest
from bioembed._util.threads import ahead
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio
from bioembed.segmentation.spectra import MOST_SAMPLES, Analysis, Band, frames_for, over_floor

T = TypeVar("T")

_STRETCHES = 32
# Windows in samples, with the band as shares of the sample rate. Wind and handling fill the bottom
# of most recordings, so the second look counts only where the first finds next to nothing.
_LOOKS = ((1024, 1 / 100, 0.45), (32_768, 1 / 4000, 1 / 100))
_NEXT_TO_NOTHING = 0.05
# Steady noise passes this multiple of its lower quartile in one bin of ten million.
_ABOVE_NOISE = 56
_NARROWEST_BAND = 3.0


@dataclass(frozen=True)
class Pitch:
    """The band in which sounds stand out, and the median and other quantiles of their peaks."""

    band_hz: Band
    centre_hz: float
    usual_hz: tuple[float, ...] = ()


def commonest_rate(audios: Sequence[Audio]) -> int:
    return max(multimode(audio.sample_rate for audio in audios))


def sample_of(audios: Sequence[Audio], stretch_s: float, most: int = _STRETCHES) -> list[Audio]:
    """Stretches spread evenly over the recordings, whose order plays no part."""
    ordered = sorted({audio.key: audio for audio in audios}.values(), key=lambda audio: audio.key)
    sizes = [max(min(round(stretch_s * a.sample_rate), MOST_SAMPLES), 1) for a in ordered]
    counts = [max((a.stop - a.start) // size, 1) for a, size in zip(ordered, sizes, strict=True)]
    ends = np.cumsum(counts)
    stretches = []
    for place in np.unique(((np.arange(most) + 0.5) * ends[-1] / most).astype(int)).tolist():
        index = int(np.searchsorted(ends, place, side="right"))
        audio, count = ordered[index], counts[index]
        nth, size = place - int(ends[index]) + count, (audio.stop - audio.start) // count
        start = audio.start + nth * size
        key = digest(audio.key, start, size)
        stretches.append(replace(audio, start=start, stop=start + size, key=key))
    return stretches


def of_each(measure: Callable[[Audio], T], sample: Sequence[Audio], threads: int) -> Iterator[T]:
    """A stretch that cannot be read is left to the search, which reports its recording."""

    def attempt(audio: Audio) -> list[T]:
        with suppress(UnusableAudio):
            return [measure(audio)]
        return []

    return (each for measured in ahead(attempt, sample, threads) for each in measured)


def pitch_of(audios: Sequence[Audio], rate: int, within: Band | None, threads: int) -> Pitch:
    """Each moment at which something stands out votes for the frequency that stands out most."""
    looks = [(window, (low * rate, high * rate)) for window, low, high in _LOOKS]
    if within:
        looks = [(max(1024, round(64 * rate / within[1])), within)]
    limits, (hertz, votes) = looks[0][1], _votes(audios, looks[0][0] / rate, looks[0][1], threads)
    if not within and votes.sum() < _NEXT_TO_NOTHING:
        lower = _votes(audios, looks[1][0] / rate, looks[1][1], threads)
        if _NEXT_TO_NOTHING * lower[1].sum() > votes.sum():
            limits, (hertz, votes) = (looks[1][1][0], limits[1]), lower
    if not votes.sum():
        return Pitch(limits, limits[1] / 4)
    low, centre, high = weighted_quantiles(hertz, votes, [0.02, 0.5, 0.98])
    high = min(max(1.5 * high, 2 * centre), limits[1])
    low = min(max(0.7 * low, limits[0]), high / _NARROWEST_BAND)
    usual = weighted_quantiles(hertz, votes, np.linspace(0.02, 0.98, 25).tolist())
    return Pitch(within or (rounded(low), rounded(high)), rounded(centre), tuple(usual))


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


def two_classes(levels: Array) -> tuple[float, float]:
    """The means of the quiet and the loud levels, split as Otsu splits a picture's."""
    ordered = np.sort(levels)
    sums, below = np.cumsum(ordered, dtype=np.float64), np.arange(1, len(ordered))
    above = len(ordered) - below
    quiet, loud = sums[:-1] / below, (sums[-1] - sums[:-1]) / above
    best = np.argmax(np.square(loud - quiet) * below * above)
    return float(quiet[best]), float(loud[best])


def rarest_gap(gaps_s: Sequence[float], expected_s: float) -> float:
    """A length of pause near `expected_s` that few pauses have, since pauses within songs are
    shorter and those between songs longer."""
    octaves = np.linspace(-3, 2, 41)
    seen = np.log2(np.maximum(gaps_s, 1e-9) / expected_s)
    crowd = np.exp(-0.5 * np.square((octaves[:, None] - seen) / 0.35)).sum(axis=1)
    return rounded(expected_s * 2 ** octaves[np.argmin(np.log1p(crowd) + 0.5 * octaves**2)])


def weighted_quantiles(values: ArrayLike, weights: ArrayLike, shares: list[float]) -> list[float]:
    order = np.argsort(values)
    sums = np.cumsum(np.asarray(weights, dtype=np.float64)[order])
    places = np.searchsorted(sums, sums[-1] * np.array(shares))
    return [float(value) for value in np.asarray(values)[order][places]]


def rounded(value: float) -> float:
    """As it is printed, so that giving the printed value back gives the same result."""
    return float(f"{value:.3g}")
