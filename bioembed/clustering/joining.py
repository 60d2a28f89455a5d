"""Join groups of unit vectors, the nearest two first, until one is left.

Two groups are as far apart as their clips are on average, but the distance counts for less the
more either group varies in itself, and the more of their clips are each other's neighbours. So
calls that grade into each other stay together, while stereotyped songs part at a small difference.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from bioembed._util.arrays import Array
from bioembed.clustering.labels import NOISE, Labels
from bioembed.clustering.sharpening import least_cosines
from bioembed.vectors.neighbours import most_alike

# Each row holds two groups, and the distance at which they came to be joined.
Joins = NDArray[np.float64]

# All pairs of so many clips, and at the end of so many groups, are held in memory.
_MOST_IN_A_CELL = 2500
_MOST_GROUPS = 7000
_NEIGHBOURS = 10
_LINK_WEIGHT = 6.0
# Between large groups a gap is no accident, so they part at a distance smaller by up to this share.
_EVIDENCE = 0.2
_CLIPS_FOR_EVIDENCE = 30
# A group's variance is estimated as if it had this many more clips, of the usual spread.
_PRIOR_CLIPS = 2
# Without a limit, a group that has swallowed several types would go on to swallow all.
_MOST_VARIANCE = 0.5
_DISTANCES_IN_CELLS = (0.4, 0.55, 0.7, 0.8)


@dataclass(frozen=True, eq=False)
class _Groups:
    """`links` counts, for two groups, the pairs of clips that are each other's neighbours."""

    means: Array
    sizes: Array
    links: csr_array
    degrees: Array

    def merged(self, into: Labels) -> "_Groups":
        members = csr_array((np.ones(len(into), np.float32), (into, np.arange(len(into)))))
        sizes = members @ self.sizes
        means = members @ (self.means * self.sizes[:, None]) / sizes[:, None]
        return _Groups(means, sizes, members @ self.links @ members.T, members @ self.degrees)

    def some(self, places: Labels) -> "_Groups":
        links = self.links[places][:, places]
        return _Groups(self.means[places], self.sizes[places], links, self.degrees[places])


def join(unit: Array, seed: int) -> tuple[Labels, Joins]:
    """Each clip's smallest group, and how those join. Up to 2,500 clips, the seed plays no part.

    A larger set is cut into cells, and only what the cells have gathered is joined across them.
    """
    cells = list(_cells(unit, np.arange(len(unit)), seed))
    links, spread = _neighbourhoods(unit, cells)
    groups = _Groups(unit, np.ones(len(unit), np.float32), links, links.sum(axis=1) + 1)
    leaves = np.arange(len(unit))
    for distance in _DISTANCES_IN_CELLS if len(cells) > 1 else ():
        joins = np.vstack([_renumbered(_joins(groups.some(c), spread), c) for c in cells])
        into = joined_up_to(joins, distance, len(groups.sizes))
        groups, leaves = groups.merged(into), into[leaves]
        if len(groups.sizes) <= _MOST_GROUPS:
            break
        cells = list(_cells(groups.means, np.arange(len(groups.sizes)), seed))
    kept = np.sort(np.argsort(-groups.sizes, kind="stable")[:_MOST_GROUPS])
    numbers = np.full(len(groups.sizes), NOISE)
    numbers[kept] = np.arange(len(kept))
    return numbers[leaves], _joins(groups.some(kept), spread)


def joined_up_to(joins: Joins, distance: float, count: int) -> Labels:
    """A number for each of `count` groups, which those that are joined by then share."""
    pairs = joins[joins[:, 2] <= distance, :2].astype(np.intp).T
    graph = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(count, count))
    numbers: Labels = connected_components(graph, directed=False)[1].astype(np.intp)
    return numbers


def _renumbered(joins: Joins, numbers: Labels) -> Joins:
    return np.column_stack([numbers[joins[:, :2].astype(np.intp)], joins[:, 2]])


