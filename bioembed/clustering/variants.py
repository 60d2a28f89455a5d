"""Use the other individuals to tell an individual's rare type from poor clips of a common one."""

import numpy as np

from bioembed._util.arrays import Array, blocks, unit_rows
from bioembed.clustering.centres import centres
from bioembed.clustering.labels import NOISE, Labels

_MOST_SHARE = 0.25
_LEAST_COSINE = 0.2
_RIVALS_ALLOWED = 0.15
_FEWEST_RIVALS = 5


def variants(unit: Array, clusters: Labels, owners: Labels) -> Labels:
    """Rows of a clip of a small cluster, and a clip of the large one that it belongs with.

    A true rare type is no more like its singer's other types than like anyone else's. Distant or
    overlapped songs still resemble their own type more than nearly all those of other individuals.
    """
    numbers, firsts, sizes = np.unique(clusters, return_index=True, return_counts=True)
    firsts, sizes = firsts[numbers != NOISE], sizes[numbers != NOISE]
    means, owner = unit_rows(centres(unit, clusters)), owners[firsts]
    pairs = [np.empty((0, 2), dtype=np.intp)]
    for block in blocks(len(means), 4 * len(means)):
        cosines, own = means[block] @ means.T, owner[block, None] == owner
        hosts = np.where(own & (sizes[block, None] <= _MOST_SHARE * sizes), cosines, -1)
        best, rivals = hosts.max(axis=1), (~own).sum(axis=1)
        nearer = (~own & (cosines > best[:, None])).sum(axis=1)
        joined = (best > _LEAST_COSINE) & (rivals >= _FEWEST_RIVALS)
        joined &= nearer <= _RIVALS_ALLOWED * rivals
        pairs.append(np.column_stack([firsts[block], firsts[hosts.argmax(axis=1)]])[joined])
    return np.vstack(pairs)
