"""The clusterer that `cluster` uses. It finds the number of types itself, from one upwards."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bioembed._util.arrays import Array, distinct_rows, unit_rows
from bioembed.clustering.centres import by_size
from bioembed.clustering.hierarchy import Hierarchy, hierarchy_of
from bioembed.clustering.joining import Joins, join, joined_up_to
from bioembed.clustering.labels import NOISE, Labels
from bioembed.clustering.protocol import Grouping, Hints
from bioembed.clustering.sharpening import Sharpening
from bioembed.clustering.variants import variants

FEWEST_CLIPS = 6
# Groups that are farther apart than this are types.
_TYPES_APART = 0.87
# An embedder that was not fitted to the clips keeps more of their distance and noise.
_ROUGH_TYPES_APART = 0.93
# Neighbours copy each other, so a population has closer types than one individual has.
_OWN_TYPES_APART = 1.07
# Distances span a narrow range. With this power, a `merge` of 2 or 0.5 is a modest change.
_STEEPNESS = 4
_SHARE_DRAWN = 0.8
_DRAWS = 8
_DRAWS_OF_MANY = 3
_MANY = 10_000


@dataclass(frozen=True)
class DefaultClusterer:
    """A `Clusterer`. `merge` above 1 gives fewer clusters, below 1 more."""

    merge: float = 1.0
    with_stability: bool = True  # which takes most of the time

    def describe(self) -> dict[str, Any]:
        return {
            "name": "default",
            "version": 2,
            "merge": self.merge,
            "method": "The vectors were whitened by the differences between nearest neighbours and "
            "averaged with those neighbours. They were then joined by average linkage, with each "
            "distance discounted for the two groups' own variance and their mutual neighbours, "
            "and raised for their size. "
            "A clip that joined no other was left as noise.",
        }

    def sort(self, vectors: Array, seed: int, hints: Hints) -> Grouping:
        unit = unit_rows(vectors)
        if not hints.calibrated:
            unit = Sharpening.fit(unit)(unit)
        limit = _TYPES_APART if hints.calibrated else _ROUGH_TYPES_APART
        limit = limit if hints.apart is None else _OWN_TYPES_APART
        distance = limit * self.merge ** (1 / _STEEPNESS)
        leaves = np.full(len(unit), NOISE, dtype=np.intp)
        recurring = np.zeros(len(unit), dtype=np.float32)
        forest, count = np.empty((0, 3)), 0
        for part in (part for part in hints.parts(len(unit)) if len(part) >= FEWEST_CLIPS):
            rows, place = distinct_rows(unit[part])
            own, joins = join(rows, seed)
            if self.with_stability:
                found = _cut(own, joins, distance)
                recurring[part] = _recurrence(rows, found, distance, seed)[place]
            leaves[part] = np.where(own == NOISE, NOISE, own + count)[place]
            heights = (joins[:, 2].clip(0) / limit) ** _STEEPNESS
            forest = np.vstack([forest, np.column_stack([joins[:, :2] + count, heights])])
            count += len(joins) + 1
        hierarchy = hierarchy_of(leaves, forest, count)
        if hints.apart is not None:
            pairs = leaves[variants(unit, hierarchy.cut(), hints.apart)]
            forest = np.vstack([forest, np.column_stack([pairs, np.ones(len(pairs))])])
            hierarchy = hierarchy_of(leaves, forest, count)
        hierarchy = _without_lone_events(hierarchy, self.merge, hints.events)
        clusters = hierarchy.cut(self.merge)
        sums = np.bincount(clusters + 1, recurring)[1:]
        stability = (sums / np.bincount(clusters + 1)[1:]).astype(np.float32)
        return Grouping(clusters, stability if self.with_stability else None, hierarchy)


def _cut(leaves: Labels, joins: Joins, distance: float) -> Labels:
    return by_size(np.append(joined_up_to(joins, distance, len(joins) + 1), NOISE)[leaves])


def _recurrence(rows: Array, clusters: Labels, distance: float, seed: int) -> Array:
    """For each row, its cluster's mean overlap with the most like one in a draw of the rows.

    The overlap is Jaccard's: the clips in both, over the clips in either.
    """
    rng, count = np.random.RandomState(seed), clusters.max() + 1
    overlaps, draws = np.zeros(count), np.zeros(count)
    for _ in range(_DRAWS if len(rows) < _MANY else _DRAWS_OF_MANY):
        drawn = np.sort(rng.permutation(len(rows))[: int(np.ceil(_SHARE_DRAWN * len(rows)))])
        before, again = clusters[drawn], _cut(*join(rows[drawn], seed), distance)
        both = (before != NOISE) & (again != NOISE)
        (old, new), shared = np.unique([before[both], again[both]], axis=1, return_counts=True)
        sizes = np.bincount(before + 1, minlength=count + 1)[1:]
        best = np.zeros(count)
        np.maximum.at(best, old, shared / (sizes[old] + np.bincount(again + 1)[new + 1] - shared))
        overlaps += best
        draws += sizes > 0
    return np.append(overlaps / np.maximum(draws, 1), 0).astype(np.float32)[clusters]


def _without_lone_events(hierarchy: Hierarchy, merge: float, events: Labels | None) -> Hierarchy:
    """One odd song is no type, on however many microphones it was heard."""
    if events is None:
        return hierarchy
    clusters = hierarchy.cut(merge)
    heard = np.bincount(np.unique([clusters + 1, events], axis=1)[0])[1:]
    lone = heard == 1
    if 2 * lone.sum() > len(lone):  # the events are whole sessions, or all the evidence there is
        return hierarchy
    return hierarchy.without(np.append(lone, False)[clusters])
