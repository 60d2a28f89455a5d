"""What happens to a sound between the animal and the file."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import convolve1d
from scipy.signal import lfilter

from bioembed_drl.base.notes import log_uniform
from bioembed_drl.base.planes import BANDS, Array
from bioembed_drl.base.scenes import Scene

_PLACES = np.linspace(0, 1, BANDS, dtype=np.float32)
_RIPPLES = np.cos(np.pi * np.arange(1, 13)[:, None] * _PLACES).astype(np.float32)
_RIPPLES /= np.arange(1, 13, dtype=np.float32)[:, None]


@dataclass(frozen=True, eq=False)
class Recording:
    """`clean` is the power of `mel` before the channel."""

    mel: Array
    clean: Array

    @property
    def envelope(self) -> Array:
        """From 0 to 1, and compressed, so that a soft note counts nearly as a loud one does."""
        power = self.clean.sum(axis=0)
        envelope: Array = (power / (power.max() + 1e-20)) ** 0.25
        return envelope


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

    power = _reverberated(power, scene, field, rng)
    gains = _colour(rng.uniform(1, 7) if field else rng.uniform(0.5, 4), rng)
    power *= gains * np.exp(rng.normal(0, 0.4 if field else 0.15, (BANDS, 1))).astype(np.float32)
    power /= power.max() + 1e-20

    noise_db = rng.uniform(-50, -15) if field else rng.uniform(-65, -28)
    noise = _colour(rng.uniform(1, 8), rng) * np.float32(10 ** (noise_db / 10))
    if field and rng.random() < 0.3:  # rumble or insects, which may well be louder than the song
        bump = np.exp(
            -0.5 * ((_PLACES - rng.choice([0, rng.random()])) / rng.uniform(0.01, 0.1)) ** 2
        )
        noise = noise + np.float32(10 ** (rng.uniform(-30, -8) / 10)) * bump[:, None]
    noise = np.minimum(noise, 0.1)
    if field and rng.random() < 0.2:  # wind, or a chorus that pulses
        noise = noise + _chorus(length, rng)
    power += noise * scene.noise(length, rng)
    if field and rng.random() < 0.15:  # a raindrop or a snapping twig
        power[:, rng.integers(length)] += _colour(6, rng)[:, 0] * 10 ** (rng.uniform(-35, -12) / 10)
    if rng.random() < 0.2:  # a recorder, a codec or an editor has removed one end of the band
        edge = rng.uniform(0.75, 1) - (_PLACES if rng.random() < 0.6 else 1 - _PLACES)
        power *= np.exp(np.clip(edge * 120, -14, 0))[:, None]
    return Recording((0.5 * np.log(power + 1e-12)).astype(np.float32), clean)


def _reverberated(power: Array, scene: Scene, field: bool, rng: Generator) -> Array:
    """An early tail, a late one that is fainter in the treble, and single reflections."""
    length = power.shape[1]
    echo = log_uniform(rng, 0.02, 4) if field else log_uniform(rng, 0.001, 0.4)
    early = log_uniform(rng, 1, 12)
    late = rng.uniform(0, 0.5) * (1 - rng.random() * _PLACES[:, None])
    tail = (1 - late) * _tail(power, early) + late * _tail(power, early * rng.uniform(2, 5))
    # Many paths add with any phase, so the direct sound wavers too.
    wavering = scene.noise(length, rng) ** np.float32(0.5 * min(echo, 1))
    heard: Array = power * wavering
    heard += np.float32(echo) * tail * scene.noise(length, rng)
    if field and rng.random() < 0.15 and length > 24:
        delay = rng.integers(3, 20)
        heard[:, delay:] += np.float32(rng.uniform(0, 0.4)) * heard[:, :-delay]
    if rng.random() < 0.25:  # off the ground or the water's surface: a comb
        teeth = np.cos(2 * np.pi * (log_uniform(rng, 1, 12) * _PLACES + rng.random()))
        heard *= (1 + rng.uniform(0.3, 0.9) * teeth[:, None]).astype(np.float32)
    return heard


def _tail(power: Array, frames: float) -> Array:
    decay = np.exp(-1 / frames)
    tail: Array = lfilter(*np.array([[0, 1 - decay], [1, -decay]], dtype=np.float32), power)
    return tail


def _chorus(frames: int, rng: Generator) -> Array:
    """(bands, frames) of power in one part of the band, up to as loud as the animal."""
    place = rng.choice([0, 1, rng.random()])
    band = np.exp(-0.5 * ((_PLACES - place) / log_uniform(rng, 0.008, 0.1)) ** 2)
    cycles = 2 * np.pi * (log_uniform(rng, 0.003, 0.3) * np.arange(frames) + rng.random())
    swell = np.exp(rng.uniform(0, 1.5) * (np.sin(cycles) - 1))
    chorus: Array = (10 ** (rng.uniform(-25, 0) / 10) * np.outer(band, swell)).astype(np.float32)
    return chorus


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
