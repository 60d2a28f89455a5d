"""One note: a whistle, a sweep, a stack, a buzz, a rasp, clicks or a hiss, or a mixture."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bioembed_drl.base.planes import BANDS, Array
from bioembed_drl.base.scenes import FINE, Scene

Knots = NDArray[np.float64]
_STEPS_IN_A_FRAME = 4
_MOST_HARMONICS = 48
_PLACES = np.linspace(0, 1, BANDS)


@dataclass(frozen=True, eq=False)
class Voice:
    """What the notes of related types have in common. `pitch` is a natural logarithm of hertz.

    glide: how far every note tends to rise or fall, as a bat's do.
    rough, smooth: the share of notes that are chaotic, and of those without corners.
    """

    pitch: float
    range: float
    sweep: float
    stack: bool
    slope_db: float
    hiss_db: float
    glide: float
    rough: float
    smooth: float


@dataclass(frozen=True, eq=False)
class Note:
    """Contours are given at `knots`, which run from 0 to 1 along the note.

    slope_db: the loss for each doubling of the harmonic's number.
    formants: rows of a place in the band, its drift, a width and a gain in decibels.
    hiss_db: noise under the formants, against the harmonics.
    vibrato, pulses: the depth and the cycles a frame of fast changes in pitch and in loudness.
    chaos: the random spread of pitch within a frame, which widens a line into a rasp.
    subharmonics_db: the level of the lines halfway between the harmonics.
    """

    frames: float
    knots: Knots
    pitch: Knots
    level_db: Knots
    hiss_db: Knots
    slope_db: float
    overtones_db: Knots
    formants: Knots
    vibrato: tuple[float, float]
    pulses: tuple[float, float]
    attack: float
    chaos: Knots
    subharmonics_db: Knots | None
    smooth: bool


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def draw_voice(scene: Scene, call: bool, rng: Generator) -> Voice:
    bottom, top = np.log(scene.hertz[[0, -1]])
    stack = rng.random() < (0.5 if call else 0.22)
    whistle = np.log(scene.hertz[int(FINE * rng.uniform(0.3, 0.75))])
    return Voice(
        pitch=max(top - np.log(log_uniform(rng, 4, 45)), bottom - 1.5) if stack else whistle,
        range=log_uniform(rng, 0.06, 0.35),
        sweep=log_uniform(rng, 0.03, 0.25) if stack else log_uniform(rng, 0.08, 0.55),
        stack=stack,
        slope_db=rng.uniform(-2, 8) if stack else rng.uniform(12, 55),
        hiss_db=rng.uniform(-35, 0) if stack else rng.uniform(-60, -20),
        glide=rng.normal(-0.3, 0.6) * (rng.random() < 0.2) * (0.5 if stack else 1),
        rough=rng.uniform(0.2, 0.9) if rng.random() < (0.45 if call else 0.2) else 0.04,
        smooth=rng.uniform(0.3, 1),
    )


def draw_note(voice: Voice, frames: float, rng: Generator) -> Note:
    count = int(rng.integers(2, 4 + int(min(frames / 5, 6))))
    knots = np.sort(np.concatenate([[0, 1], rng.random(count - 2)]))
    moves = rng.normal(0, voice.sweep * log_uniform(rng, 0.25, 1.6), count)
    if count > 3 and rng.random() < 0.25:  # a jump from one pitch to another
        place = rng.integers(1, count - 2)
        knots[place + 1] = min(knots[place] + 0.02, knots[place + 2])
        moves[place + 1 :] += rng.normal(0, 0.3)
    moves += voice.glide * rng.uniform(0.5, 1.5) * knots ** log_uniform(rng, 0.4, 1.5)
    rough, doubled = rng.random(2) < (voice.rough, voice.rough * 0.5 * voice.stack)
    noisy = rng.random() < (0.25 if voice.stack else 0.08)
    peaks = int(rng.integers(1, 4))
    formants = np.column_stack(
        [
            rng.uniform(0.12, 0.9, peaks),
            rng.normal(0, 0.1, peaks),
            rng.uniform(0.04, 0.22, peaks),
            rng.uniform(6, 26, peaks) * (1 if voice.stack or noisy else 0.3),
        ]
    )
    buzzing, pulsed = rng.random(2) < (0.22, 0.16)
    return Note(
        frames=frames,
        knots=knots,
        pitch=voice.pitch + rng.normal(0, voice.range) + moves - moves.mean(),
        level_db=rng.normal(0, rng.uniform(2, 8), count) + rng.normal(0, 3),
        hiss_db=(rng.uniform(0, 25) if noisy else voice.hiss_db) + rng.normal(0, 7, count),
        slope_db=voice.slope_db + rng.normal(0, 3),
        overtones_db=rng.normal(0, rng.uniform(1, 6), _MOST_HARMONICS),
        formants=formants,
        vibrato=(log_uniform(rng, 0.01, 0.2) * buzzing, log_uniform(rng, 0.04, 1.3)),
        pulses=(log_uniform(rng, 1, 12) * pulsed, log_uniform(rng, 0.04, 0.35)),
        attack=log_uniform(rng, 0.02, 0.6),
        chaos=log_uniform(rng, 0.015, 0.14) * rng.uniform(0, 1.3, count) ** 2 * rough,
        subharmonics_db=rng.normal(-18, 10, count).clip(max=-3) if doubled else None,
        smooth=rng.random() < voice.smooth,
    )


def varied(note: Note, amount: float, rng: Generator) -> Note:
    """The note as it is sung another time. At an `amount` of 1 the changes are slight."""
    count = len(note.knots)
    knots = note.knots + np.pad(rng.normal(0, 0.02 * amount, count - 2), 1)
    formants = note.formants + rng.normal(0, amount, note.formants.shape) * (0.008, 0.01, 0, 1)
    return replace(
        note,
        frames=note.frames * float(np.exp(rng.normal(0, 0.04 * amount))),
        knots=np.sort(knots.clip(0, 1)),
        pitch=note.pitch + rng.normal(0, 0.007 * amount, count) + rng.normal(0, 0.005 * amount),
        level_db=note.level_db + rng.normal(0, 1.3 * amount, count),
        hiss_db=note.hiss_db + rng.normal(0, 1.5 * amount),
        slope_db=note.slope_db + rng.normal(0, 1 * amount),
        overtones_db=note.overtones_db + rng.normal(0, 1.3 * amount, _MOST_HARMONICS),
        formants=formants,
        vibrato=(note.vibrato[0], note.vibrato[1] * float(np.exp(rng.normal(0, 0.03 * amount)))),
        pulses=(note.pulses[0], note.pulses[1] * float(np.exp(rng.normal(0, 0.03 * amount)))),
        chaos=note.chaos * np.exp(rng.normal(0, 0.1 * amount, count)),
        subharmonics_db=None
        if note.subharmonics_db is None
        else (note.subharmonics_db + rng.normal(0, 2 * amount, count)).clip(max=0),
    )


def rendered(note: Note, scene: Scene, tempo: float, shift: float, rng: Generator) -> Array:
    """(bands, frames) of power. `tempo` stretches the note, and `shift` moves its log pitch."""
    frames = max(round(note.frames * tempo), 1)
    # Quick changes of pitch need several steps in a frame, or they would leave holes.
    fast = frames < 16 or note.vibrato[0] > 0 or note.chaos.any()
    steps = _STEPS_IN_A_FRAME * (2 if frames < 6 else 1) if fast else 1
    along = (np.arange(frames * steps) + 0.5) / (frames * steps)
    cycles = 2 * np.pi * along * note.frames + rng.uniform(0, 60)
    pitch = np.interp(along, *_contour(note)) + shift
    if note.chaos.any():
        pitch += np.interp(along, note.knots, note.chaos) * rng.standard_normal(len(along))
    pitch += note.vibrato[0] * np.sin(note.vibrato[1] * cycles)
    hertz = np.exp(pitch)
    audible = 2 ** (70 / max(note.slope_db, 10))
    count = int(np.clip(min(scene.hertz[-1] / hertz.min(), audible), 1, _MOST_HARMONICS))
    numbers = np.arange(1.0, count + 1)
    strengths = _power(note.overtones_db[:count] - note.slope_db * np.log2(numbers)) / steps
    strengths = np.repeat(strengths[:, None], len(along), axis=1)
    if note.subharmonics_db is not None:
        between = strengths * _power(np.interp(along, note.knots, note.subharmonics_db))
        numbers, strengths = np.hstack([numbers, numbers + 0.5]), np.vstack([strengths, between])
    places = np.interp(numbers[:, None] * hertz, scene.hertz, np.arange(FINE), FINE, FINE)
    cells = places.round().astype(np.intp) * frames + np.arange(len(along)) // steps
    lines = np.bincount(cells.ravel(), strengths.ravel(), (FINE + 1) * frames)
    tones = scene.spread @ lines.reshape(-1, frames)[:FINE].astype(np.float32)

    along, cycles = along[::steps] + (steps - 1) / (2 * len(along)), cycles[::steps]
    place, drift, width, gain = note.formants.T[:, :, None, None].astype(np.float32)
    distance = (_PLACES[:, None] - place - drift * (along - 0.5)).astype(np.float32) / width
    shape = _power((gain * np.exp(-0.5 * distance**2)).sum(axis=0))
    tones *= shape
    tones /= tones.max(axis=0) + 1e-3 * tones.max() + 1e-12
    hiss = shape**1.5 * scene.noise(frames, rng)
    share = 1 / (1 + _power(-np.interp(along, note.knots, note.hiss_db)))
    level = _power(np.interp(along, note.knots, note.level_db))
    level *= np.minimum(np.minimum(along / note.attack, (1 - along) / 0.2), 1) ** 1.5
    level *= np.exp(note.pulses[0] * (np.sin(note.pulses[1] * cycles) - 1))
    power: Array = (tones * (1 - share) + hiss * (share * 2 / hiss.max())) * level
    return power


def _contour(note: Note) -> tuple[Knots, Knots]:
    """The knots and their pitches. A smooth note has its corners cut twice, as by Chaikin."""
    points = np.column_stack([note.knots, note.pitch])
    for _ in range(2 * note.smooth):
        cut = np.stack([3 * points[:-1] + points[1:], points[:-1] + 3 * points[1:]], axis=1) / 4
        points = np.vstack([points[0], cut.reshape(-1, 2), points[-1]])
    return points[:, 0], points[:, 1]


def _power(decibels: NDArray[np.floating]) -> Array:
    power: Array = np.exp(decibels.astype(np.float32) * np.float32(np.log(10) / 10))
    return power
