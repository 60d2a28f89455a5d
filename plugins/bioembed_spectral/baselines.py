"""Simple embedders that any other should beat."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from bioembed import Context
from bioembed.plugin import log_mel, side_by_side

Array = NDArray[np.float32]


class ClipByClip:
    """An embedder at the species' rate that looks at one clip at a time."""

    def __init__(self, context: Context) -> None:
        self.species = context.species
        self.options = context.options
        self.sample_rate = context.species.sample_rate

    def embed(self, waveforms: Sequence[Array]) -> Array:
        return np.stack(list(side_by_side(self.describe, waveforms, None)))

    def describe(self, waveform: Array) -> Array:
        raise NotImplementedError


class Random(ClipByClip):
    def describe(self, waveform: Array) -> Array:
        # Seeding by content keeps a clip's vector independent of its batch and its position.
        content = hashlib.sha256(f"{self.options.seed}:".encode() + waveform.tobytes()).digest()
        rng = np.random.RandomState(np.frombuffer(content, dtype="<u4"))
        return rng.standard_normal(int(self.options.dimensions)).astype(np.float32)


class MelStats(ClipByClip):
    def describe(self, waveform: Array) -> Array:
        mel = log_mel(waveform, self.species)
        return np.concatenate([mel.mean(axis=1), mel.std(axis=1)])


class ResizedSpectrogram(ClipByClip):
    def describe(self, waveform: Array) -> Array:
        mel = log_mel(waveform, self.species)
        picture = resized(mel, self.options.bands, self.options.frames)
        centred: Array = (picture - picture.mean()).ravel()
        return centred


def resized(picture: Array, rows: int, columns: int) -> Array:
    result: Array = _resizer(len(picture), rows) @ picture @ _resizer(picture.shape[1], columns).T
    return result


@lru_cache(maxsize=64)
def _resizer(size: int, wanted: int) -> Array:
    """(wanted, size) triangular weights: they interpolate when enlarging, else average."""
    step = size / wanted
    centres = (np.arange(wanted) + 0.5) * step - 0.5
    weights = np.maximum(1 - np.abs(np.arange(size) - centres[:, None]) / max(step, 1), 0)
    normalised: Array = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return normalised
