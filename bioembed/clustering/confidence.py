"""Each clip's confidence: how much nearer it is to its own type's centre than to any other."""

from collections.abc import Sequence

import numpy as np

from bioembed._util.arrays import Array, blocks
from bioembed.clustering.centres import centres
from bioembed.clustering.labels import NOISE, Labels, codes

# Blocks this much smaller than usual fit the processor's cache, which makes a large wall quick.
_CACHED = 80


class TypeCentres:
    """`clusters` counts types from 0. With `individuals`, only a clip's own singer's are rivals."""

    def __init__(
        self, unit: Array, clusters: Labels, individuals: Sequence[str | None] | None = None
    ) -> None:
        self._unit, self.clusters = unit, clusters
        self.means = centres(unit, clusters)
        self._squares = np.square(self.means).sum(axis=1)
        self._owners = None if individuals is None else codes(individuals)

    def distance(self, places: Labels) -> Array:
        """Squared, to each clip's own centre. A clip with no type is measured from the origin."""
        means = np.pad(self.means, ((0, 1), (0, 0)))
        found = np.empty(len(places), dtype=np.float32)
        for block in blocks(len(places), _CACHED * means.shape[1]):
            gaps = self._unit[places[block]] - means[self.clusters[places[block]]]
            found[block] = np.einsum("ij,ij->i", gaps, gaps)
        return found

    def rivals(self, places: Labels) -> tuple[Labels, Array]:
        """Each clip's nearest other centre, or -1 if there is none, and its squared distance."""
        nearest = np.full(len(places), NOISE, dtype=np.intp)
        distance = np.full(len(places), np.inf, dtype=np.float32)
        for among, types in self._contests(places):
            means, squares = self.means[types], self._squares[types]
            for block in blocks(len(among), _CACHED * max(means.shape)) if len(types) else ():
                some = places[among[block]]
                squared = self._unit[some] @ (-2 * means.T)
                squared += 1 + squares
                squared[self.clusters[some][:, None] == types] = np.inf
                best = squared.argmin(axis=1)
                nearest[among[block]] = types[best]
                distance[among[block]] = squared[np.arange(len(best)), best]
        return np.where(np.isfinite(distance), nearest, NOISE), distance

    def confidence(self, places: Labels) -> Array:
        """1 at a clip's own centre, and 0 where another centre or the origin is as near."""
        margin = 1 - self.distance(places) / self.rivals(places)[1].clip(1e-9, 1)
        return np.where(self.clusters[places] == NOISE, 0, margin.clip(0, 1)).astype(np.float32)

    def _contests(self, places: Labels) -> list[tuple[Labels, Labels]]:
        """Positions in `places`, with the types that compete for them."""
        if self._owners is None:
            return [(np.arange(len(places)), np.arange(len(self.means)))]
        owners, typed = self._owners[places], self.clusters != NOISE
        return [
            (
                np.flatnonzero(owners == owner),
                np.unique(self.clusters[typed & (self._owners == owner)]),
            )
            for owner in np.unique(owners)
        ]
