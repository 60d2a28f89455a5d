"""How a song is laid out: two correlations that no shift in time or in pitch can change.

Both are sums over all moments, so a phrase that is sung once more leaves their direction alone.
Their scales are logarithmic, so that a change of tempo moves a long interval as little as a short.
"""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import fft, fftshift, next_fast_len, rfft

from bioembed_drl.base.planes import BANDS, Array

# Loudness as the ear has it. In decibels, noise and echo would count as much as the song.
_COMPRESSION = 0.7
_RIPPLES, _RATES = 48, 32
_FASTEST_RATE, _KNEE_RATE = 0.3, 0.05  # cycles a frame; the scale is linear below the knee
_LEAST_FRAMES = 320  # enough to put a frequency of the transform under each rate
_LAGS = 24
_FARTHEST_LAG, _KNEE_LAG = 250, 4  # frames


def order_of(mel: Array) -> Array:
    """The modulation spectrum: how much higher each sound is than another, and how much later."""
    magnitudes, quartile = np.exp(_COMPRESSION * (mel - mel.max())), mel.shape[1] // 4
    background = np.partition(magnitudes, quartile, axis=1)[:, quartile, None]
    magnitudes = np.maximum(magnitudes - background, 0)
    size = next_fast_len(max(mel.shape[1] * 5 // 4, _LEAST_FRAMES), real=True)
    rates = _rate_filters(size)
    spectrum = np.abs(fft(rfft(magnitudes, size)[:, : len(rates)], axis=0))
    roots: Array = (_ripple_filters() @ (spectrum @ rates)).ravel() ** 0.4
    return roots


def rhythm_of(envelope: Array) -> Array:
    """The triple correlation: which interval before a sound goes with which interval after it.

    An autocorrelation would not tell long-short from short-long.
    """
    filters = _lag_filters()
    windows = sliding_window_view(np.pad(envelope, _FARTHEST_LAG), _FARTHEST_LAG + 1).copy()
    before, after = (
        windows[: len(envelope)] @ filters[::-1].copy(),
        windows[_FARTHEST_LAG:] @ filters,
    )
    sums = (before * envelope[:, None]).T @ after
    roots: Array = (np.sign(sums) * np.abs(sums) ** 0.8).ravel()
    return roots


def _triangles(places: Array, count: int) -> Array:
    """(places, count) weights around 0, 1, 2 and so on. Each column adds up to 1."""
    weights = np.maximum(1 - np.abs(places[:, None] - np.arange(count)), 0)
    normalised: Array = (weights / weights.sum(axis=0)).astype(np.float32)
    return normalised


@lru_cache(maxsize=1)
def _ripple_filters() -> Array:
    places = fftshift(np.linspace(0, _RIPPLES - 1, BANDS, dtype=np.float32))
    return np.ascontiguousarray(_triangles(places, _RIPPLES).T)


@lru_cache(maxsize=64)
def _rate_filters(size: int) -> Array:
    rates = np.arange(int(_FASTEST_RATE * size) + 1) / size
    scale = (_RATES - 1) / np.log1p(_FASTEST_RATE / _KNEE_RATE)
    return _triangles(np.log1p(rates / _KNEE_RATE) * scale, _RATES)


@lru_cache(maxsize=1)
def _lag_filters() -> Array:
    """Each is the difference of two neighbours, and so answers to onsets and offsets alone."""
    scale = (_LAGS + 2) / np.log1p(_FARTHEST_LAG / _KNEE_LAG)
    places = np.log1p(np.arange(_FARTHEST_LAG + 1) / _KNEE_LAG) * scale - 1
    return np.diff(_triangles(places, _LAGS + 1))
