"""Batches of generated recordings, in which type, timing, repeats and channel are all known."""

from collections.abc import Iterator

from numpy.random import Generator

from bioembed_drl.base.channel import Recording, record
from bioembed_drl.base.notes import draw_voice, log_uniform
from bioembed_drl.base.scenes import SCENES, scene
from bioembed_drl.base.songs import CALLS, Rendition, draw_type, near_miss, sing
from bioembed_drl.inputs import Array

# One batch has clips of like length, so that little of it is padding.
LENGTHS = (32, 48, 64, 64, 96, 96, 128, 160)
_FEWEST_FRAMES_OF_A_SONG = 60
_TYPES_IN_A_FAMILY = 6


def recordings(
    types: int, takes: int, frames: int, rng: Generator
) -> Iterator[tuple[Rendition, Recording]]:
    """`takes` recordings of the first type, then of the second, and so on.

    Types come in families with one voice, scene and kind of site, as those of one species do, and
    every second type is a near miss of the one before. So only the notes can tell them apart.
    """
    background: list[Array] = []
    for number in range(types):
        if number % _TYPES_IN_A_FAMILY == 0:
            place = scene(int(rng.integers(SCENES)))
            kind = rng.random() if frames >= _FEWEST_FRAMES_OF_A_SONG else 0
            call = kind < CALLS
            voice = draw_voice(place, call, rng)
            sloppiness = log_uniform(rng, 0.8, 4.5 if call else 2.2)
            in_the_field = rng.random() < (0.5 if call else 0.8)
            others = list(background)
        if number % 2 == 0:
            type_ = draw_type(voice, frames, kind, sloppiness, rng)
        else:
            type_ = near_miss(type_, voice, rng)
        for _ in range(takes):
            sung = sing(type_, place, frames, rng)
            field = in_the_field and rng.random() < 0.85
            yield sung, record(sung.power, others, place, frames, field, rng)
        background.append(sung.power)
