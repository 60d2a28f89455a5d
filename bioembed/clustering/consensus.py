"""What many sortings of the same clips agree on, and how well a cluster recurs in them.

`sortings` has a row for each sorting, and in it each clip's cluster from 0.
"""

import numpy as np
from scipy.sparse import csr_array, vstack

from bioembed._util.arrays import Array
from bioembed.clustering.centres import by_size
from bioembed.clustering.labels import NOISE, Labels


def consensus(sortings: Labels) -> Labels:
    """The clusters that recur best are kept, unless a better one already has most of their clips.

    Each clip then goes to the one with whose clips it was most often together.
    """
    candidates = vstack([_membership(each) for each in sortings], format="csr")
    recurrence = _recurrence(candidates, sortings)
    kept = np.full(sortings.shape[1], NOISE, dtype=np.intp)
    for number in np.argsort(-recurrence, kind="stable"):
        clips = candidates.indices[candidates.indptr[number] : candidates.indptr[number + 1]]
        free = clips[kept[clips] == NOISE]
        # A clip must stand alone more often than not to be left alone.
        if 2 * len(free) > len(clips) and (len(clips) > 1 or recurrence[number] > 0.5):
            kept[free] = number
    cores = _membership(by_size(kept))
    together = candidates.T @ (candidates @ cores.T).multiply(1 / cores.sum(axis=1))
    return np.asarray(np.unique(together.argmax(axis=1), return_inverse=True)[1]).ravel()


def stability(clusters: Labels, sortings: Labels) -> Array:
    """For each cluster, its mean overlap with the most like one in each sorting.

    The overlap is Jaccard's: the clips in both, over the clips in either.
    """
    return _recurrence(_membership(clusters), sortings)


def _recurrence(members: csr_array, sortings: Labels) -> Array:
    sizes, total = members.sum(axis=1), np.zeros(members.shape[0], dtype=np.float32)
    for sorting in sortings:
        shared = (members @ _membership(sorting).T).tocoo()
        either = sizes[shared.row] + np.bincount(sorting + 1)[shared.col + 1] - shared.data
        best = np.zeros_like(total)
        np.maximum.at(best, shared.row, shared.data / either)
        total += best
    total /= len(sortings)
    return total


def _membership(clusters: Labels) -> csr_array:
    """(clusters, clips), with a 1 where a clip is in a cluster."""
    clips = np.flatnonzero(clusters != NOISE)
    ones, shape = np.ones(len(clips), np.float32), (clusters.max() + 1, len(clusters))
    return csr_array((ones, (clusters[clips], clips)), shape=shape)
