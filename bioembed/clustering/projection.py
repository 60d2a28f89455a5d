"""UMAP to a few dimensions."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from bioembed._util.array_cache import array_digest, cached_array
from bioembed._util.arrays import Array, distinct_rows
from bioembed.errors import InputError
from bioembed.vectors.neighbours import Neighbours, neighbour_graph

DIMENSIONS = 4
NEIGHBOURS = 15
FEWEST_CLIPS = 20


@dataclass(frozen=True)
class Projection:
    """One point for each distinct vector. Clip `i` is at `points[place[i]]`."""

    points: Array
    place: NDArray[np.intp]


def project(vectors: Array, seeds: Sequence[int], dimensions: int = DIMENSIONS) -> list[Projection]:
    """One projection for each seed."""
    distinct, place = distinct_rows(vectors)
    if len(distinct) < FEWEST_CLIPS:
        raise InputError(
            f"Clustering needs at least {FEWEST_CLIPS} different vectors, and these "
            f"{len(vectors)} clips gave {len(distinct)}. Add clips, or try another embedder."
        )
    graph = cache(partial(neighbour_graph, distinct, NEIGHBOURS))
    return [Projection(umap_points(distinct, graph, seed, dimensions), place) for seed in seeds]


def umap_points(
    distinct: Array, graph: Callable[[], Neighbours], seed: int, dimensions: int = DIMENSIONS
) -> Array:
    """`graph` is called only if the points are not cached."""

    def fit() -> Array:
        places, distances = graph()
        # UMAP warns of what is intended: no TensorFlow, no `transform`, one thread for a seed.
        with warnings.catch_warnings(action="ignore"):
            from umap import UMAP

            points: Array = UMAP(
                n_components=dimensions,
                n_neighbors=NEIGHBOURS,
                random_state=seed,
                # Our search is faster than UMAP's own, which is approximate at every size.
                precomputed_knn=(places.astype(np.int32), distances.copy()),
                force_approximation_algorithm=True,
            ).fit_transform(distinct)
        return points

    return cached_array(fit, "umap", array_digest(distinct), seed, dimensions)
