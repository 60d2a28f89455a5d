"""Generated recordings in pairs, among which only what is sung tells one pair from the next."""

from collections.abc import Iterator

from numpy.random import Generator

from bioembed_drl.base.channel import Recording, record
from bioembed_drl.base.near_misses import Change, near_miss
from bioembed_drl.base.notes import Voice, draw_voice, log_uniform
from bioembed_drl.base.scenes import SCENES, scene
from bioembed_drl.base.songs import Kind, SoundType, draw_type, sing

TYPES_IN_A_FAMILY = 12
_SONGS: tuple[Kind, ...] = ("trill", "phrases", "melody")
_MOST_FRAMES: dict[Kind, tuple[int, ...]] = {
    "call": (32, 48, 64, 64, 96, 128),
    "trill": (64, 96, 96, 128, 192),
    "phrases": (64, 96, 128, 160, 256),
    "melody": (64, 80, 96, 128, 192, 288),
}
_CHANGES: dict[Kind, tuple[Change, ...]] = {
    "call": ("notes", "notes", "voice", "voice", "order", "rhythm"),
    "trill": ("notes", "notes", "notes", "voice", "order", "rhythm"),
    "phrases": ("notes", "notes", "voice", "order", "order", "rhythm"),
    "melody": ("notes", "order", "order", "rhythm", "rhythm"),
}
# A type and its near misses.
_TYPES_IN_A_LINEAGE: dict[Kind, int] = {"call": 2, "trill": 2, "phrases": 2, "melody": 3}
# The share of lineages in which every take is by another singer, with a pitch of its own.
_TRANSPOSED: dict[Kind, float] = {"call": 0.12, "trill": 0.05, "phrases": 0.15, "melody": 0.5}


def families(rng: Generator) -> list[list[Recording]]:
    """Two of calls and two of songs."""
    kinds: list[Kind] = ["call", "call", *(_SONGS[n] for n in rng.choice(3, 2, replace=False))]
    return [list(family(kind, int(rng.choice(_MOST_FRAMES[kind])), rng)) for kind in kinds]


def family(kind: Kind, frames: int, rng: Generator) -> Iterator[Recording]:
    """Two takes of the first type, two of the second, and so on.

    They have one voice, scene and kind of site, as the sounds of one species do.
    """
    place, call = scene(int(rng.integers(SCENES))), kind == "call"
    voice = draw_voice(place, call, rng)
    sloppiness = log_uniform(rng, 0.6, 4) if call else log_uniform(rng, 0.35, 2)
    in_the_field = rng.random() < (0.5 if call else 0.75)
    others = [
        sing(draw_type(each, frames, kind, 1, rng), place, frames, 0, rng)
        for each in (voice, draw_voice(place, False, rng))
    ]
    for _ in range(TYPES_IN_A_FAMILY // _TYPES_IN_A_LINEAGE[kind]):
        first = draw_type(voice, frames, kind, sloppiness, rng)
        spread = log_uniform(rng, 0.03, 0.14) * (rng.random() < _TRANSPOSED[kind])
        for type_ in _lineage(first, kind, voice, rng):
            for pitch in rng.normal(0, spread, 2):
                power = sing(type_, place, frames, pitch, rng)
                yield record(power, others, place, frames, in_the_field and rng.random() < 0.8, rng)


def _lineage(first: SoundType, kind: Kind, voice: Voice, rng: Generator) -> list[SoundType]:
    types = [first]
    while len(types) < _TYPES_IN_A_LINEAGE[kind]:
        change = _CHANGES[kind][rng.integers(len(_CHANGES[kind]))]
        if (other := near_miss(first, change, voice, rng)) and other not in types:
            types.append(other)
    return types
