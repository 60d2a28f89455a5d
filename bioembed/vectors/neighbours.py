"""Each row's nearest neighbours."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import Array, blocks
from bioembed.vectors.compiled import compiled_once

_MOST_ROWS_SEARCHED_EXACTLY = 25_000
# A wider search than is asked for finds more of the true neighbours.
_FEWEST_SEARCHED_FOR = 30


class Graph(NamedTuple):
    """For each row, its neighbours and their Euclidean distances: itself, then the nearest."""

    indices: NDArray[np.int32]
    distances: Array


def most_alike(unit: Array, others: Array, count: int) -> tuple[NDArray[np.intp], Array]:
    """For each row, the places of the `count` others with the highest cosines, and those."""
    places, cosines = [], []
    for block in blocks(len(unit), 4 * len(others)):
        alike = unit[block] @ others.T
        best = np.argpartition(alike, -count, axis=1)[:, -count:]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(alike, best, 1)), 1)
        places.append(best)
        cosines.append(np.take_along_axis(alike, best, 1))
    return np.concatenate(places), np.concatenate(cosines)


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
