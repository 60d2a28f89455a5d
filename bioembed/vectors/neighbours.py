"""Each row's nearest neighbours, by one exact search in bounded memory."""

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import Array, blocks

# For each row, the places of its neighbours, nearest first, and their cosines or distances.
Neighbours = tuple[NDArray[np.intp], Array]


def most_alike(unit: Array, others: Array, count: int) -> Neighbours:
    """For each row, the places of the `count` others with the highest cosines, and those."""
    places, cosines = [], []
    for block in blocks(len(unit), 4 * len(others)):
        alike = unit[block] @ others.T
        best = np.argpartition(alike, -count, axis=1)[:, -count:]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(alike, best, 1)), 1)
        places.append(best)
        cosines.append(np.take_along_axis(alike, best, 1))
    return np.concatenate(places), np.concatenate(cosines)


def nearest(rows: Array, others: Array, count: int) -> Neighbours:
    """The same by Euclidean distance, for rows of any length."""
    mean = others.mean(axis=0, dtype=np.float64).astype(np.float32)
    scale = np.float32(max(np.ptp(others, axis=0).max(), 1e-30))
    rows, others = (np.pad((each - mean) / scale, ((0, 0), (0, 1))) for each in (rows, others))
    # The nearest y to x has the highest x.y - y.y / 2, which one more column makes a product.
    rows[:, -1], others[:, -1] = 1, -np.einsum("ij,ij->i", others, others) / 2
    places = most_alike(rows, others, count)[0]
    distances = [np.linalg.norm(rows[:, :-1] - others[rank, :-1], axis=1) for rank in places.T]
    return places, np.column_stack(distances) * scale


def neighbour_graph(rows: Array, count: int) -> Neighbours:
    """`nearest` among the rows themselves, each before its copies, as UMAP wants it."""
    places, distances = nearest(rows, rows, count)
    own = np.arange(len(rows))[:, None]
    others = np.argsort(np.where(places == own, np.inf, distances), axis=1, kind="stable")[:, :-1]
    places = np.take_along_axis(places, others, 1)
    distances = np.take_along_axis(distances, others, 1)
    return np.hstack([own, places]), np.pad(distances, ((0, 0), (1, 0)))
