"""Plain descriptors of a log-mel spectrogram, which can be parts of a `blend`."""

import numpy as np
from scipy.fft import fftshift, rfft2

from bioembed_drl.base.planes import levels_of
from bioembed_spectral.baselines import Array, resized
from bioembed_spectral.lagcov import lag_descriptor, without_background

_MOST_FRAMES = 2048


def lagcov(mel: Array) -> Array:
    """Which band follows which."""
    return lag_descriptor(without_background(mel))


def picture(mel: Array) -> Array:
    """Where the sound lies in its clip, at a fixed size."""
    small = resized(levels_of(mel), 32, 16)
    centred: Array = (small - small.mean()).ravel()
    return centred


def modulation(mel: Array) -> Array:
    """How fast the sound ripples in frequency and in time, at whatever pitch and moment."""
    levels = levels_of(mel)[:, :_MOST_FRAMES]
    bands, frames = levels.shape
    ripples = fftshift(np.abs(rfft2(levels - levels.mean(), (bands, max(frames, 64)))), axes=0)
    roots: Array = np.sqrt(resized(ripples, 32, 33)[:, :16]).ravel()
    return roots


DESCRIPTORS = {"lagcov": lagcov, "picture": picture, "modulation": modulation}
