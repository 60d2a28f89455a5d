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
_MOST_FITTED = 3000
# Principal axes beside one for each name.
_SPARE_AXES = 40
# A clip is not scaled up from less than this share of the usual length along them.
_LEAST_LENGTH = 0.6
_DAMPED_DIRECTIONS = 64
# Directions are damped where clips of one name vary by more than this share of what is usual.
_SHRINKAGE = 0.1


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
    """Each name's centre, in a space that is fitted to these examples alone.

    The vectors are centred afresh and cut to their strongest axes, which other clips of these names
    would give too. So a clip that is held out has no part in the space, like one that comes later.

    The ways in which clips of one name differ are then played down: once a person has put faint
    and loud songs into one type, loudness counts for less in every type.
    """

    def __init__(self, examples: Examples) -> None:
        names, size = examples.names, len(examples.names)
        weights = np.where(examples.confirmed, _CONFIRMED_WEIGHT, 1).astype(np.float32)
        totals = np.bincount(names, weights, examples.count)
        shares = (weights / totals[names]).astype(np.float32)
        averaging = csr_array((shares, (names, np.arange(size))), shape=(examples.count, size))
        self.present = totals > 0
        some = slice(None, None, -(-size // _MOST_FITTED))
        # Between clips and names counting equally, so that neither a common nor a rare one rules.
        self._fit_axes(examples.unit[some], np.sqrt(shares[some]))
        points = unit_rows(self._projected(examples.unit))
        residuals = points[some] - (averaging @ points)[names[some]]
        self._fit_damping(residuals * np.sqrt(weights[some])[:, None])
        means = averaging @ self._damped(points)
        self._centres = unit_rows(means)
        # The root of the mean cosine of two clips of a name, which a later clip should reach.
        own = np.bincount(names, np.square(shares), examples.count)
        several = self.present & (own < 0.99)
        cosines = (np.square(means).sum(axis=1) - own)[several] / (1 - own[several])
        self.tightness = np.full(
            examples.count, np.sqrt(np.median(cosines).clip(0)) if several.any() else 1.0
        )
        self.tightness[several] = np.sqrt(cosines.clip(0))

    def likeness(self, unit: Array) -> Array:
        """The cosine of each clip and each name's centre, or NaN for a name with no example.

        It is less for a clip that lies mostly outside the axes.
        """
        points = self._projected(unit)
        inside = (np.linalg.norm(points, axis=1, keepdims=True) / self._least_length).clip(max=1)
        cosines = (self._damped(points) * inside) @ self._centres.T
        return np.where(self.present, cosines, np.nan).astype(np.float32)

    def _fit_axes(self, unit: Array, weights: Array) -> None:
        count = int(self.present.sum())
        self._axes: Array | None = None
        self._least_length = 1.0
        if count == 1:  # it has no direction about its own middle, and a new sound has other axes
            return
        self._mean = weights @ unit / weights.sum()
        centred = (unit - self._mean) * np.sqrt(weights)[:, None]
        axes, squares = principal_axes(centred, count + _SPARE_AXES, iterations=2)
        self._axes = axes[:, squares >= 1e-6 * squares[0]]
        lengths = np.linalg.norm(self._projected(unit), axis=1)
        self._least_length = _LEAST_LENGTH * float(np.median(lengths)) + 1e-12

    def _fit_damping(self, residuals: Array) -> None:
        self._directions, squares = principal_axes(residuals, _DAMPED_DIRECTIONS, iterations=2)
        variances = squares + 1e-12
        floor = _SHRINKAGE * np.square(variances).sum() / variances.sum()
        damping = 1 - np.sqrt(floor / (variances + floor))
        self._damping = (damping * (variances > 1e-9)).astype(np.float32)

    def _projected(self, unit: Array) -> Array:
        if self._axes is None:
            return unit
        points: Array = unit @ self._axes - self._mean @ self._axes
        return points

    def _damped(self, points: Array) -> Array:
        along = points @ self._directions
        return unit_rows(points - (along * self._damping) @ self._directions.T)
