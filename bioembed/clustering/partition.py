"""Sort draws of some vectors into types, with every scale taken from those vectors."""

from collections.abc import Iterable, Iterator

import numpy as np

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.centres import centres
from bioembed.clustering.labels import NOISE, Labels, members_of
from bioembed.clustering.silhouette import Cut, best_cut
from bioembed.vectors.axes import principal_axes
from bioembed.vectors.neighbours import most_alike
from bioembed.vectors.whitening import MOST_ROWS, even_sample, whitening_matrix

FEWEST_CLIPS = 6
DIMENSIONS = 48
# A clip with so many companions counts half. Without this, every few near copies would be a type.
COMPANIONS = 3.0
_CLIPS_FOR_A_COMPANION = 15  # in a tiny set, the types themselves have no more
# As in `whitening_matrix`. An embedder that whitens has already kept the odd clips apart.
CAUTION = 1.0
# There are several types if their silhouette exceeds that of one Gaussian cloud by this much.
LEAST_GAP = 0.08
_CLEAR_GAP = 0.2  # after which the other draws are spared the test
# Two groups are surely types this many standard deviations apart. A few clips need more, since
# whitening parts them by chance.
_FAR_APART, _FAR_APART_IN_ALL = 6, 300
# A cluster of the usual spread is divided again if its parts have this silhouette. A wider one
# needs less, and a tighter one more: so much for each doubling, from half the usual upwards.
LEAST_SILHOUETTE = 0.5
FOR_A_DOUBLING = 0.2
_ALIKE = 0.4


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


def null_silhouette(rows: Array, count: int, rng: np.random.RandomState, whiten: bool) -> float:
    """What one type would score: so many rows from a Gaussian that varies as these do."""
    cloud = rng.normal(0, rows.std(axis=0), (count, rows.shape[1]))
    return _silhouette(cloud.astype(np.float32), whiten)


def partitions(rows: Array, draws: Iterable[Labels], null: float, whiten: bool) -> Iterator[Labels]:
    """For each draw, every row's type, from 0, as the drawn rows alone show them."""
    gap = _CLEAR_GAP if _lie_far_apart(rows[:, 0]) else 0.0
    for drawn in draws:
        if gap < _CLEAR_GAP:
            gap = _silhouette(rows[drawn], whiten) - null
        if gap > LEAST_GAP:
            unit = whitened(rows, rows[drawn])
            yield extended(unit, drawn, _types(unit[drawn]))
        else:
            yield _one_type(unit_rows(rows - rows.mean(axis=0)))


def extended(unit: Array, drawn: Labels, found: Labels) -> Labels:
    """The clusters `found` among the `drawn` rows, with every other row in the nearest of them."""
    clusters = most_alike(unit, unit_rows(centres(unit[drawn], found)), 1)[0][:, 0]
    clusters[drawn] = np.where(found == NOISE, clusters[drawn], found)
    return clusters


def _silhouette(rows: Array, whiten: bool) -> float:
    """Of rows that have been whitened on themselves exactly once.

    With no whitening, noise halves the gap. A second one finds clumps in any few rows.
    """
    unit = whitened(rows, rows) if whiten else unit_rows(rows - rows.mean(axis=0))
    return _first_cut(unit).silhouette


def _lie_far_apart(first: Array) -> bool:
    """Whether the first component has a wide, empty stretch between two groups.

    Two clear types put all the variance there. The cloud then has two ends too, and scores as well.
    """
    ordered, side = np.sort(first).astype(np.float64), FEWEST_CLIPS // 2
    if len(ordered) < FEWEST_CLIPS:
        return False
    cut = side + int(np.diff(ordered)[side - 1 : -side + 1].argmax())
    squares = sum(part.var() * len(part) for part in np.split(ordered, [cut]))
    least = max(_FAR_APART, _FAR_APART_IN_ALL / len(ordered))
    return bool(ordered[cut] - ordered[cut - 1] > least * np.sqrt(squares / (len(ordered) - 2)))


def _one_type(unit: Array) -> Labels:
    """All are in cluster 0, but for a clip that has no like where the others have."""
    best = most_alike(unit, even_sample(unit, MOST_ROWS), 2)[1][:, 1]
    odd = (best < np.median(best) / 3) & (np.median(best) > _ALIKE)
    return np.where(odd, np.cumsum(odd), 0)


def _first_cut(unit: Array) -> Cut:
    return best_cut(unit, min(COMPANIONS, len(unit) / _CLIPS_FOR_A_COMPANION))


def _types(unit: Array) -> Labels:
    """The best cut sees the large differences alone, so each cluster is tried again on its own."""
    first = _first_cut(unit)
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
