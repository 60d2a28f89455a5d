"""The training songs: their spectrograms on disk, their order, and their nearest neighbours."""

import tempfile
import weakref
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from bioembed.plugin import most_alike
from bioembed_drl.inputs import Array

Indices = NDArray[np.intp]

_BATCHES_SORTED_TOGETHER = 16
_SONGS_COMPARED_TOGETHER = 4096


class _DiskMatrix:
    """Rows of float32 in a temporary file. They are read, not mapped, so none stays in memory."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._width = 0

    def append(self, rows: Array) -> None:
        self._width = rows.shape[1]
        self._file.write(rows.astype(np.float32, copy=False).tobytes())

    def read(self, start: int, count: int) -> Array:
        rows = np.empty((count, self._width), dtype=np.float32)
        self._file.seek(int(start) * rows.strides[0])
        self._file.readinto(rows.data)
        return rows


class Corpus:
    """A corpus need not fit in memory."""

    def __init__(
        self,
        mels: Iterable[Array],
        song_of: Callable[[Array], Array],
        folder: Path,
        descriptor_of: Callable[[Array], Array] | None,
    ) -> None:
        lengths = []
        self._frames, self._descriptors = _DiskMatrix(folder), _DiskMatrix(folder)
        for mel in mels:
            self._frames.append(song_of(mel))
            if descriptor_of:
                self._descriptors.append(descriptor_of(mel)[None])
            lengths.append(mel.shape[1])
        self.lengths = np.array(lengths)
        self._starts = np.cumsum(self.lengths) - self.lengths
        self._epoch = lru_cache(maxsize=1)(self._shuffled_batches)

    def __len__(self) -> int:
        return len(self.lengths)

    def song(self, index: int) -> Array:
        return self._frames.read(self._starts[index], self.lengths[index])

    def neighbours(self, songs: Indices, count: int) -> Indices:
        """For each song, those most like it, nearest first. Without any, it gets itself."""
        count = min(count, len(self) - 1)
        if not count:
            return songs[:, None]
        own = np.vstack([self._descriptors.read(index, 1) for index in songs])
        found = []
        # numpy's idle threads would take the cores from torch's.
        with threadpool_limits(1, "blas"):
            for start in range(0, len(self), _SONGS_COMPARED_TOGETHER):
                block = self._descriptors.read(
                    start, min(_SONGS_COMPARED_TOGETHER, len(self) - start)
                )
                places, cosines = most_alike(own, block, min(count + 1, len(block)))
                found.append((start + places, cosines))
        places, cosines = (np.hstack(parts) for parts in zip(*found, strict=True))
        cosines[places == songs[:, None]] = -np.inf
        return np.take_along_axis(places, np.argsort(-cosines, kind="stable")[:, :count], axis=1)

    def batch(self, step: int, size: int, seed: int) -> Indices:
        """Songs of like length. They depend on the step alone, so a resumed run sees the same."""
        size = min(size, len(self))
        epoch, place = divmod(step, len(self) // size)
        return self._epoch(epoch, size, seed)[place]

    def _shuffled_batches(self, epoch: int, size: int, seed: int) -> list[Indices]:
        rng = np.random.default_rng([seed, 0, epoch])
        order = rng.permutation(len(self))[: len(self) // size * size]
        batches: list[Indices] = []
        for start in range(0, len(order), size * _BATCHES_SORTED_TOGETHER):
            pool = order[start : start + size * _BATCHES_SORTED_TOGETHER]
            batches += list(pool[np.argsort(self.lengths[pool], kind="stable")].reshape(-1, size))
        return [batches[index] for index in rng.permutation(len(batches))]
