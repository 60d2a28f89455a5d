"""A tree of clusters, from which any coarser or finer clustering is read off at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster

from bioembed.clustering.centres import by_size
from bioembed.clustering.labels import NOISE, Labels


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """leaves: each clip's finest group, from 0, or -1 for a clip that is noise in every cut.
    linkage: how those groups join, as scipy writes it. The clusterer's own choice is at height 1.
    """

    leaves: Labels
    linkage: NDArray[np.float64]

    def cut(self, merge: float = 1.0) -> Labels:
        """Clusters from 0, largest first: fewer above 1, and more below."""
        joined = fcluster(self.linkage, merge, "distance") - 1 if len(self.linkage) else [0]
        return by_size(np.append(joined, NOISE).astype(np.intp)[self.leaves])
