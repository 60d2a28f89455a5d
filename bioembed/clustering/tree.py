"""Ward's tree of unit vectors, in bounded time and memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.centres import centres
from bioembed.clustering.labels import Labels
from bioembed.vectors.neighbours import most_alike

# Each row is averaged with up to so many neighbours, if it is among their own nearest so many.
AVERAGED = 8
REACH = 24
# All pairs of so many clips, and at the end of so many groups, are held in memory.
_MOST_IN_A_CELL = 2500
_MOST_LEAVES = 5000


@dataclass(frozen=True, eq=False)
class Tree:
    """A dendrogram, whose leaves stand in a line so that every group is a stretch of it.

    leaves: each row's place in that line.
    splits: the places at which the line is cut, from the root's on. The first is 0.
    heights: of each split but that one.
    """

    leaves: Labels
    splits: Labels
    heights: NDArray[np.float64]

    def cut(self, count: int) -> Labels:
        """Each row's group, of exactly so many."""
        return np.searchsorted(np.sort(self.splits[1:count]), self.leaves, side="right")


def tree_of(unit: Array) -> Tree:
    """A large set is cut into cells, and only what the cells have gathered is joined across."""
    if len(unit) <= _MOST_IN_A_CELL:
        return ward_tree(_averaged(unit))
    leaves, count = np.empty(len(unit), dtype=np.intp), 0
    for cell in _cells(unit, np.arange(len(unit))):
        groups = -(-len(cell) * min(_MOST_LEAVES, len(unit) // 2) // len(unit))
        leaves[cell] = count + tree_of(unit[cell]).cut(groups)
        count += groups
    tree = ward_tree(unit_rows(centres(unit, leaves)))
    return replace(tree, leaves=tree.leaves[leaves])


def ward_tree(unit: Array) -> Tree:
    count = len(unit)
    squared = 2 - 2 * squareform(unit @ unit.T, checks=False)
    joins = linkage(np.sqrt(squared.clip(0)), "ward")[::-1] if count > 1 else np.empty((0, 4))
    sizes = [1] * count + joins[::-1, 3].astype(np.intp).tolist()
    starts, splits = [0] * len(sizes), [0]
    for depth, (left, right) in enumerate(joins[:, :2].astype(np.intp).tolist(), start=1):
        starts[left], starts[right] = starts[-depth], starts[-depth] + sizes[left]
        splits.append(starts[right])
    return Tree(np.array(starts[:count]), np.array(splits), joins[:, 2])


def _averaged(unit: Array) -> Array:
    """A type draws no row that is farther than its own are, so that a rare one stays apart."""
    places, cosines = most_alike(unit, unit, min(REACH + 1, len(unit)))
    reach, places, cosines = cosines[:, -1], places[:, : AVERAGED + 1], cosines[:, : AVERAGED + 1]
    weights = cosines.clip(0) * (cosines >= reach[places])
    return unit_rows(np.einsum("ij,ijk->ik", weights, unit[places]))


def _cells(unit: Array, places: Labels) -> Iterator[Labels]:
    if len(places) <= _MOST_IN_A_CELL:
        yield places
        return
    from sklearn.cluster import KMeans

    count = min(len(places) // 1000, 16)
    cells = KMeans(count, n_init=1, max_iter=15, random_state=0).fit_predict(unit[places])
    if not cells.any():  # the rows are all but equal
        cells = np.arange(len(places)) % count
    for cell in np.unique(cells):
        yield from _cells(unit, places[cells == cell])
