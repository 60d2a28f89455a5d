"""SIMULATED song types that differ in one thing only: the order of their notes, rhythm, or pitch.

They are made as sound, by none of the code that makes the sounds which `drl-base` is trained on.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import fftconvolve

from bioembed import Clip

Floats = NDArray[np.float64]
KINDS = ("rhythm", "order", "pitch")
RATE = 22_050
TYPES, SINGERS, SONGS = 6, 6, 4
# Singers lie up to this far above or below the species' pitch. Types of pitch lie this far apart.
SEMITONES = 2


@dataclass(frozen=True)
class Note:
    """`hertz` is the pitch at its start, middle and end."""

    hertz: Floats
    seconds: float
    harmonics: int


Song = list[tuple[Note, float]]  # each note with the silence after it


def song_types(differ_in: str, rng: Generator) -> list[Song]:
    """Of one species. It has four or five notes, which in one of two rhythms are all alike."""
    hertz, beat = 600 * 7 ** rng.random(), rng.uniform(0.07, 0.2)
    harmonics, count = int(rng.choice([1, 1, 4])), int(rng.integers(4, 6))
    notes = [
        Note(hertz * np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.12, 3)), beat, harmonics)
        for _ in range(count)
    ]
    if differ_in == "order":
        # All start alike, so that none is another begun elsewhere.
        orders = rng.permutation([*permutations(range(1, count))])[:TYPES]
        return [[(notes[place], 0.6 * beat) for place in (0, *order)] for order in orders]
    if differ_in == "pitch":
        steps = 2 ** (np.arange(TYPES) * SEMITONES / 12)
        return [[(replace(n, hertz=n.hertz * step), 0.6 * beat) for n in notes] for step in steps]
    if rng.random() < 0.5:
        notes = notes[:1] * count
    # Every type has the same gaps, and so the same length, but in other places.
    gaps = beat * np.geomspace(0.3, 2, count - 1)
    rhythms = rng.permutation([*permutations(gaps)])[:TYPES]
    return [list(zip(notes, (*rhythm, 0), strict=True)) for rhythm in rhythms]


def sung(song: Song, pitch: float, tempo: float, rng: Generator) -> Floats:
    parts = []
    for note, gap in song:
        along = np.linspace(0, 1, int(RATE * tempo * note.seconds * rng.normal(1, 0.03)))
        contour = np.polyval(np.polyfit([0, 0.5, 1], np.log(note.hertz), 2), along)
        hertz = pitch * rng.normal(1, 0.005) * np.exp(contour)
        phase = 2 * np.pi * np.cumsum(hertz) / RATE
        numbers = [n for n in range(1, note.harmonics + 1) if n * hertz.max() < RATE / 2]
        tone = sum(np.sin(number * phase) / number for number in numbers)
        parts.append(tone * np.abs(np.sin(np.pi * along)) ** 0.5 * rng.uniform(0.7, 1))
        parts.append(np.zeros(int(RATE * tempo * gap * rng.normal(1, 0.05))))
    return np.concatenate(parts)


def recorded(sound: Floats, seconds: float, rng: Generator) -> Floats:
    """Anywhere in a clip of that length, with an echo, and 5 to 25 dB above white noise."""
    decay = np.exp(-np.arange(RATE // 4) / (RATE * rng.uniform(0.01, 0.05)))
    response = rng.normal(size=len(decay)) * decay
    response *= rng.uniform(0.1, 0.6) / np.linalg.norm(response)
    response[0] = 1
    clip = rng.normal(0, sound.std() * 10 ** (-rng.uniform(5, 25) / 20), int(seconds * RATE))
    heard = fftconvolve(sound, response)[: len(clip)]
    start = rng.integers(len(clip) - len(heard) + 1)
    clip[start : start + len(heard)] += heard
    return clip * (0.5 / float(np.abs(clip).max()))


def dialects(folder: Path, differ_in: str, seed: int) -> Iterator[Clip]:
    """Each type has its own singers. Every third species sings its phrase two to four times."""
    repeated = seed % 3 == 2
    rng = np.random.default_rng([seed, KINDS.index(differ_in)])
    semitones = SEMITONES / 8 if differ_in == "pitch" else SEMITONES
    folder.mkdir(parents=True)
    for label, phrase in enumerate(song_types(differ_in, rng)):
        phrase[-1] = (phrase[-1][0], 3 * phrase[0][0].seconds)
        seconds = sum(note.seconds + gap for note, gap in phrase) * (4.6 if repeated else 1.3) + 0.4
        for singer in range(SINGERS):
            pitch, tempo = 2 ** (rng.uniform(-1, 1) * semitones / 12), rng.normal(1, 0.04)
            for take in range(SONGS):
                song = phrase * int(rng.integers(2, 5) if repeated else 1)
                path = folder / f"{label}-{singer}-{take}.wav"
                soundfile.write(path, recorded(sung(song, pitch, tempo, rng), seconds, rng), RATE)
                yield Clip(path=path, label=str(label), individual=f"{label}-{singer}")
