"""One training batch: the songs to decode, and the views of them that the local encoder gets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from bioembed_drl.corpus import Corpus, Indices
from bioembed_drl.inputs import Array, tiled
from bioembed_drl.layers import Mask
from bioembed_drl.options import PIECE, DrlOptions


@dataclass(frozen=True)
class Disguise:
    """One change to a song and its partner alike, which makes a new song type of the pair.

    Without it the network learns the few types of the training birds by heart.
    """

    shift: float = 0.0
    band_scale: float = 1.0
    tempo: float = 1.0
    backwards: bool = False


def draw_disguise(options: DrlOptions, rng: Generator) -> Disguise:
    shift, band_scale, tempo = rng.uniform(-1, 1, 3)
    return Disguise(
        shift=shift * options.shift,
        band_scale=float(np.exp(band_scale * options.warp)),
        tempo=float(np.exp(tempo * options.warp)),
        backwards=bool(rng.random() < options.reverse),
    )


def excerpt(song: Array, frames: int, disguise: Disguise, rng: Generator) -> Array:
    """At most `frames` frames of the disguised song, from a random place."""
    available = int((len(song) - 1) / disguise.tempo) + 1
    frames = min(frames, available)
    times = (rng.integers(available - frames + 1) + np.arange(frames)) * disguise.tempo
    picture = _sampled(song, times[::-1] if disguise.backwards else times, axis=0)
    if disguise.shift == 0 and disguise.band_scale == 1:
        return picture
    middle = (song.shape[1] - 1) / 2
    bands = middle + (np.arange(song.shape[1]) - middle) * disguise.band_scale + disguise.shift
    return _sampled(picture, bands, axis=1)


def local_view(song: Array, options: DrlOptions, disguise: Disguise, rng: Generator) -> Array:
    """Exactly `local_frames` frames: the song is tiled, cropped, and its pieces shuffled."""
    needed = int(np.ceil((options.local_frames - 1) * disguise.tempo)) + 1
    long_enough = song if len(song) >= needed else tiled(song, needed)
    view = excerpt(long_enough, options.local_frames, disguise, rng)
    if not options.shuffle:
        return view
    return rng.permutation(view.reshape(-1, PIECE, view.shape[1])).reshape(view.shape)


def padded(songs: Sequence[Array], device: torch.device) -> tuple[Tensor, Mask]:
    lengths = np.array([len(song) for song in songs])
    batch = np.zeros((len(songs), lengths.max(), songs[0].shape[1]), dtype=np.float32)
    for row, song in zip(batch, songs, strict=True):
        row[: len(song)] = song
    mask = torch.from_numpy(np.arange(lengths.max()) < lengths[:, None])
    return torch.from_numpy(batch).to(device), None if mask.all() else mask.to(device)


def drl_batch(
    corpus: Corpus, indices: Indices, options: DrlOptions, rng: Generator, device: torch.device
) -> tuple[Tensor, Mask, Tensor]:
    """The songs, their mask and the local views.

    The first views are of each song's partner, whose local code decodes it. With a contrastive
    term, views of the songs themselves follow.
    """
    songs, partners, own = [], [], []
    nearest = corpus.neighbours(indices, options.neighbours) if options.neighbours else None
    for place, index in enumerate(indices):
        song, disguise = corpus.song(index), draw_disguise(options, rng)
        partner = song if nearest is None else corpus.song(rng.choice(nearest[place]))
        songs.append(excerpt(song, options.frames, disguise, rng))
        partners.append(local_view(partner, options, disguise, rng))
        if options.contrastive:
            own.append(local_view(song, options, disguise, rng))
    views = _cluttered(np.stack(partners + own), options, rng)
    return *padded(songs, device), torch.from_numpy(views).to(device)


def _cluttered(views: Array, options: DrlOptions, rng: Generator) -> Array:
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


def _sampled(array: Array, places: NDArray[np.floating[Any]], axis: int) -> Array:
    """Linear interpolation along an axis, whose two ends go on for ever."""
    below = np.floor(places).astype(np.intp)
    lower, upper = (array.take(index, axis, mode="clip") for index in (below, below + 1))
    upper -= lower
    upper *= (places - below).astype(np.float32).reshape((1, -1) if axis else (-1, 1))
    between: Array = np.add(upper, lower, out=upper)
    return between
