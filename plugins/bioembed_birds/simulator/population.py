"""Who sings what: birds, their neighbourhoods and their repertoires."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import RandomState

BIRDS_PER_SITE = 6
# Weights of repertoires of 1 to 13 types. The median is 4.
_REPERTOIRE_WEIGHTS = np.array([7, 13, 19, 20, 14, 9, 6, 4, 3, 2, 1.5, 1, 0.5])
_CHANCE_OF_COPYING = 0.35


@dataclass(frozen=True)
class Note:
    """A whistle. `glide`, `arch` and `hook` bend its pitch and are in octaves."""

    pitch_hz: float
    duration_s: float
    gap_s: float
    level_db: float
    glide: float
    arch: float
    hook: float
    buzz_depth: float
    buzz_hz: float
    harmonic_db: float


@dataclass(frozen=True)
class SongType:
    name: str
    notes: tuple[Note, ...]
    songs: int
    copy_of: str | None = None


@dataclass(frozen=True)
class Bird:
    name: str
    site: int
    repertoire: tuple[SongType, ...]


def make_population(birds: int, seed: int) -> list[Bird]:
    population: list[Bird] = []
    for index in range(birds):
        rng = RandomState([seed, 1, index])
        name, site = f"sim{index:03d}", index // BIRDS_PER_SITE
        heard = [kind for bird in population if bird.site == site for kind in bird.repertoire]
        size = 1 + rng.choice(13, p=_REPERTOIRE_WEIGHTS / _REPERTOIRE_WEIGHTS.sum())
        repertoire = []
        for number in range(size):
            songs = int(np.clip(rng.lognormal(np.log(13), 0.45), 5, 40))
            if heard and rng.rand() < _CHANCE_OF_COPYING:
                model = heard.pop(rng.randint(len(heard)))
                notes, copy_of = _near_copy(model.notes, rng), model.name
            else:
                notes, copy_of = _invented_notes(rng), None
            repertoire.append(SongType(f"{name}_{number}", notes, songs, copy_of))
        population.append(Bird(name, site, tuple(repertoire)))
    return population


def with_songs(population: list[Bird], total: int) -> list[Bird]:
    """The same birds, recorded for longer or shorter. Each type keeps its share of the songs."""
    shares = np.cumsum([kind.songs for bird in population for kind in bird.repertoire])
    counts = iter(np.diff(shares * total // shares[-1], prepend=0).tolist())
    return [
        replace(bird, repertoire=tuple(replace(k, songs=next(counts)) for k in bird.repertoire))
        for bird in population
    ]


def _invented_notes(rng: RandomState) -> tuple[Note, ...]:
    """A high note and a low one, as in "tea-cher", and sometimes a third."""
    high = rng.uniform(4_200, 6_400)
    pitches = [high, high * rng.uniform(0.58, 0.86)]
    if rng.rand() < 0.35:
        pitches.insert(rng.randint(3), rng.uniform(3_000, 6_200))
    return tuple(_invented_note(pitch, rng) for pitch in pitches)


def _invented_note(pitch_hz: float, rng: RandomState) -> Note:
    def sometimes(chance: float, low: float, high: float) -> float:
        value = rng.uniform(low, high)
        return value if rng.rand() < chance else 0.0

    return Note(
        pitch_hz=pitch_hz,
        duration_s=rng.uniform(0.06, 0.2),
        gap_s=rng.uniform(0.025, 0.11),
        level_db=rng.uniform(-7, 0),
        glide=rng.normal(-0.03, 0.04) + sometimes(0.3, -0.55, 0.25),
        arch=sometimes(0.3, -0.1, 0.16),
        hook=sometimes(0.5, -0.35, 0.55),
        buzz_depth=sometimes(0.2, 0.03, 0.1),
        buzz_hz=rng.uniform(70, 160),
        harmonic_db=rng.uniform(-38, -18),
    )


def _near_copy(notes: tuple[Note, ...], rng: RandomState) -> tuple[Note, ...]:
    return tuple(
        replace(
            note,
            pitch_hz=note.pitch_hz * rng.lognormal(0, 0.04),
            duration_s=note.duration_s * rng.lognormal(0, 0.1),
            gap_s=note.gap_s * rng.lognormal(0, 0.15),
            glide=note.glide + rng.normal(0, 0.03),
            hook=note.hook * rng.lognormal(0, 0.2),
        )
        for note in notes
    )
