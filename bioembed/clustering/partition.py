"""One sorting of some vectors into types, with every scale taken from those vectors."""

import numpy as np

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.centres import centres
from bioembed.clustering.labels import NOISE, Labels, members_of
from bioembed.clustering.silhouette import best_cut
from bioembed.vectors.axes import principal_axes
from bioembed.vectors.neighbours import most_alike
from bioembed.vectors.whitening import MOST_ROWS, even_sample, whitening_matrix

FEWEST_CLIPS = 6
DIMENSIONS = 48
# A clip with so many companions counts half. Without this, every few near copies would be a type.
COMPANIONS = 3.0
# As in `whitening_matrix`. An embedder that whitens has already kept the odd clips apart.
CAUTION = 1.0
# There are several types if their silhouette exceeds that of one Gaussian cloud by this much.
LEAST_GAP = 0.1
# A cluster of the usual spread is divided again if its parts have this silhouette. A wider one
# needs less, and a tighter one more: so much for each doubling, from half the usual upwards.
LEAST_SILHOUETTE = 0.5
FOR_A_DOUBLING = 0.2


def components(unit: Array) -> Array:
    """The first principal components, which are all that the other steps need."""
    mean = unit.mean(axis=0)
    some = even_sample(unit, MOST_ROWS) - mean
    axes = principal_axes(some, int(np.clip(len(unit) - 1, 1, DIMENSIONS)))[0]
    rows: Array = unit @ axes - mean @ axes
    return rows


def whitened(rows: Array, fitted_on: Array) -> Array:
    centred = even_sample(fitted_on, MOST_ROWS) - (mean := fitted_on.mean(axis=0))
    return unit_rows((rows - mean) @ whitening_matrix(centred, CAUTION))


def silhouette_of(rows: Array) -> float:
    """With no whitening, which would find clumps in any few rows."""
    return best_cut(unit_rows(rows - rows.mean(axis=0))).silhouette


def null_silhouette(rows: Array, size: int, rng: np.random.RandomState) -> float:
    """What one type would score: so many rows from a Gaussian that varies as these rows do."""
    return silhouette_of(rng.normal(0, rows.std(axis=0), (size, rows.shape[1])).astype(np.float32))


def partition(rows: Array, drawn: Labels, null: float) -> Labels:
    """Each row's type, from 0, as the `drawn` rows alone show them."""
    if silhouette_of(rows[drawn]) - null <= LEAST_GAP:
        return np.zeros(len(rows), dtype=np.intp)
    unit = whitened(rows, rows[drawn])
    return extended(unit, drawn, _types(unit[drawn]))


def extended(unit: Array, drawn: Labels, found: Labels) -> Labels:
    """The clusters `found` among the `drawn` rows, with every other row in the nearest of them."""
    clusters = most_alike(unit, unit_rows(centres(unit[drawn], found)), 1)[0][:, 0]
    clusters[drawn] = np.where(found == NOISE, clusters[drawn], found)
    return clusters


def _types(unit: Array) -> Labels:
    """The best cut sees the large differences alone, so each cluster is tried again on its own."""
    first = best_cut(unit, COMPANIONS)
    clusters, count = np.empty(len(unit), dtype=np.intp), 0
    waiting = members_of(first.clusters)
    while waiting:
        places = waiting.pop()
        if len(places) >= FEWEST_CLIPS:
            cut, spread = best_cut(unit[places], COMPANIONS), unit[places].var(axis=0).sum()
            doublings = np.log2(max(spread / max(first.spread, 1e-9), 0.5))
            if cut.silhouette + FOR_A_DOUBLING * doublings > LEAST_SILHOUETTE:
                waiting += [places[part] for part in members_of(cut.clusters)]
                continue
        clusters[places], count = count, count + 1
    return clusters
