"""Use the other individuals to tell an individual's types from variants of one.

One animal's clips cannot show how far apart its species' types are, and a population can.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bioembed._util.arrays import Array, blocks, unit_rows
from bioembed.clustering.centres import centres
from bioembed.clustering.labels import NOISE, Labels

# Two clusters of one individual are a type if their centres have this cosine, seen from the middle
# of the population. A much smaller cluster holds distant or overlapped songs, and needs less.
LEAST_COSINE = 0.5
LEAST_COSINE_OF_SMALL = 0.15
_SMALL = 0.25
# A true type is no more like its singer's other types than like anyone else's.
RIVALS_ALLOWED = 0.15


def with_variants_joined(unit: Array, clusters: Labels, owners: Labels) -> Labels:
    """`unit` is centred on the whole population, and no cluster has clips of two owners."""
    # A round joins each cluster to its nearest alone, which can leave a type in several groups.
    while (joined := _joined_to_nearest(unit, clusters, owners)).max() < clusters.max():
        clusters = joined
    return joined


def _joined_to_nearest(unit: Array, clusters: Labels, owners: Labels) -> Labels:
    numbers, firsts, sizes = np.unique(clusters, return_index=True, return_counts=True)
    firsts, sizes = firsts[numbers != NOISE], sizes[numbers != NOISE]
    means, owner = unit_rows(centres(unit, clusters)), owners[firsts]
    places = np.arange(len(means))
    # Among few individuals, all the types of one are alike merely by being its own.
    hosts, trust = places.copy(), (1 - 1 / len(np.unique(owner))) ** 2
    for block in blocks(len(means), 4 * len(means)):
        cosines, own = means[block] @ means.T, owner[block, None] == owner
        least = np.where(sizes[block, None] <= _SMALL * sizes, LEAST_COSINE_OF_SMALL, LEAST_COSINE)
        may_host = own & (sizes[block, None] <= sizes) & (places[block, None] != places)
        alike = np.where(may_host & (1 - cosines < trust * (1 - least)), cosines, -np.inf)
        nearer = (~own & (cosines > alike.max(axis=1, keepdims=True))).sum(axis=1)
        joined = nearer <= RIVALS_ALLOWED * (~own).sum(axis=1)
        hosts[block] = np.where(joined, alike.argmax(axis=1), places[block])
    graph = coo_array((np.ones(len(hosts)), (places, hosts)), shape=(len(hosts),) * 2)
    return np.append(connected_components(graph, directed=False)[1], NOISE)[clusters]
