"""What is no note: steady noise, wind, rain, knocks, rustling, insects and echo."""

import numpy as np
from numpy.random import Generator
from scipy.signal import fftconvolve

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


def steady(stage: Stage, rng: Generator) -> Array:
    """Of about unit power."""
    sound = filtered(noise(stage.samples, rng), colour_db(rng, rng.uniform(-5, 20), 2))
    period = stage.hop * log_uniform(rng, 30, 600)
    return sound * amplitude(log_uniform(rng, 0.2, 4) * wandering(stage.samples, period, rng))


def disturbances(stage: Stage, rng: Generator) -> Array:
    sound = np.zeros(stage.samples, np.float32)
    for make, chance in ((_wind, 0.25), (_rain, 0.3), (_knocks, 0.35), (_rustling, 0.5)):
        if rng.random() < chance:
            sound += make(stage, rng)
    if rng.random() < 0.4:
        sound += echo(sound, stage, rng)
    while rng.random() < 0.25:
        sound += _drone(stage, rng)
    return sound


def echo(dry: Array, stage: Stage, rng: Generator) -> Array:
    """The reflections alone: a tail that fades, and at times a distinct one."""
    fade = stage.hop * log_uniform(rng, 12, 700)  # samples in which it loses 60 dB
    length = int(min(fade, len(dry)))
    tail = noise(length, rng) * amplitude(-60 / fade * np.arange(length))
    tail[: int(rng.uniform(0, min(6 * stage.hop, length / 4)))] = 0
    tail *= amplitude(rng.uniform(-30, 2)) / np.linalg.norm(tail)
    if rng.random() < 0.25:
        tail[int(rng.uniform(0, min(length, 40 * stage.hop)))] += amplitude(rng.uniform(-30, -12))
    wet: Array = fftconvolve(dry, tail)[: len(dry)]
    return wet


def _wind(stage: Stage, rng: Generator) -> Array:
    sound = filtered(noise(stage.samples, rng), colour_db(rng, rng.uniform(10, 70), 2))
    gusts = wandering(stage.samples, stage.hop * log_uniform(rng, 25, 400), rng)
    flutter = wandering(stage.samples, stage.hop * log_uniform(rng, 3, 15), rng)
    return sound * amplitude(rng.uniform(3, 10) * gusts + 2 * flutter + rng.uniform(-10, 15))


def _rain(stage: Stage, rng: Generator) -> Array:
    sound = np.zeros(stage.samples, np.float32)
    count = int(log_uniform(rng, 1, 150))
    sound[rng.integers(stage.samples, size=count)] = amplitude(rng.normal(0, 8, count))
    ring = stage.hop * log_uniform(rng, 0.05, 1.2)
    drop = noise(int(6 * ring) + 2, rng) * np.exp(-np.arange(int(6 * ring) + 2) / ring)
    sound = fftconvolve(sound, drop.astype(np.float32))[: stage.samples]
    sound = filtered(sound, colour_db(rng, rng.uniform(-10, 50), 5))
    return np.asarray(sound / np.abs(sound).max() * amplitude(rng.uniform(10, 50)))


def _knocks(stage: Stage, rng: Generator) -> Array:
    """Each begins at once, and dies away."""
    sound = np.zeros(stage.samples, np.float32)
    for at in rng.integers(stage.samples - 32, size=rng.integers(1, 6)):
        ring = stage.hop * log_uniform(rng, 0.3, 10)
        length = min(int(8 * ring) + 32, stage.samples - at)
        knock = filtered(noise(length, rng), colour_db(rng, rng.uniform(0, 70), 6))
        sound[at : at + length] += (
            knock * np.exp(-np.arange(length) / ring) * amplitude(rng.uniform(0, 40))
        )
    return sound


def _rustling(stage: Stage, rng: Generator) -> Array:
    """Leaves, wings or feet: broad, and often ragged from one frame to the next."""
    sound, colour = np.zeros(stage.samples, np.float32), colour_db(rng, rng.uniform(0, 60), 4)
    if rng.random() < 0.4:
        colour = colour + peak_db(stage.place(rng, 0, 0.3), log_uniform(rng, 0.04, 0.2), 20)
    usual, roughness_db = log_uniform(rng, 6, 120), rng.uniform(0, 11)
    for at in rng.integers(stage.samples - 32, size=rng.integers(1, 12)):
        length = min(int(stage.hop * usual * rng.lognormal(0, 0.6)) + 32, stage.samples - at)
        ragged = roughness_db * wandering(length, stage.hop * log_uniform(rng, 0.4, 4), rng)
        burst = filtered(noise(length, rng), colour) * amplitude(ragged) * np.hanning(length)
        sound[at : at + length] += burst * amplitude(rng.uniform(-8, 22))
    return sound


def _drone(stage: Stage, rng: Generator) -> Array:
    """A machine's whine or a chorus of insects, which goes on throughout."""
    centre, along = stage.place(rng), np.arange(stage.samples)
    if rng.random() < 0.4:
        sound = np.sin(2 * np.pi * centre * along).astype(np.float32)
    else:
        sound = filtered(
            noise(stage.samples, rng), peak_db(centre, log_uniform(rng, 0.006, 0.05), 70)
        )
    swell = log_uniform(rng, 0.3, 5) * wandering(stage.samples, stage.hop * 150, rng)
    pulse = rng.uniform(0, 4) * np.sin(2 * np.pi * along / (stage.hop * log_uniform(rng, 2, 30)))
    return np.asarray(sound * amplitude(swell + pulse + rng.uniform(-20, 15)))
