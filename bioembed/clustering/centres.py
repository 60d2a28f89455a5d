"""The centres of clusters of unit vectors, and how each clip stands to them."""

import numpy as np
from scipy.sparse import csr_array

from bioembed._util.arrays import Array, blocks
from bioembed.clustering.labels import NOISE, Labels


def by_size(clusters: Labels, fewest: int = 1) -> Labels:
    """Numbered anew, largest first. Those with too few clips become noise."""
    sizes = np.bincount(clusters + 1)[1:]
    numbers = np.argsort(np.argsort(-sizes, kind="stable"))
    renumbered: Labels = np.append(np.where(sizes >= fewest, numbers, NOISE), NOISE)[clusters]
    return renumbered


def centres(unit: Array, clusters: Labels) -> Array:
    """Row `c` is the mean of cluster `c`."""
    members = np.flatnonzero(clusters != NOISE)
    sizes = np.bincount(clusters[members])
    shares = (1 / sizes[clusters[members]]).astype(np.float32)
    weights = csr_array((shares, (clusters[members], members)), shape=(len(sizes), len(unit)))
    means: Array = weights @ unit
    return means


def squared_distance_to_centre(unit: Array, clusters: Labels) -> Array:
    """Noise is measured from the origin."""
    means = np.pad(centres(unit, clusters), ((0, 1), (0, 0)))
    gaps = (unit[block] - means[clusters[block]] for block in blocks(*unit.shape))
    return np.concatenate([np.einsum("ij,ij->i", gap, gap) for gap in gaps])


def typical_first(unit: Array, clusters: Labels) -> list[Labels]:
    """For each cluster, its clips in the order of their nearness to its centre."""
    order = np.lexsort((squared_distance_to_centre(unit, clusters), clusters))
    return np.split(order, np.cumsum(np.bincount(clusters + 1)))[1:-1]
