"""What the networks see of a log-mel spectrogram."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from bioembed_drl.layers import Mask
from bioembed_spectral.lagcov import without_background

Array = NDArray[np.float32]

_SPREAD = 2.0


def network_input(mel: Array, kind: str) -> Array:
    """(frames, bands), from a (bands, frames) spectrogram."""
    if kind == "published":
        return np.ascontiguousarray(mel.T)
    if kind == "denoised":
        raised = mel - np.median(mel, axis=1, keepdims=True) - 0.5
    else:
        raised = without_background(mel)
    song = np.maximum(raised, 0).T
    return np.ascontiguousarray(song * (_SPREAD / max(float(song.std()), 1e-3)), dtype=np.float32)


def tiled(song: Array, frames: int) -> Array:
    """The song, repeated whole until it has at least `frames` frames."""
    return np.tile(song, (-(-frames // len(song)), 1))


def padded(songs: Sequence[Array], device: torch.device, frames: int = 0) -> tuple[Tensor, Mask]:
    """A batch of at least `frames` frames, with zeros after each song, and its mask."""
    lengths = np.array([len(song) for song in songs])
    batch = np.zeros((len(songs), max(frames, *lengths), *songs[0].shape[1:]), dtype=np.float32)
    for row, song in zip(batch, songs, strict=True):
        row[: len(song)] = song
    mask = torch.from_numpy(np.arange(batch.shape[1]) < lengths[:, None])
    return torch.from_numpy(batch).to(device), None if mask.all() else mask.to(device)
