"""Types of calls and songs, and single renditions of them."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.random import Generator

from bioembed_drl.base.notes import Note, Voice, draw_note, log_uniform, rendered, varied
from bioembed_drl.base.planes import BANDS, Array
from bioembed_drl.base.scenes import Scene

Kind = Literal["call", "trill", "phrases", "melody"]


@dataclass(frozen=True)
class Phrase:
    """Notes, each with the frames of silence after it. A negative gap makes a second voice."""

    notes: tuple[tuple[Note, float], ...]
    repeats: int = 1

    @property
    def frames(self) -> float:
        return sum(note.frames + gap for note, gap in self.notes)


@dataclass(frozen=True)
class SoundType:
    """`sloppiness` scales how much renditions differ: 1 is a stereotyped song."""

    phrases: tuple[Phrase, ...]
    sloppiness: float
    crescendo_db: float


def draw_type(
    voice: Voice, frames: int, kind: Kind, sloppiness: float, rng: Generator
) -> SoundType:
    phrases = _PHRASES[kind](voice, frames, rng)
    return SoundType(tuple(phrases), sloppiness, rng.normal(3, 7) * (kind == "trill"))


def _call(voice: Voice, frames: int, rng: Generator) -> list[Phrase]:
    length = frames * (rng.uniform(0.35, 0.85) if rng.random() < 0.85 else rng.uniform(0.06, 0.35))
    if rng.random() < 0.12:  # two voices at once, each with its own contour
        upper = replace(voice, pitch=voice.pitch + rng.uniform(0.3, 1.5) * (0.4 + voice.stack))
        first, second = draw_note(voice, length, rng), rng.uniform(0.4, 1) * length
        overlap = rng.uniform(second, length)
        return [Phrase(((first, -overlap), (draw_note(upper, second, rng), 0)))]
    return [_phrase(voice, length, int(rng.choice([1, 1, 1, 2, 2, 3])), rng, last_gap=0)]


def _trill(voice: Voice, frames: int, rng: Generator) -> list[Phrase]:
    period = log_uniform(rng, max(4, frames / 24), frames / 2.5)
    notes = int(rng.integers(1, 2 + int(min(period / 4, 4))))
    return [replace(_phrase(voice, period, notes, rng), repeats=round(0.9 * frames / period))]


def _phrases(voice: Voice, frames: int, rng: Generator) -> list[Phrase]:
    phrases = []
    for share in rng.dirichlet(np.full(rng.integers(2, 5), 4)):
        length = max(0.75 * frames * share, 4)
        repeats = int(rng.integers(1, 2 + int(length / 6))) if rng.random() < 0.6 else 1
        notes = int(rng.integers(1, 2 + int(min(length / repeats / 8, 2))))
        phrases.append(replace(_phrase(voice, length / repeats, notes, rng), repeats=repeats))
    return phrases


def _melody(voice: Voice, frames: int, rng: Generator) -> list[Phrase]:
    """A few kinds of note, or only one, in an order and a rhythm. The whole may be repeated."""
    repeats = int(rng.integers(2, 2 + frames // 64 + 1)) if rng.random() < 0.35 else 1
    length = frames * rng.uniform(0.5, 0.85) / repeats
    count = int(rng.integers(3, 4 + int(min(length / 14, 6))))
    kinds = int(rng.choice([1, int(rng.integers(2, count + 1)), count]))
    sizes = np.exp(rng.normal(0, 0.35, kinds))
    sequence = rng.permutation(np.arange(count) % kinds)
    gaps = np.exp(rng.normal(0, rng.uniform(0.1, 0.7), count)) * log_uniform(rng, 0.2, 4)
    gaps[-1] *= rng.uniform(1, 3) * (repeats > 1)
    scale = length / (sizes[sequence].sum() + gaps.sum())
    pool = [draw_note(voice, size * scale, rng) for size in sizes]
    if rng.random() < 0.25:  # one shape at several pitches
        pool = [
            replace(pool[0], frames=each.frames, pitch=pool[0].pitch + rng.normal(0, 0.2))
            for each in pool
        ]
    notes = zip((pool[each] for each in sequence), (gaps * scale).tolist(), strict=True)
    return [Phrase(tuple(notes), repeats)]


_PHRASES = {"call": _call, "trill": _trill, "phrases": _phrases, "melody": _melody}


def _phrase(
    voice: Voice, frames: float, count: int, rng: Generator, last_gap: float = 1.0
) -> Phrase:
    lengths = rng.dirichlet(np.full(count, 3))
    gaps = rng.uniform(0, 1, count) ** 2 * rng.uniform(0, 1) / count
    gaps[-1] = last_gap * rng.uniform(0.1, 0.9)
    if count > 1 and rng.random() < 0.15:
        gaps[0] = -lengths[0] * rng.uniform(0.3, 1)
    scale = frames / max(lengths.sum() + gaps.sum(), lengths.max())
    notes = (draw_note(voice, length * scale, rng) for length in lengths)
    return Phrase(tuple(zip(notes, (gaps * scale).tolist(), strict=True)))


def sing(type_: SoundType, scene: Scene, frames: int, pitch: float, rng: Generator) -> Array:
    """(bands, at most `frames`) of power. `pitch` is the singer's, as a shift of its logarithm."""
    amount = type_.sloppiness
    tempo = float(np.exp(rng.normal(0, 0.04 * amount)))
    shift = pitch + rng.normal(0, 0.013 * amount)
    share = rng.uniform(0.5, 1.2) if len(type_.phrases) == 1 else rng.uniform(0.7, 1.3)
    placed: list[tuple[float, Array]] = []
    cursor = 0.0
    for phrase in type_.phrases:
        sounds = [
            rendered(varied(n, amount, rng), scene, tempo, shift, rng) for n, _ in phrase.notes
        ]
        least = 1 if len(phrase.notes) > 2 else 2
        repeats = max(round(phrase.repeats * share), least) if phrase.repeats > 1 else 1
        for _ in range(repeats):
            for sound, (note, gap) in zip(sounds, phrase.notes, strict=True):
                if len(placed) < 2 or rng.random() > 0.02:  # now and then a note is left out
                    placed.append((max(cursor, 0), sound))
                cursor += tempo * (note.frames + gap * (1 + rng.normal(0, 0.05 * amount)))
    length = max(int(start) + sound.shape[1] for start, sound in placed) + 1
    power = np.zeros((BANDS, length), dtype=np.float32)
    for (start, sound), level_db in zip(placed, rng.normal(0, 1.5, len(placed)), strict=True):
        gain = 10 ** ((level_db + type_.crescendo_db * start / length) / 10)
        # Shared between two frames, or rounding would hide the finer rhythms.
        for first, part in ((int(start), 1 - start % 1), (int(start) + 1, start % 1)):
            power[:, first : first + sound.shape[1]] += np.float32(gain * part) * sound
    start = int(rng.integers(max(length - frames, 0) + 1))
    return power[:, start : start + frames]
