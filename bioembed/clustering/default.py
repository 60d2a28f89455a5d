"""The clusterer that `cluster` uses. It finds the number of types itself, from one upwards."""

import math
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import Array, distinct_rows, unit_rows
from bioembed.clustering.centres import by_size
from bioembed.clustering.consensus import consensus, stability
from bioembed.clustering.hierarchy import hierarchy_around
from bioembed.clustering.labels import NOISE, Labels, members_of
from bioembed.clustering.partition import (
    DIMENSIONS,
    FEWEST_CLIPS,
    components,
    extended,
    null_silhouette,
    partitions,
    whitened,
)
from bioembed.clustering.protocol import Grouping, Hints
from bioembed.clustering.variants import with_variants_joined

__all__ = ["FEWEST_CLIPS", "DefaultClusterer"]

SHARE_DRAWN = 0.85
# Of each kind, as many draws as sort so many clips in all, within these bounds.
DRAWS = (2, 8)
_CLIPS_SORTED = 16_000


@dataclass(frozen=True)
class DefaultClusterer:
    """A `Clusterer`. `merge` above 1 gives fewer clusters, below 1 more."""

    merge: float = 1.0

    def describe(self) -> dict[str, Any]:
        return {
            "name": "default",
            "version": 3,
            "merge": self.merge,
            "method": "The vectors were whitened by the differences between nearest neighbours, "
            "averaged with those neighbours and joined by Ward's method. The tree was cut where "
            "the silhouette was highest, unless a single Gaussian cloud scored nearly as well, and "
            "clusters with well separated parts were divided again. The types are the consensus "
            f"of such sortings of all the clips and of draws of {SHARE_DRAWN:.0%} of each cluster. "
            "A clip that joined no other was left as noise.",
        }

    def sort(self, vectors: Array, seed: int, hints: Hints) -> Grouping:
        unit = unit_rows(vectors)
        draws = int(np.clip(_CLIPS_SORTED // len(unit), *DRAWS))
        parts = [part for part in hints.parts(len(unit)) if len(part) >= FEWEST_CLIPS]
        # The consensus, and below it each plain draw's own clusters.
        sortings = np.full((1 + draws, len(unit)), NOISE, dtype=np.intp)
        space = np.zeros((len(unit), DIMENSIONS), dtype=np.float32)
        for part in parts:
            own, own_space = _sortings(unit[part], draws, seed, hints.unwhitened)
            sortings[:, part] = own + sortings.max(axis=1, keepdims=True) + 1
            space[part, : own_space.shape[1]] = own_space
        if hints.apart is not None and len(parts) > 1:
            rows, place = _distinct_components(unit)
            rows = whitened(rows, rows)[place]
            sortings = np.array([with_variants_joined(rows, s, hints.apart) for s in sortings])
        hierarchy = hierarchy_around(space, sortings[0], parts)
        lone = _of_lone_events(hierarchy.cut(self.merge), hints.events)
        hierarchy, again = hierarchy.without(lone), sortings[1:]
        if self.merge != 1:
            rng = np.random.RandomState(seed)
            again = np.array([_cut_anew(space, each, parts, self.merge, rng) for each in again])
        clusters, again = hierarchy.cut(self.merge), np.where(lone, NOISE, again)
        counts = [int(by_size(each, fewest=2).max()) + 1 for each in (clusters, *again)]
        return Grouping(clusters, stability(clusters, again), hierarchy, (min(counts), max(counts)))


def _sortings(unit: Array, draws: int, seed: int, unwhitened: bool) -> tuple[Labels, Array]:
    """The consensus and the plain draws' clusters, and the whitened rows. Copies count as one."""
    rows, place = _distinct_components(unit)
    if len(rows) < 3:
        return np.tile(place, (1 + draws, 1)), unit_rows(rows)[place]
    rng, count = np.random.RandomState(seed), len(rows)
    drawn = [_draw(count, rng) for _ in range(draws)]
    null = fmean(null_silhouette(rows, len(each), rng, unwhitened) for each in drawn[::2])
    (first,) = partitions(rows, [np.arange(count)], null, unwhitened)
    # A plain draw often thins a small type until it is lost. That shows how firm the type is, but
    # in the consensus it would make the count too low.
    stratified = [_draw_of_each(first, rng) for _ in range(draws)]
    again = np.array([*partitions(rows, [*stratified, *drawn], null, unwhitened)])
    agreed = consensus(np.vstack([first, again[:draws]]))
    return np.vstack([agreed, again[draws:]])[:, place], whitened(rows, rows)[place]


def _draw(count: int, rng: np.random.RandomState) -> Labels:
    return np.sort(rng.permutation(count)[: math.ceil(SHARE_DRAWN * count)])


def _draw_of_each(clusters: Labels, rng: np.random.RandomState) -> Labels:
    return np.sort(np.concatenate([own[_draw(len(own), rng)] for own in members_of(clusters)]))


def _cut_anew(
    unit: Array, sorting: Labels, parts: list[Labels], merge: float, rng: np.random.RandomState
) -> Labels:
    """What a draw of the clips gives at another `merge`."""
    clusters = np.full(len(unit), NOISE, dtype=np.intp)
    for part in parts:
        drawn = _draw(len(part), rng)
        around = hierarchy_around(unit[part[drawn]], sorting[part[drawn]], [np.arange(len(drawn))])
        if (found := around.cut(merge)).max() != NOISE:
            clusters[part] = extended(unit[part], drawn, found) + clusters.max() + 1
    return clusters


def _distinct_components(unit: Array) -> tuple[Array, Labels]:
    """Those of the rows without copies, and each given row's place among them."""
    distinct, place = distinct_rows(unit)
    # Rounding would shuffle an order by bytes, and with it the draws.
    direction = np.random.RandomState(0).normal(0, 1, (unit.shape[1],)).astype(np.float32)
    order = np.argsort(distinct @ direction, kind="stable")
    return components(distinct[order]), np.argsort(order)[place]


def _of_lone_events(clusters: Labels, events: Labels | None) -> NDArray[np.bool_]:
    """One odd song is no type, on however many microphones it was heard."""
    events = np.arange(len(clusters)) if events is None else events
    lone = np.bincount(np.unique([clusters + 1, events], axis=1)[0])[1:] == 1
    if 2 * lone.sum() > len(lone):  # the events are whole sessions, or all the evidence there is
        lone[:] = False
    return np.append(lone, False)[clusters]
