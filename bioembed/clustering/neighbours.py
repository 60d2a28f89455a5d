"""Each row's nearest neighbours."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import Array, blocks

_MOST_ROWS_SEARCHED_EXACTLY = 25_000
_SKETCH_DIMENSIONS = 160
_SHORTLIST = 48
_COLUMNS_IN_A_GROUP = 32


class Graph(NamedTuple):
    """For each row, its neighbours and their Euclidean distances: itself, then the nearest."""

    indices: NDArray[np.int32]
    distances: Array


def nearest_neighbours(vectors: Array, count: int) -> Graph:
    """Exact up to 25,000 rows. Beyond, the best of a shortlist that principal components give."""
    centred = vectors - vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    scale = max(float(centred.max()), -float(centred.min()), 1e-30)
    centred /= np.float32(scale)
    if len(centred) > _MOST_ROWS_SEARCHED_EXACTLY:
        indices, squared = _from_shortlist(centred, count)
    else:
        indices, squared = _exactly(centred, count)
    return Graph(indices.astype(np.int32), (np.sqrt(squared.clip(0)) * scale).astype(np.float32))


def principal_components(centred: Array, count: int) -> Array:
    """Each row's first `count` components. The axes come from at most 4,000 rows."""
    if centred.shape[1] <= count:
        return centred
    from sklearn.utils.extmath import randomized_svd

    *_, axes = randomized_svd(centred[:: -(-len(centred) // 4000)], count, random_state=0)
    components: Array = centred @ axes.T
    return components


def _exactly(rows: Array, count: int) -> tuple[NDArray[np.intp], Array]:
    squares = np.einsum("ij,ij->i", rows, rows)
    found = []
    for block in blocks(len(rows), len(rows)):
        squared = np.maximum(squares[block, None] + squares - 2 * rows[block] @ rows.T, 0)
        np.fill_diagonal(squared[:, block], -1)
        found.append(_smallest(squared, count))
    return np.vstack([each[0] for each in found]), np.vstack([each[1] for each in found])


def _from_shortlist(rows: Array, count: int) -> tuple[NDArray[np.intp], Array]:
    sketch = principal_components(rows, _SKETCH_DIMENSIONS)
    groups = -(-len(rows) // _COLUMNS_IN_A_GROUP)
    # Against these, one product gives squared distances but for a constant. Padding is far away.
    columns = np.zeros((groups * _COLUMNS_IN_A_GROUP, sketch.shape[1] + 1), dtype=np.float32)
    columns[:, -1] = 1e30
    columns[: len(rows)] = np.column_stack([-2 * sketch, np.square(sketch).sum(axis=1)])
    members = np.arange(_COLUMNS_IN_A_GROUP)[:, None] * groups
    found = []
    for block in blocks(len(rows), max(len(rows), _SHORTLIST * rows.shape[1])):
        rough = np.pad(sketch[block], ((0, 0), (0, 1)), constant_values=1) @ columns.T
        np.fill_diagonal(rough[:, block], -np.inf)
        # The nearest rows lie in the groups with the smallest minima, which are quick to find.
        minima = rough.reshape(len(rough), -1, groups).min(axis=1)
        nearby = (_smallest(minima, _SHORTLIST)[0][:, None] + members).reshape(len(rough), -1)
        best, _ = _smallest(np.take_along_axis(rough, nearby, axis=1), _SHORTLIST)
        shortlist = np.take_along_axis(nearby, best, axis=1)
        gaps = rows[shortlist]
        gaps -= rows[block, None]
        squared = np.einsum("ijk,ijk->ij", gaps, gaps)
        squared[:, 0] = -1
        best, squared = _smallest(squared, count)
        found.append((np.take_along_axis(shortlist, best, axis=1), squared))
    return np.vstack([each[0] for each in found]), np.vstack([each[1] for each in found])


def _smallest(values: Array, count: int) -> tuple[NDArray[np.intp], Array]:
    """The columns and values of each row's `count` smallest, in rising order."""
    columns = np.argpartition(values, count - 1, axis=1)[:, :count]
    kept = np.take_along_axis(values, columns, axis=1)
    order = np.argsort(kept, axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1), np.take_along_axis(kept, order, axis=1)
