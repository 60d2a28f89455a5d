"""A tree of clusters, from which any coarser or finer clustering is read off at once."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet, fcluster

from bioembed.clustering.centres import by_size
from bioembed.clustering.labels import NOISE, Labels

# The height at which trees that have nothing to do with each other are tied together.
_NEVER = 1e12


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
