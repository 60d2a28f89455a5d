"""One embedder's clusters under several seeds."""

from collections.abc import Sequence
from functools import partial

from bioembed._util.array_cache import array_digest, cached_array
from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.default import DefaultClusterer
from bioembed.clustering.density import UmapHdbscan, cluster_labels
from bioembed.clustering.labels import Labels
from bioembed.clustering.named import sorted_by
from bioembed.clustering.projection import project
from bioembed.clustering.protocol import Clusterer, Hints


def clusterings(
    vectors: Array, clusterer: Clusterer, seeds: Sequence[int], unwhitened: bool
) -> tuple[Labels, ...]:
    """The clips' clusters under each seed."""

    def sort(seed: int) -> Labels:
        # Nothing more is hinted: who made a clip may be the very thing that its label says.
        return sorted_by(clusterer, vectors, seed, Hints(unwhitened=unwhitened)).clusters

    if isinstance(clusterer, UmapHdbscan):  # its seeds share one search for neighbours
        projections = project(unit_rows(vectors) if clusterer.unit_length else vectors, seeds)
        return tuple(cluster_labels(each, clusterer.settings) for each in projections)
    if isinstance(clusterer, DefaultClusterer):  # a user's own may hold any state, and is not kept
        key = array_digest(vectors), repr(clusterer), unwhitened
        return tuple(cached_array(partial(sort, seed), "default", key, seed) for seed in seeds)
    return tuple(map(sort, seeds))
