"""Training batches: pairs of songs, and the augmented views of them that the encoders get."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from bioembed_drl.base.channel import Recording, record
from bioembed_drl.base.scenes import SCENES, scene
from bioembed_drl.corpus import Corpus, Indices
from bioembed_drl.inputs import Array, padded, tiled
from bioembed_drl.layers import Mask
from bioembed_drl.options import PIECE, DrlOptions

_ADAPTING_FRAMES = 128
_ADAPTING_SHIFT = 4.0
_ADAPTING_WARP = 0.12


@dataclass(frozen=True)
class Augmentation:
    """One change to a song and its partner alike, which makes a new song type of the pair.

    Without it the network learns the few types of the training birds by heart.
    """

    shift: float = 0.0
    band_scale: float = 1.0
    tempo: float = 1.0
    backwards: bool = False


def draw_augmentation(options: DrlOptions, rng: Generator) -> Augmentation:
    shift, band_scale, tempo = rng.uniform(-1, 1, 3)
    return Augmentation(
        shift=shift * options.shift,
        band_scale=float(np.exp(band_scale * options.warp)),
        tempo=float(np.exp(tempo * options.warp)),
        backwards=bool(rng.random() < options.reverse),
    )


def random_crop(song: Array, frames: int, augmentation: Augmentation, rng: Generator) -> Array:
    """At most `frames` frames of the augmented song, from a random place."""
    available = int((len(song) - 1) / augmentation.tempo) + 1
    frames = min(frames, available)
    times = (rng.integers(available - frames + 1) + np.arange(frames)) * augmentation.tempo
    picture = _interpolated(song, times[::-1] if augmentation.backwards else times, axis=0)
    if augmentation.shift == 0 and augmentation.band_scale == 1:
        return picture
    middle = (song.shape[1] - 1) / 2
    bands = (
        middle + (np.arange(song.shape[1]) - middle) * augmentation.band_scale + augmentation.shift
    )
    return _interpolated(picture, bands, axis=1)


def local_view(
    song: Array, options: DrlOptions, augmentation: Augmentation, rng: Generator
) -> Array:
    """Exactly `local_frames` frames: the song is tiled, cropped, and its pieces shuffled."""
    needed = int(np.ceil((options.local_frames - 1) * augmentation.tempo)) + 1
    long_enough = song if len(song) >= needed else tiled(song, needed)
    view = random_crop(long_enough, options.local_frames, augmentation, rng)
    if not options.shuffle:
        return view
    return rng.permutation(view.reshape(-1, PIECE, view.shape[1])).reshape(view.shape)


def drl_batch(
    corpus: Corpus, indices: Indices, options: DrlOptions, rng: Generator, device: torch.device
) -> tuple[Tensor, Mask, Tensor]:
    """The songs, their mask and the local views.

    The first views are of each song's partner, whose local code decodes it. With a contrastive
    term, views of the songs themselves follow.
    """
    songs, partners, own = [], [], []
    for index, nearest in zip(indices, corpus.neighbours(indices, options.neighbours), strict=True):
        augmentation = draw_augmentation(options, rng)
        song, partner = corpus.song(index), corpus.song(rng.choice(nearest))
        songs.append(random_crop(song, options.frames, augmentation, rng))
        partners.append(local_view(partner, options, augmentation, rng))
        if options.contrastive:
            own.append(local_view(song, options, augmentation, rng))
    views = _with_interference(np.stack(partners + own), options, rng)
    return *padded(songs, device), torch.from_numpy(views).to(device)


def rerecorded_pairs(
    corpus: Corpus, indices: Indices, neighbours: int, rng: Generator
) -> list[Recording]:
    """What `drl-base` adapts on: the songs and then their partners, each through its own channel.

    A song and one of its nearest neighbours stand in for two renditions of a type.
    """
    sounds = []
    for index, nearest in zip(indices, corpus.neighbours(indices, neighbours), strict=True):
        shift, warp = rng.uniform(-1, 1, 2)
        augmentation = Augmentation(
            _ADAPTING_SHIFT * shift, tempo=float(np.exp(_ADAPTING_WARP * warp))
        )
        for each in (index, rng.choice(nearest)):
            power = np.exp(
                2 * random_crop(corpus.song(each), _ADAPTING_FRAMES, augmentation, rng).T
            )
            analysis = scene(int(rng.integers(SCENES // 8)))
            sounds.append(record(power, (), analysis, power.shape[1], rng.random() < 0.3, rng))
    return sounds[::2] + sounds[1::2]


def _with_interference(views: Array, options: DrlOptions, rng: Generator) -> Array:
    """Other songs and noise, which the local code must learn to ignore."""
    if options.mix:
        share = rng.random((len(views), 1, 1), dtype=np.float32) * options.mix
        others = views[rng.permutation(len(views))]
        others -= others.mean(axis=(1, 2), keepdims=True)
        others *= share
        views += others
    if options.noise:
        # Uniform noise is several times cheaper to draw than Gaussian.
        noise = rng.integers(-127, 128, views.shape, dtype=np.int8)
        views += noise * np.float32(options.noise * 3**0.5 / 127)
    return views


def _interpolated(array: Array, places: NDArray[np.floating[Any]], axis: int) -> Array:
    """Linear interpolation along an axis, whose two ends go on for ever."""
    below = np.floor(places).astype(np.intp)
    lower, upper = (array.take(index, axis, mode="clip") for index in (below, below + 1))
    upper -= lower
    upper *= (places - below).astype(np.float32).reshape((1, -1) if axis else (-1, 1))
    between: Array = np.add(upper, lower, out=upper)
    return between
