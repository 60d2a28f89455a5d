"""Types of calls and songs, their near misses, and single renditions of them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from bioembed_drl.base.notes import Note, Voice, draw_note, log_uniform, rendered, varied
from bioembed_drl.base.scenes import BANDS, Scene
from bioembed_drl.inputs import Array

CALLS = 0.33  # the share of types that are calls, among clips that are long enough for a song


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


@dataclass(frozen=True, eq=False)
class Rendition:
    """A sound as it leaves the animal, and the factors that set it apart from its type's others."""

    power: Array
    tempo: float
    repeats: float


def draw_type(
    voice: Voice, frames: int, kind: float, sloppiness: float, rng: Generator
) -> SoundType:
    """A call, one repeated phrase, or several phrases, as `kind` rises from 0 to 1."""
    if kind < CALLS:
        length = frames * rng.uniform(0.4, 0.85)
        phrases = [_phrase(voice, length, int(rng.choice([1, 1, 1, 2, 2, 3])), rng, last_gap=0)]
    elif kind < 0.75:
        period = log_uniform(rng, 5, frames / 2.5)
        notes = int(rng.integers(1, 2 + int(min(period / 4, 4))))
        phrases = [replace(_phrase(voice, period, notes, rng), repeats=round(frames / period))]
    else:
        phrases = []
        for share in rng.dirichlet(np.full(rng.integers(2, 5), 4)):
            length = max(0.8 * frames * share, 4)
            repeats = int(rng.integers(1, 2 + int(length / 6))) if rng.random() < 0.6 else 1
            notes = int(rng.integers(1, 2 + int(min(length / repeats / 8, 2))))
            phrases.append(replace(_phrase(voice, length / repeats, notes, rng), repeats=repeats))
    return SoundType(tuple(phrases), sloppiness, rng.normal(3, 7) * (len(phrases) == 1))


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


def near_miss(type_: SoundType, voice: Voice, rng: Generator) -> SoundType:
    """Another type with the same rhythm: some notes are new, and the others are sung otherwise."""
    changed = rng.integers(sum(len(phrase.notes) for phrase in type_.phrases))
    phrases = []
    for phrase in type_.phrases:
        notes = []
        for note, gap in phrase.notes:
            new = changed == 0 or rng.random() < 0.35
            changed -= 1
            other = draw_note(voice, note.frames, rng) if new else varied(note, 2.5, rng)
            notes.append((other, gap))
        phrases.append(replace(phrase, notes=tuple(notes)))
    return replace(type_, phrases=tuple(phrases))


def sing(type_: SoundType, scene: Scene, frames: int, rng: Generator) -> Rendition:
    """At most `frames` frames, of which a longer song gives a random stretch."""
    amount = type_.sloppiness
    tempo = float(np.exp(rng.normal(0, 0.04 * amount)))
    shift = rng.normal(0, 0.013 * amount)
    share = rng.uniform(0.5, 1.15) if len(type_.phrases) == 1 else rng.uniform(0.75, 1.25)
    placed: list[tuple[int, Array]] = []
    cursor = 0.0
    for phrase in type_.phrases:
        sounds = [
            rendered(varied(n, amount, rng), scene, tempo, shift, rng) for n, _ in phrase.notes
        ]
        repeats = max(round(phrase.repeats * share), 2) if phrase.repeats > 1 else 1
        for _ in range(repeats):
            for sound, (note, gap) in zip(sounds, phrase.notes, strict=True):
                if len(placed) < 2 or rng.random() > 0.04:  # now and then a note is left out
                    placed.append((max(round(cursor), 0), sound))
                cursor += tempo * (note.frames + gap * (1 + rng.normal(0, 0.05 * amount)))
    length = max(start + sound.shape[1] for start, sound in placed)
    power = np.zeros((BANDS, length), dtype=np.float32)
    for (start, sound), level_db in zip(placed, rng.normal(0, 1.5, len(placed)), strict=True):
        gain = 10 ** ((level_db + type_.crescendo_db * start / length) / 10)
        power[:, start : start + sound.shape[1]] += np.float32(gain) * sound
    start = int(rng.integers(max(length - frames, 0) + 1))
    return Rendition(power[:, start : start + frames], tempo, share)
