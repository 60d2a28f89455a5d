"""Animals: their notes, and the order in which they sing them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bioembed._util.arrays import Array
from scenes.stage import (
    Stage,
    amplitude,
    colour_db,
    filtered,
    log_uniform,
    noise,
    peak_db,
    wandering,
)

KINDS = ("whistle", "sweep", "stack", "rasp")
_MOST_HARMONICS = 24


@dataclass(frozen=True, eq=False)
class Voice:
    """`kinds` are the chances of `KINDS`, and `frames` is the usual length of a note."""

    kinds: np.ndarray
    frames: float
    pitch: float
    range: float
    compound: float


def draw_voice(stage: Stage, rng: Generator) -> Voice:
    kinds = rng.dirichlet([0.45, 0.12, 0.27, 0.1])
    frames = float(np.clip(rng.lognormal(np.log(32), 0.85), 4, 300))
    return Voice(
        kinds=kinds,
        frames=frames / (1 + 2 * kinds[1]),
        pitch=stage.place(rng, 0.12, 0.75),
        range=log_uniform(rng, 0.03, 0.3),
        compound=rng.uniform(0, 0.6) * (rng.random() < 0.6),
    )


def song(voice: Voice, stage: Stage, rng: Generator) -> Iterator[tuple[int, Array]]:
    """Each note with the sample at which it begins. They never overlap, and may be cut off."""
    spread, uneven_db = rng.uniform(0.1, 0.8), rng.uniform(1, 11)
    types = []
    for _ in range(rng.integers(1, 7)):
        frames = float(np.clip(voice.frames * rng.lognormal(0, spread), 2.5, 450))
        types.append(note(voice, frames, stage, rng) * amplitude(rng.normal(0, uneven_db)))
    gap = max(voice.frames * log_uniform(rng, 0.12, 5), 3.5)
    irregular, stays, goes_on = rng.uniform(0.05, 0.6), rng.random(), rng.uniform(0.6, 1) ** 0.4
    at = int(stage.hop * rng.uniform(-voice.frames, 100 if rng.random() < 0.7 else 400))
    sound = types[0]
    while at < stage.samples:
        sound = sound if rng.random() < stays else types[rng.integers(len(types))]
        yield at, sound * amplitude(rng.normal(0, uneven_db / 3))
        pause = max(gap * rng.lognormal(0, irregular), 3)
        pause += 0 if rng.random() < goes_on else rng.uniform(30, 400)
        at += len(sound) + int(pause * stage.hop)


def note(voice: Voice, frames: float, stage: Stage, rng: Generator) -> Array:
    """One element, or several that follow each other with no silence."""
    samples = max(int(frames * stage.hop), 16)
    count = int(rng.integers(2, 4)) if frames > 14 and rng.random() < voice.compound else 1
    parts = []
    for share in rng.dirichlet(np.full(count, 3)):
        element = _element(voice, max(int(share * samples), 16), stage, rng)
        parts.append(element * amplitude(rng.normal(0, 8) * (count > 1)))
        parts[-1] *= _ramps(len(element), *rng.uniform(0.2, 1.5, 2) * stage.hop * (count > 1))
    sound = np.concatenate(parts)
    length = len(sound)
    level_db = rng.uniform(0, 8) * wandering(length, length / rng.uniform(1, 5), rng)
    level_db += np.linspace(0, rng.normal(0, 8), length, dtype=np.float32)
    if rng.random() < 0.4:  # it dies away before it ends
        fading = np.linspace(-rng.uniform(0, 2), 1, length, dtype=np.float32).clip(0)
        level_db -= rng.uniform(8, 30) * fading
    sound *= amplitude(level_db)
    if rng.random() < 0.18:  # a buzz, whose pulses are too quick or too shallow to be notes
        period = log_uniform(rng, 0.7, 9)
        depth_db = rng.uniform(3, 30 if period < 3.5 else 9)
        sound *= amplitude(
            depth_db / 2 * np.sin(2 * np.pi / period / stage.hop * np.arange(length))
        )
    sound *= _ramps(length, *(length * log_uniform(rng, 0.01, 0.4) for _ in range(2)))
    return np.asarray(sound / (sound.std() + np.float32(1e-12)))


def _element(voice: Voice, samples: int, stage: Stage, rng: Generator) -> Array:
    kind, width = KINDS[rng.choice(len(KINDS), p=voice.kinds)], stage.high - stage.low
    centre = float(np.clip(voice.pitch * rng.lognormal(0, voice.range), stage.low, stage.high))
    bends = wandering(samples, samples / log_uniform(rng, 0.7, 5), rng)
    hiss_db, slope_db = rng.uniform(-100, -20), rng.uniform(8, 50)
    formant_db = colour_db(rng, 0, 2)
    if kind == "whistle":
        pitch = centre + width * log_uniform(rng, 0.003, 0.2) * bends
        if rng.random() < 0.25:  # a jump
            pitch[int(samples * rng.uniform(0.15, 0.85)) :] += width * rng.normal(0, 0.17)
    elif kind == "sweep":
        fall = np.exp(-np.linspace(0, log_uniform(rng, 0.5, 8), samples, dtype=np.float32))
        fall = (fall - fall[-1]) * width * rng.uniform(0.15, 0.7)
        pitch = max(0.7 * centre, stage.low) + (fall if rng.random() < 0.8 else fall[::-1])
    else:
        fundamental = max(centre / log_uniform(rng, 1, 10), stage.high / 45)
        pitch = fundamental * np.exp(log_uniform(rng, 0.01, 0.3) * bends)
        slope_db, hiss_db = rng.uniform(-2, 8), rng.uniform(-35, -3)
        formant_db = colour_db(rng, rng.uniform(0, 20), rng.uniform(1, 6))
        formant_db += peak_db(centre, width * log_uniform(rng, 0.06, 0.4), rng.uniform(8, 45))
    if kind == "rasp":
        hiss_db = rng.uniform(-10, 4)
        pitch = pitch * np.exp(rng.uniform(0, 0.1) * wandering(samples, 2 * stage.hop, rng))
    elif rng.random() < 0.12:  # a rough voice
        jitter = wandering(samples, log_uniform(rng, 0.3, 2) * stage.hop, rng)
        pitch = pitch * np.exp(log_uniform(rng, 0.01, 0.1) * jitter)
    if rng.random() < 0.2:
        turns = 2 * np.pi / (log_uniform(rng, 1.5, 25) * stage.hop) * np.arange(samples)
        pitch = pitch * (1 + log_uniform(rng, 0.005, 0.12) * np.sin(turns))
    tone = _harmonics(np.clip(pitch, 0.004, 0.48), slope_db, rng)
    if kind in ("whistle", "sweep"):
        return tone + amplitude(hiss_db) * noise(samples, rng)
    return filtered(tone + amplitude(hiss_db) * noise(samples, rng), formant_db)


def _harmonics(pitch: np.ndarray, slope_db: float, rng: Generator) -> Array:
    count = int(np.clip(min(0.5 / pitch.min(), 2 ** (60 / max(slope_db, 6))), 1, _MOST_HARMONICS))
    numbers = np.arange(1, count + 1, dtype=np.float32)[:, None]
    phase = (2 * np.pi * (np.cumsum(pitch, dtype=np.float64) % 1)).astype(np.float32)
    gains = amplitude(rng.normal(0, 3, (count, 1)) - slope_db * np.log2(numbers))
    shifts = rng.uniform(0, 2 * np.pi * rng.random(), (count, 1)).astype(np.float32)
    unfolded = ((0.5 - numbers * pitch.astype(np.float32)) * 50).clip(0, 1)
    tone: Array = (gains * unfolded * np.sin(numbers * phase + shifts)).sum(axis=0)
    return np.asarray(tone / (tone.std() + np.float32(1e-12)))


def _ramps(samples: int, attack: float, release: float) -> Array:
    along = np.arange(samples, dtype=np.float32) + 0.5
    edges = np.minimum(along / max(attack, 1e-3), along[::-1] / max(release, 1e-3)).clip(0, 1)
    return np.asarray(np.square(np.sin(np.pi / 2 * edges)).astype(np.float32))
