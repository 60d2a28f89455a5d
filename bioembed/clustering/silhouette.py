"""Choose a cut of the tree by its silhouette, which has no scale of its own."""

from typing import NamedTuple

import numpy as np

from bioembed._util.arrays import Array
from bioembed.clustering.labels import Labels
from bioembed.clustering.tree import tree_of

_CUTS_APART = 1.12
_MOST_SCORED = 3000


class Cut(NamedTuple):
    """`spread` is the mean cosine distance between a clip and the others of its cluster."""

    clusters: Labels
    silhouette: float
    spread: float


def best_cut(unit: Array, companions: float) -> Cut:
    """Of cuts from two clusters to half as many as there are rows.

    A clip with no more than so many `companions` in its cluster counts half or less.
    """
    tree = tree_of(unit)
    order = np.argsort(tree.leaves, kind="stable")
    # The sum of any cluster is then a difference of two running totals.
    totals = np.cumsum(np.pad(unit[order], ((1, 0), (0, 0))), axis=0, dtype=np.float64)
    starts = np.searchsorted(tree.leaves[order], tree.splits)
    scored = np.arange(0, len(unit), -(-len(unit) // _MOST_SCORED))
    some = unit[order[scored]]

    def score(count: int) -> tuple[float, float, int]:
        edges = np.append(np.sort(starts[:count]), len(unit))
        sizes, own = edges[1:] - edges[:-1], np.searchsorted(edges, scored, side="right") - 1
        means = ((totals[edges[1:]] - totals[edges[:-1]]) / sizes[:, None]).astype(np.float32)
        return *_silhouette(some @ means.T, own, sizes[own] - 1, companions), count

    most = max(min(len(unit) // 2, len(starts)), 2)
    counts = np.exp(np.arange(np.log(2), np.log(most + 0.5), np.log(_CUTS_APART))).round()
    silhouette, spread, count = max(map(score, set(counts.astype(np.intp).tolist())))
    return Cut(tree.cut(count), silhouette, spread)


def _silhouette(
    cosines: Array, own: Labels, others: Labels, companions: float
) -> tuple[float, float]:
    """`cosines` are each clip's means with each cluster, and `others` counts its companions."""
    at_home = np.arange(len(own)), own
    within = (1 - cosines[at_home]) * (others + 1) / np.maximum(others, 1)
    cosines[at_home] = -1
    between = 1 - cosines.max(axis=1)
    within = np.where(others, within, between)
    silhouettes = (between - within) / np.maximum(np.maximum(within, between), 1e-6)
    weights = others / np.maximum(others + companions, 1)
    return float(silhouettes @ weights) / len(own), float(within.sum()) / len(own)
