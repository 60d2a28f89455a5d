"""A sample of clips that misses no cluster."""

import numpy as np

from bioembed.clustering.labels import Labels

_OF_EACH = 4


def spread_over(clusters: Labels, most: int, seed: int) -> Labels:
    """Places in rising order: all, or `most` at random, with a few from even a small cluster."""
    order = np.random.RandomState(seed).permutation(len(clusters))
    grouped = order[np.argsort(clusters[order], kind="stable")]
    ranks = np.empty(len(clusters), dtype=np.intp)
    ranks[grouped] = np.arange(len(grouped)) - np.searchsorted(clusters[grouped], clusters[grouped])
    return np.sort(order[np.argsort(ranks[order].clip(max=_OF_EACH), kind="stable")][:most])
