"""UMAP to a few dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from bioembed.errors import InputError
from bioembed.evaluation.compiled import compiled_once
from bioembed.evaluation.memo import array_digest, remembered

Array = NDArray[np.float32]

DIMENSIONS = 4
NEIGHBOURS = 15
FEWEST_CLIPS = 20
_PAIRS_AT_ONCE = 20_000_000


@dataclass(frozen=True)
class Projection:
    """One point for each distinct vector. Clip `i` is at `points[place[i]]`."""

    points: Array
    place: NDArray[np.intp]


def unit_rows(vectors: Array) -> Array:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    unit: Array = vectors / np.maximum(lengths, 1e-30).astype(np.float32)[:, None]
    return unit


def project(vectors: Array, seeds: Sequence[int]) -> list[Projection]:
    """One projection for each seed.

    Vectors are sorted and their copies dropped first: UMAP and HDBSCAN depend on the order of
    rows, and both mistake exact duplicates for a cluster.
    """
    rows = np.ascontiguousarray(vectors + np.float32(0))  # -0.0 becomes 0.0
    as_bytes = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, first, place = np.unique(as_bytes, return_index=True, return_inverse=True)
    distinct = rows[first]
    if len(distinct) < FEWEST_CLIPS:
        raise InputError(
            f"Clustering needs at least {FEWEST_CLIPS} different vectors, and these "
            f"{len(vectors)} clips gave {len(distinct)}. Add clips, or try another embedder."
        )
    graph = cache(lambda: nearest_neighbours(distinct, NEIGHBOURS))

    def fit(seed: int) -> Array:
        return _umap(distinct, *graph(), seed)

    key = array_digest(distinct)
    return [Projection(remembered(partial(fit, seed), "umap", key, seed), place) for seed in seeds]


def nearest_neighbours(vectors: Array, count: int) -> tuple[NDArray[np.int32], Array]:
    """Exact Euclidean neighbours and their distances, nearest first, starting with each itself.

    Up to 100,000 clips this beats UMAP's approximate search, which first has to be compiled.
    """
    centred = vectors - vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    scale = max(float(np.abs(centred).max()), 1e-30)
    centred /= np.float32(scale)
    squares = np.einsum("ij,ij->i", centred, centred)
    indices, distances = [], []
    step = max(_PAIRS_AT_ONCE // len(centred), 1)
    for start in range(0, len(centred), step):
        block = slice(start, start + step)
        squared = np.maximum(squares[block, None] + squares - 2 * centred[block] @ centred.T, 0)
        np.fill_diagonal(squared[:, block], -1)
        nearest = np.argpartition(squared, count - 1, axis=1)[:, :count]
        near = np.take_along_axis(squared, nearest, axis=1)
        order = np.argsort(near, axis=1, kind="stable")
        indices.append(np.take_along_axis(nearest, order, axis=1))
        distances.append(np.sqrt(np.take_along_axis(near, order, axis=1).clip(0)) * scale)
    return np.vstack(indices).astype(np.int32), np.vstack(distances).astype(np.float32)


def _umap(vectors: Array, indices: NDArray[np.int32], distances: Array, seed: int) -> Array:
    with compiled_once():
        from umap import UMAP

        points: Array = UMAP(
            n_components=DIMENSIONS,
            n_neighbors=NEIGHBOURS,
            random_state=seed,
            precomputed_knn=(indices.copy(), distances.copy()),
            force_approximation_algorithm=True,
        ).fit_transform(vectors)
    return points
