"""Vectors to clusters, with no labels and no setting that the user must fit to their number.

Clips are first cut into more groups than there are types. Groups whose centres differ by little
more than their clips' noise are then joined, and each clip goes to the nearest centre.
All vectors here have unit length.
"""

import math
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage, ward
from scipy.spatial.distance import squareform

from bioembed._util.arrays import Array, blocks, distinct_rows, unit_rows
from bioembed.clustering.centres import by_size, centres, squared_distance_to_centre
from bioembed.clustering.density import Hdbscan, cluster_labels
from bioembed.clustering.labels import NOISE, Labels
from bioembed.clustering.neighbours import nearest_neighbours
from bioembed.clustering.projection import NEIGHBOURS, Projection, umap_points
from bioembed.clustering.protocol import Grouping, Hints
from bioembed.core.species import Species

# With fewer clips, many types have fewer than UMAP's 15 neighbours, and it blends them.
FEWEST_FOR_UMAP = 250
# HDBSCAN's epsilon is a distance on UMAP's layout, which hardly grows as more types crowd into
# it. Beyond this many clips, epsilon falls with the square root of their number.
MOST_FOR_FULL_EPSILON = 3000
_FEWEST_IN_A_CLUSTER = 3
_CLIPS_IN_A_SMALL_GROUP = 4
# Groups are one type if 1 minus the cosine of their centres is below this share of the variance
# of all clips. Neighbours copy each other, so a population has closer types than one bird has.
_JOINED_IN_A_POPULATION = 0.18
_JOINED = 0.3
# A stray's squared distance from its centre is over this many times that of the median clip.
_STRAY = 6.0


FEWEST_CLIPS = 6


@dataclass(frozen=True)
class DefaultClusterer:
    """A `Clusterer`. `merge` above 1 gives fewer clusters, below 1 more."""

    species: Species
    merge: float = 1.0

    def describe(self) -> dict[str, Any]:
        return {"name": "default", "version": 1, "merge": self.merge}

    def sort(self, vectors: Array, seed: int, hints: Hints) -> Grouping:
        unit = unit_rows(vectors)
        mean = unit.mean(axis=0, dtype=np.float64).astype(np.float32)
        variance = sum(float(np.square(unit[part] - mean).sum()) for part in blocks(*unit.shape))
        clusters = np.full(len(unit), NOISE, dtype=np.intp)
        for part in (part for part in hints.parts(len(unit)) if len(part) >= FEWEST_CLIPS):
            own = find_types(
                unit if len(part) == len(unit) else unit[part],
                self.species,
                seed,
                variance=variance / len(unit),
                one_bird=hints.apart is not None,
                merge=self.merge,
            )
            clusters[part] = np.where(own == NOISE, NOISE, own + clusters.max() + 1)
        return Grouping(clusters)


def find_types(
    unit: Array, species: Species, seed: int, *, variance: float, one_bird: bool, merge: float
) -> Labels:
    """Clusters from 0, largest first. `variance` is of the whole data set, summed over dimensions.

    `merge` scales how unlike two groups may be and still be joined.
    """
    rows, place = distinct_rows(unit)
    many = len(rows) >= FEWEST_FOR_UMAP
    groups = _dense_groups(rows, species, seed) if many else _small_groups(rows)
    share = _JOINED_IN_A_POPULATION if many and not one_bird else _JOINED
    clusters = _joined(rows, groups, merge * share * variance)
    for _ in range(2):
        clusters = _to_nearest_centre(rows, clusters)
    return by_size(_without_strays(rows, clusters)[place])


def _dense_groups(rows: Array, species: Species, seed: int) -> Labels:
    settings = Hdbscan(*(getattr(species, field.name) for field in fields(Hdbscan)))
    room = math.sqrt(min(MOST_FOR_FULL_EPSILON / len(rows), 1))
    epsilon = room * settings.cluster_selection_epsilon
    settings = replace(settings, cluster_selection_epsilon=epsilon)
    points = umap_points(rows, lambda: nearest_neighbours(rows, NEIGHBOURS), seed)
    return cluster_labels(Projection(points, np.arange(len(rows))), settings)


def _small_groups(rows: Array) -> Labels:
    if len(rows) < 2:
        return np.zeros(len(rows), dtype=np.intp)
    count = max(len(rows) // _CLIPS_IN_A_SMALL_GROUP, 2)
    groups: Labels = fcluster(ward(rows), count, "maxclust").astype(np.intp) - 1
    return groups


def _joined(rows: Array, groups: Labels, most_unlike: float) -> Labels:
    groups = by_size(groups, fewest=2)
    if groups.max() < 1:
        return np.zeros_like(groups)
    sizes = np.bincount(groups + 1)[1:].astype(np.float32)
    means = centres(rows, groups)
    # The mean cosine of two clips of a group is its centre's square without their noise.
    squares = np.maximum((np.square(means).sum(axis=1) * sizes - 1) / (sizes - 1), 1e-3)
    means /= np.sqrt(squares)[:, None]
    unlike = (1 - squareform(means @ means.T, checks=False)).clip(0)
    joined = fcluster(linkage(unlike, "average"), most_unlike, "distance") - 1
    return np.where(groups == NOISE, NOISE, joined[groups])


def _to_nearest_centre(rows: Array, clusters: Labels) -> Labels:
    largest = int(np.bincount(clusters + 1)[1:].max())
    means = unit_rows(centres(rows, by_size(clusters, min(_FEWEST_IN_A_CLUSTER, largest))))
    parts = blocks(len(rows), len(means))
    return by_size(np.concatenate([(rows[block] @ means.T).argmax(axis=1) for block in parts]))


def _without_strays(rows: Array, clusters: Labels) -> Labels:
    squared = squared_distance_to_centre(rows, clusters)
    sizes = np.bincount(clusters)
    medians = squared[np.lexsort((squared, clusters))[np.cumsum(sizes) - (sizes + 1) // 2]]
    # A tight cluster is given the usual room, or its first faint clip would be a stray.
    usual = np.maximum(medians[clusters], np.median(squared))
    # From 1 on, a clip is nearer to the origin, which is no sound at all, than to its centre.
    return np.where(squared > np.minimum(_STRAY * usual + 1e-6, 1), NOISE, clusters)
