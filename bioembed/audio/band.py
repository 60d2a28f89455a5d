"""The band of frequencies in which a clip's sound lies."""

import math
from typing import NamedTuple

import numpy as np

from bioembed._util.arrays import Array
from bioembed.audio.stft import stft

Band = tuple[float, float]

# In steady noise, a bin's 97th percentile is 3.5 times its 25th.
_ABOVE_NOISE = 4.5


class FrequencyRange(NamedTuple):
    """In hertz. Below the first three lie 3%, 50% and 97% of what stands out in a clip."""

    low: float
    middle: float
    high: float
    resolution: float


def frequency_range(
    waveform: Array, rate: int, within: Band = (0, math.inf)
) -> FrequencyRange | None:
    """Where the clip rises above its own background. None if it is too short to tell."""
    size = 1 << int(np.clip(np.log2(len(waveform) / 32), 7, 15))
    if len(waveform) < size:
        return None
    waveform = (waveform - waveform.mean()) / np.abs(waveform).max()
    hertz, step = np.fft.rfftfreq(size, 1 / rate), rate / size
    low = min(within[0], rate / 2 - step)
    inside = (low < hertz) & (hertz <= max(within[1], low + 2 * step))
    spectra = stft(waveform, np.hanning(size).astype(np.float32), size // 2)
    magnitudes = np.concatenate([np.abs(block[:, inside]) for block in spectra])
    quiet, loud = np.quantile(magnitudes, [0.25, 0.97], axis=0)
    excess = np.square(np.maximum(loud - _ABOVE_NOISE * quiet, 0))
    # A sound that fills its clip has no background to rise above, and is known by its power alone.
    if excess.sum() < 0.02 * np.square(loud).sum() and excess.max() < 1e-3 * loud.max() ** 2:
        excess = np.square(loud)
    places = np.searchsorted(np.cumsum(excess), np.array([0.03, 0.5, 0.97]) * excess.sum())
    low, middle, high = hertz[inside][places.clip(max=len(excess) - 1)].tolist()
    return FrequencyRange(low, middle, high, float(hertz[1]))
