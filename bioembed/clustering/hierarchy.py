"""A tree of clusters, from which any coarser or finer clustering is read off at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet, fcluster

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.centres import by_size, centres
from bioembed.clustering.labels import NOISE, Labels, members_of
from bioembed.clustering.tree import Tree, tree_of, ward_tree

# The height at which trees that have nothing to do with each other are tied together.
_NEVER = 1e12
_MOST_PIECES = 32


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """leaves: each clip's finest group, from 0, or -1 for a clip that is noise in every cut.
    linkage: how those groups join, as scipy writes it. The clusterer's own choice is at height 1.
    """

    leaves: Labels
    linkage: NDArray[np.float64]

    def cut(self, merge: float = 1.0) -> Labels:
        """Clusters from 0, largest first: fewer above 1, and more below. A lone clip is noise."""
        height = min(merge, _NEVER / 2)
        joined = fcluster(self.linkage, height, "distance") - 1 if len(self.linkage) else [0]
        return by_size(np.append(joined, NOISE).astype(np.intp)[self.leaves], fewest=2)

    def without(self, clips: NDArray[np.bool_]) -> "Hierarchy":
        """The same tree, in which these clips are noise."""
        return replace(self, leaves=np.where(clips, NOISE, self.leaves))


def hierarchy_around(unit: Array, clusters: Labels, parts: Sequence[Labels]) -> Hierarchy:
    """The tree whose cut at 1 is `clusters`. Clips of different `parts` are never joined.

    Heights go by rank, so that any animal gets about half as many clusters at 4 and twice as many
    at 1/4: the nearest clusters are joined first, and the widest are divided first.
    """
    leaves, count, forest = np.full(len(unit), NOISE, dtype=np.intp), 0, [np.empty((0, 3))]
    for part in parts:
        own = np.unique(clusters[part], return_inverse=True)[1]
        firsts, within = [], []
        for members in (part[places] for places in members_of(own)):
            tree, pieces = tree_of(unit[members]), int(np.clip(len(members) // 2, 1, _MOST_PIECES))
            leaves[members] = count + tree.cut(pieces)
            within.append(_joins(tree, count + np.arange(pieces)))
            firsts.append(count)
            count += pieces
        tree, divided = ward_tree(unit_rows(centres(unit[part], own))), np.vstack(within)
        between = _joins(tree, np.array(firsts)[np.argsort(tree.leaves)])
        joins = np.vstack([between, divided[np.argsort(-divided[:, 2], kind="stable")]])
        joins[:, 2] = (len(firsts) / (np.arange(len(joins)) + 1.5)) ** 2
        forest.append(joins)
    return hierarchy_of(leaves, np.vstack(forest), count)


def _joins(tree: Tree, groups: Labels) -> NDArray[np.float64]:
    """From the root down, for a cut whose groups have these numbers."""
    splits = tree.splits[1 : len(groups)]
    right = np.searchsorted(np.sort(splits), splits) + 1
    return np.column_stack([groups[right - 1], groups[right], tree.heights[: len(splits)]])


def hierarchy_of(leaves: Labels, joins: NDArray[np.float64], count: int) -> Hierarchy:
    """`joins` has rows of two of the `count` groups, and the height at which they are together."""
    ordered = joins[np.argsort(joins[:, 2], kind="stable")].tolist()
    together, nodes = DisjointSet(range(count)), list(range(count))
    rows: list[tuple[float, ...]] = []
    for one, other, height in [*ordered, *((0, group, _NEVER) for group in range(1, count))]:
        first, second = together[int(one)], together[int(other)]
        if together.merge(first, second):
            rows.append((nodes[first], nodes[second], height, together.subset_size(first)))
            nodes[together[first]] = count + len(rows) - 1
    return Hierarchy(leaves, np.array(rows, dtype=np.float64).reshape(-1, 4))