def _cells(rows: Array, places: Labels, seed: int) -> Iterator[Labels]:
    if len(places) <= _MOST_IN_A_CELL:
        yield places
        return
    from sklearn.cluster import KMeans

    count = min(len(places) // 1000, 16)
    cells = KMeans(count, n_init=1, max_iter=15, random_state=seed).fit_predict(rows[places])
    for cell in np.unique(cells):
        yield from _cells(rows, places[cells == cell], seed)


def _neighbourhoods(unit: Array, cells: list[Labels]) -> tuple[csr_array, float]:
    """Which clips are each other's neighbours, and the variance between the very nearest."""
    pairs, gaps = [], []
    for cell in cells:
        # In a small set, ten neighbours would reach into every other type.
        count = min(_NEIGHBOURS, len(cell) // 12)
        nearest, cosines = most_alike(unit[cell], unit[cell], min(max(count, 2) + 1, len(cell)))
        own, rank = np.nonzero(cosines[:, 1 : count + 1] >= least_cosines(cosines)[:, None])
        pairs.append(np.stack([cell[own], cell[nearest[own, rank + 1]]]))
        gaps.append(1 - cosines[:, 1:3].ravel())
    ends, gap = np.hstack(pairs), np.concatenate(gaps)
    chosen = csr_array((np.ones(ends.shape[1], np.float32), tuple(ends)), shape=(len(unit),) * 2)
    return chosen.multiply(chosen.T).tocsr(), float(np.median(gap)) if len(gap) else 0.0


def _joins(groups: _Groups, spread: float) -> Joins:
    count = len(groups.sizes)
    sizes, degrees, links = groups.sizes.copy(), groups.degrees.copy(), groups.links.toarray()
    cosines = groups.means @ groups.means.T  # between two groups, the mean over their clips

    def variances_of(places: int | slice) -> Array:
        squares = sizes[places] * (1 - cosines.diagonal()[places]) + _PRIOR_CLIPS * spread
        variance = squares / (sizes[places] - 1 + _PRIOR_CLIPS)
        return np.asarray(np.minimum(variance, _MOST_VARIANCE), dtype=np.float32)

    def nearest_to(group: int) -> tuple[Array, int]:
        linked = links[group] / np.minimum(degrees[group], degrees)
        allowance = (1 + variances[group] + variances) * (1 + _LINK_WEIGHT * linked)
        smaller = np.minimum(sizes[group], sizes)
        allowance *= 1 - _EVIDENCE * smaller / (smaller + _CLIPS_FOR_EVIDENCE)
        distances = (2 - 2 * cosines[group]) / allowance + gone
        distances[group] = np.inf
        partners[group] = best = int(distances.argmin())
        gaps[group] = distances[best]
        return distances, best

    variances, gone = variances_of(slice(None)), np.zeros(count, np.float32)
    partners, gaps = np.zeros(count, np.intp), np.zeros(count, np.float32)
    for group in range(count):
        nearest_to(group)
    # A group whose partner has changed keeps its old gap as a bound until its turn comes.
    outdated = np.zeros(count, dtype=bool)
    joins, highest = np.empty((count - 1, 3)), 0.0
    for row in joins:
        while outdated[first := int(gaps.argmin())]:
            nearest_to(first)
            outdated[first] = False
        second, highest = int(partners[first]), max(highest, float(gaps[first]))
        row[:] = first, second, highest
        shares = sizes[[first, second]] / sizes[[first, second]].sum()
        mixed = shares @ cosines[[first, second]]
        mixed[first] = shares @ mixed[[first, second]]
        cosines[first] = cosines[:, first] = mixed
        links[first] = links[:, first] = links[first] + links[second]
        sizes[first] += sizes[second]
        degrees[first] += degrees[second]
        variances[first] = variances_of(first)
        gone[second] = gaps[second] = np.inf
        outdated |= (partners == first) | (partners == second)
        distances, _ = nearest_to(first)
        nearer = distances < gaps
        partners[nearer], gaps[nearer], outdated[nearer] = first, distances[nearer], False
    return joins
