"""Each row's nearest neighbours."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import Array
from bioembed.clustering.compiled import compiled_once

_MOST_ROWS_SEARCHED_EXACTLY = 25_000
# A wider search than is asked for finds more of the true neighbours.
_FEWEST_SEARCHED_FOR = 30


class Graph(NamedTuple):
    """For each row, its neighbours and their Euclidean distances: itself, then the nearest."""

    indices: NDArray[np.int32]
    distances: Array


def nearest_neighbours(vectors: Array, count: int) -> Graph:
    """Exact up to 25,000 rows. Beyond, nearly exact, by nearest-neighbour descent."""
    centred = vectors - vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    scale = max(float(centred.max()), -float(centred.min()), 1e-30)
    centred /= np.float32(scale)
    search = _exactly if len(centred) <= _MOST_ROWS_SEARCHED_EXACTLY else _by_descent
    indices, distances = _itself_first(search(centred, count))
    return Graph(indices.astype(np.int32), (distances * scale).astype(np.float32))


def principal_components(centred: Array, count: int) -> Array:
    """Each row's first `count` components. The axes come from at most 4,000 rows."""
    if centred.shape[1] <= count:
        return centred
    from sklearn.utils.extmath import randomized_svd

    *_, axes = randomized_svd(centred[:: -(-len(centred) // 4000)], count, random_state=0)
    components: Array = centred @ axes.T
    return components


def _exactly(rows: Array, count: int) -> Graph:
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(rows)
    distances, indices = search.kneighbors(rows)
    return Graph(indices, distances)


def _by_descent(rows: Array, count: int) -> Graph:
    with compiled_once():
        from pynndescent import NNDescent

        # One thread, because the result depends on their number.
        search = NNDescent(
            rows, n_neighbors=max(count, _FEWEST_SEARCHED_FOR), random_state=0, n_jobs=1
        )
    indices, distances = search.neighbor_graph
    return Graph(indices[:, :count], distances[:, :count])


def _itself_first(graph: Graph) -> Graph:
    """Neither search promises that: a row's copies are as near to it as it is itself."""
    own = np.arange(len(graph.indices))[:, None]
    others = np.argsort(graph.indices == own, axis=1, kind="stable")[:, :-1]
    indices, distances = (np.take_along_axis(part, others, axis=1) for part in graph)
    return Graph(np.hstack([own, indices]), np.pad(distances, ((0, 0), (1, 0))))
