"""Whitening, and then an average with the nearest fitted rows, as in a `blend` of format 1."""

from dataclasses import dataclass

import numpy as np

from bioembed._util.arrays import Array, distinct_rows, unit_rows
from bioembed.vectors.neighbours import most_alike
from bioembed.vectors.whitening import MOST_ROWS, Whitening, even_sample

# Neighbours that are averaged. None is beyond the 24th, or this many times as far as the second.
_AVERAGED = 8
_REACH = 24
_GAP = 1.7
_LEAST_COSINE = 0.2


@dataclass(frozen=True, eq=False)
class Sharpening(Whitening):
    """Near rows get nearly the same vector from it, so search by `Whitening` alone.

    anchors: the rows that it was fitted on, whitened.
    reach: for each anchor, the cosine of its farthest true neighbour. It draws no row that is
        farther, so that a sound of a new or rare type is left where it is.
    """

    anchors: Array
    reach: Array

    @classmethod
    def fit(cls, rows: Array) -> "Sharpening":
        whitening = Whitening.fit(rows)
        anchors = whitening(even_sample(distinct_rows(rows)[0], MOST_ROWS))
        cosines = most_alike(anchors, anchors, min(_REACH + 1, max(len(anchors) - 1, 1)))[1]
        # A type with few clips has others' clips among its nearest, but only after a gap.
        gaps = 1 - cosines[:, min(2, cosines.shape[1] - 1)]
        reach = np.maximum(cosines[:, -1], 1 - _GAP * np.maximum(gaps, np.median(gaps)))
        return cls(**vars(whitening), anchors=anchors, reach=reach)

    def __call__(self, rows: Array) -> Array:
        unit = super().__call__(rows)
        nearest, cosines = most_alike(unit, self.anchors, min(_AVERAGED + 1, len(self.anchors)))
        weights = (cosines - _LEAST_COSINE).clip(0) / np.float32(1 - _LEAST_COSINE)
        # An anchor fades in at the edge of its reach, so that rounding cannot move a vector.
        weights *= ((cosines - self.reach[nearest]) * 50 + 1).clip(0, 1)
        # A row that is an anchor itself must not count twice.
        unit *= np.maximum(1 - weights[:, :1], 0)
        for rank in range(nearest.shape[1]):
            unit += weights[:, rank, None] * self.anchors[nearest[:, rank]]
        return unit_rows(unit, in_place=True)
