"""Named clips as a catalogue, against which new clips are compared."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.labels import Labels
from bioembed.vectors.axes import principal_axes

# A clip that a person has checked counts as much as this many that only the clusterer placed.
_CONFIRMED_WEIGHT = 4.0
_DIRECTIONS = 64
_MOST_RESIDUALS = 4000
# Directions are damped where clips of one name vary by more than this share of what is usual.
_SHRINKAGE = 0.3


@dataclass(frozen=True, kw_only=True, eq=False)
class Examples:
    """Vectors of unit length. `names` count from 0 to below `count`."""

    unit: Array
    names: Labels
    confirmed: NDArray[np.bool_]
    count: int

    def only(self, chosen: Labels | NDArray[np.bool_]) -> "Examples":
        return Examples(
            unit=self.unit[chosen],
            names=self.names[chosen],
            confirmed=self.confirmed[chosen],
            count=self.count,
        )


class Catalogue:
    """Each name's centre, in a space that plays down the ways in which clips of one name differ.

    That is what it learns from the labels: once a person has put faint and loud songs into one
    type, loudness counts for less in every type.
    """

    def __init__(self, examples: Examples) -> None:
        names, size = examples.names, len(examples.names)
        weights = np.where(examples.confirmed, _CONFIRMED_WEIGHT, 1).astype(np.float32)
        totals = np.bincount(names, weights, examples.count)
        shares = (weights / totals[names]).astype(np.float32)
        averaging = csr_array((shares, (names, np.arange(size))), shape=(examples.count, size))
        self.present = totals > 0
        self._learn(examples, averaging @ examples.unit, weights)
        means = averaging @ self.mapped(examples.unit)
        self._centres = unit_rows(means)
        # The root of the mean cosine of two clips of a name, which a later clip should reach.
        own = np.bincount(names, np.square(shares), examples.count)
        several = self.present & (own < 0.99)
        cosines = (np.square(means).sum(axis=1) - own)[several] / (1 - own[several])
        self.tightness = np.full(
            examples.count, np.sqrt(np.median(cosines).clip(0)) if several.any() else 1.0
        )
        self.tightness[several] = np.sqrt(cosines.clip(0))

    def _learn(self, examples: Examples, means: Array, weights: Array) -> None:
        some = slice(None, None, -(-len(weights) // _MOST_RESIDUALS))
        residuals = examples.unit[some] - means[examples.names[some]]
        residuals *= np.sqrt(weights[some])[:, None]
        axes, squares = principal_axes(residuals, _DIRECTIONS, iterations=2)
        self._directions, variances = axes.T, squares + 1e-12
        floor = _SHRINKAGE * np.square(variances).sum() / variances.sum()
        damping = 1 - np.sqrt(floor / (variances + floor))
        self._damping = (damping * (variances > 1e-9)).astype(np.float32)

    def mapped(self, unit: Array) -> Array:
        along = unit @ self._directions.T
        return unit_rows(unit - (along * self._damping) @ self._directions)

    def likeness(self, unit: Array) -> Array:
        """The cosine of each clip and each name's centre, or NaN for a name with no example."""
        cosines = self.mapped(unit) @ self._centres.T
        return np.where(self.present, cosines, np.nan).astype(np.float32)
