"""What happens to a sound between the animal and the file."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import convolve1d
from scipy.signal import lfilter

from bioembed_drl.base.notes import log_uniform
from bioembed_drl.base.scenes import BANDS, Scene
from bioembed_drl.inputs import Array

_PLACES = np.linspace(0, 1, BANDS, dtype=np.float32)
_RIPPLES = np.cos(np.pi * np.arange(1, 13)[:, None] * _PLACES).astype(np.float32)
_RIPPLES /= np.arange(1, 13, dtype=np.float32)[:, None]


@dataclass(frozen=True, eq=False)
class Recording:
    """`clean` is the power of `mel` before the channel. The rest are the channel's factors."""

    mel: Array
    clean: Array
    onset: float
    noise_db: float
    echo: float
    tilt_db: float


def record(
    sound: Array, others: Sequence[Array], scene: Scene, frames: int, field: bool, rng: Generator
) -> Recording:
    """A clip of at most `frames` frames, from the `field` or else from a quiet room."""
    power = _cut(sound, frames, rng)
    room = frames - power.shape[1]
    margins = rng.integers(room + 1) if rng.random() < (0.7 if field else 0.25) else min(room, 2)
    before = int(rng.integers(margins + 1))
    clean = np.zeros((BANDS, power.shape[1] + margins), dtype=np.float32)
    clean[:, before : before + power.shape[1]] = power / (power.max() + 1e-20)
    power, length = clean.copy(), clean.shape[1]
    for _ in range(rng.poisson(0.9) if field and others else 0):
        _add(power, others[int(rng.integers(len(others)))], rng.uniform(-32, -5), rng)
    power = convolve1d(power, scene.window, axis=1, mode="nearest")

    echo = log_uniform(rng, 0.02, 4) if field else log_uniform(rng, 0.001, 0.2)
    decay = np.exp(-1 / log_uniform(rng, 1.5, 14))
    tail = lfilter(*np.array([[0, 1 - decay], [1, -decay]], dtype=np.float32), power)
    power += np.float32(echo) * tail * scene.noise(length, rng)
    if field and rng.random() < 0.15 and length > 24:
        delay = rng.integers(3, 20)
        power[:, delay:] += np.float32(rng.uniform(0, 0.4)) * power[:, :-delay]
    gains = _colour(rng.uniform(1, 7) if field else rng.uniform(0.5, 4), rng)
    power *= gains * np.exp(rng.normal(0, 0.4 if field else 0.15, (BANDS, 1))).astype(np.float32)
    power /= power.max() + 1e-20

    noise_db = rng.uniform(-48, -13) if field else rng.uniform(-65, -28)
    noise = _colour(rng.uniform(1, 8), rng) * np.float32(10 ** (noise_db / 10))
    if field and rng.random() < 0.3:  # rumble or insects, which may well be louder than the song
        bump = np.exp(
            -0.5 * ((_PLACES - rng.choice([0, rng.random()])) / rng.uniform(0.01, 0.1)) ** 2
        )
        noise = noise + np.float32(10 ** (rng.uniform(-30, -8) / 10)) * bump[:, None]
    power += np.minimum(noise, 0.1) * scene.noise(length, rng)
    if field and rng.random() < 0.15:  # a raindrop or a snapping twig
        power[:, rng.integers(length)] += _colour(6, rng)[:, 0] * 10 ** (rng.uniform(-35, -12) / 10)
    if rng.random() < 0.2:  # a recorder, a codec or an editor has removed one end of the band
        edge = rng.uniform(0.75, 1) - (_PLACES if rng.random() < 0.6 else 1 - _PLACES)
        power *= np.exp(np.clip(edge * 120, -14, 0))[:, None]
    tilt_db = float(10 * np.log10(gains[-8:].mean() / gains[:8].mean()))
    mel = (0.5 * np.log(power + 1e-12)).astype(np.float32)
    return Recording(mel, clean, before / length, noise_db, echo, tilt_db)


def _cut(sound: Array, frames: int, rng: Generator) -> Array:
    """Boxes are drawn by hand or by a threshold, and often miss a faint start or end."""
    length = sound.shape[1]
    start, end = (rng.random(2) ** 4 * 0.2 * length).astype(int)
    return sound[:, start : length - end][:, :frames]


def _add(power: Array, other: Array, level_db: float, rng: Generator) -> None:
    start = int(rng.integers(-other.shape[1] // 2, power.shape[1]))
    part = other[:, max(-start, 0) :][:, : power.shape[1] - max(start, 0)]
    gain = np.float32(10 ** (level_db / 10) / (other.max() + 1e-20))
    power[:, max(start, 0) :][:, : part.shape[1]] += gain * part


def _colour(spread_db: float, rng: Generator) -> Array:
    """(bands, 1) gains of power that change smoothly along the band."""
    decibels = rng.standard_normal(len(_RIPPLES), dtype=np.float32) @ _RIPPLES * spread_db
    gains: Array = np.exp(decibels * np.float32(np.log(10) / 10))[:, None]
    return gains
