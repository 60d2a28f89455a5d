"""The short-time Fourier transform, from which every spectrogram is made."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import irfft, rfft

_SAMPLES_AT_ONCE = 100_000  # stays in the processor's cache, however long the sound is


@lru_cache(maxsize=64)
def hann(size: int) -> NDArray[np.float32]:
    """The periodic Hann window."""
    window = np.hanning(size + 1)[:-1].astype(np.float32)
    window.flags.writeable = False
    return window


def stft(
    waveform: NDArray[Any], window: NDArray[Any], hop: int, n_fft: int | None = None
) -> Iterator[NDArray[Any]]:
    """Complex (frames, frequencies), a block of frames at a time, so that memory stays small.

    The first frame begins at the first sample, and the last lies wholly within the waveform.
    With an `n_fft` above the window's length, each frame is padded with zeros.
    """
    frames = sliding_window_view(waveform, len(window))[::hop]
    step = max(_SAMPLES_AT_ONCE // (n_fft or len(window)), 1)
    for start in range(0, len(frames), step):
        yield rfft(frames[start : start + step] * window, n_fft)


def inverse_stft(spectra: NDArray[Any], window: NDArray[Any], hop: int) -> NDArray[np.float32]:
    """The waveform whose `stft` comes nearest to (frames, frequencies), by overlap and add."""
    places = (hop * np.arange(len(spectra))[:, None] + np.arange(len(window))).ravel()
    summed = np.bincount(places, (irfft(spectra, len(window)) * window).ravel())
    weights = np.bincount(places, np.tile(np.square(window), len(spectra)))
    return (summed / np.maximum(weights, 1e-10)).astype(np.float32)
