"""The band and the window of one scene, and the filters that voices and backgrounds share."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.fft import irfft, next_fast_len, rfft

from bioembed._util.arrays import Array

_STEPS = np.linspace(0, 0.5, 129)


@dataclass(frozen=True)
class Stage:
    low: float
    high: float
    hop: int
    samples: int

    def place(self, rng: Generator, least: float = 0.0, most: float = 1.0) -> float:
        """A frequency between two shares of the band."""
        return self.low + (self.high - self.low) * rng.uniform(least, most)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def amplitude(decibels: "float | np.ndarray") -> Array:
    gain: Array = np.exp(np.asarray(decibels, np.float32) * np.float32(np.log(10) / 20))
    return gain


def noise(samples: int, rng: Generator) -> Array:
    return rng.standard_normal(samples, np.float32)


def wandering(samples: int, period: float, rng: Generator) -> Array:
    """A random curve of about unit spread, which turns once in each period."""
    knots = rng.standard_normal(int(samples / period) + 2)
    along = np.arange(samples) / period + rng.random() * 0.99
    return np.interp(along, np.arange(len(knots)), knots).astype(np.float32)


def peak_db(centre: float, width: float, height_db: float) -> np.ndarray:
    """A filter's gain at `_STEPS`: 0 at its centre, and `height_db` less far from it."""
    return np.asarray(height_db * (np.exp(-0.5 * np.square((_STEPS - centre) / width)) - 1))


def colour_db(rng: Generator, tilt_db: float, ripple_db: float) -> np.ndarray:
    """A filter that falls by `tilt_db` over the spectrum, with some hills."""
    hills = wandering(len(_STEPS), log_uniform(rng, 4, 50), rng)
    return ripple_db * hills - tilt_db * (2 * _STEPS) ** rng.uniform(0.3, 1)


def filtered(sound: Array, gain_db: np.ndarray) -> Array:
    """With unit power."""
    size = next_fast_len(len(sound), real=True)
    gain = np.interp(np.fft.rfftfreq(size), _STEPS, amplitude(gain_db - gain_db.max()))
    heard: Array = irfft(rfft(sound, size) * gain.astype(np.float32), size)[: len(sound)]
    return np.asarray(heard / (heard.std() + np.float32(1e-12)))
