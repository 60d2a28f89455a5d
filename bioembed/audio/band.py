"""The band of frequencies in which a clip's sound lies."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from bioembed._util.arrays import Array
from bioembed.audio.files import UnusableAudio
from bioembed.audio.stft import stft

Band = tuple[float, float]

_EVERYTHING = (0, math.inf)
# In steady noise, a bin's 97th percentile is 3.5 times its 25th.
_ABOVE_NOISE = 4.5
LEAST_WINDOW = 128
# What stands out by chance stays below this multiple of the quiet power in the bins around it.
_ABOVE_CHANCE = 30
_BINS_AROUND = 15
_USUAL_RATE = 48_000
# A call's fundamental may lie this many times lower than its overtones begin to stand out.
_BELOW_OVERTONES = 8


class FrequencyRange(NamedTuple):
    """In hertz. Below the first three lie 3%, 50% and 97% of what stands out in a clip."""

    low: float
    middle: float
    high: float
    resolution: float


def frequency_range(
    waveform: Array, rate: int, within: Band = _EVERYTHING
) -> FrequencyRange | None:
    """Where the clip rises above its own background. None if it is too short to tell."""
    if len(waveform) < LEAST_WINDOW:
        return None
    return frequency_ranges(waveform, rate, within, LEAST_WINDOW)[0]


def frequency_ranges(
    waveform: Array, rate: int, within: Band, least_window: int
) -> tuple[FrequencyRange, FrequencyRange]:
    """As it is, and with each octave 6 dB above the one below, so that gusts count little."""
    size = max(1 << int(np.clip(np.log2(len(waveform) / 32), 0, 15)), least_window)
    waveform = (waveform - waveform.mean()) / np.abs(waveform).max()
    hertz, step = np.fft.rfftfreq(size, 1 / rate), rate / size
    low = min(within[0], rate / 2 - step)
    inside = (low < hertz) & (hertz <= max(within[1], low + 2 * step))
    spectra = stft(waveform, np.hanning(size).astype(np.float32), size // 2)
    magnitudes = np.concatenate([np.abs(block[:, inside]) for block in spectra])
    # Sorting uses the processor's vector units, and leaves the quantiles little to do.
    quiet, loud = np.quantile(np.sort(magnitudes.T.copy()), [0.25, 0.97], axis=1)
    excess = np.square(np.maximum(loud - _ABOVE_NOISE * quiet, 0))
    # A sound that fills its clip has no background to rise above, and is known by its power alone.
    if excess.sum() < 0.02 * np.square(loud).sum() and excess.max() < 1e-3 * loud.max() ** 2:
        excess = np.square(loud)
    sure = excess > _ABOVE_CHANCE * np.square(median_filter(quiet, _BINS_AROUND))
    emphasised = excess * sure * np.square(hertz[inside]) if sure.any() else excess

    def range_of(energy: NDArray[np.floating]) -> FrequencyRange:
        low, middle, high = hertz[inside][quantile_places(energy, 0.03, 0.5, 0.97)].tolist()
        return FrequencyRange(low, middle, high, float(hertz[1]))

    return range_of(excess), range_of(emphasised)


def band_and_centre(waveform: Array, rate: int, box: Band | None) -> tuple[Band, float]:
    """Without a box, the band holds what stands out in the clip, but not the wind below it."""
    least = min(LEAST_WINDOW * max(rate // _USUAL_RATE, 1), 1 << (len(waveform) // 8).bit_length())
    if least < 8:
        raise UnusableAudio("too short to be measured")
    plain, upper = frequency_ranges(waveform, rate, box or (0, rate / 2), least)
    if box:
        return box, upper.middle
    low = max(0.7 * plain.low - plain.resolution / 2, upper.low / _BELOW_OVERTONES)
    return (low, 1.5 * max(plain.high, upper.high) + plain.resolution), upper.middle


def quantile_places(energy: NDArray[np.floating], *shares: float) -> NDArray[np.intp]:
    """The first places by which these shares of the energy have been passed."""
    places = np.searchsorted(np.cumsum(energy), np.array(shares) * energy.sum())
    return np.asarray(places.clip(max=len(energy) - 1))
