"""Learn from unlabelled vectors which of their differences matter.

A clip's nearest neighbours are mostly of its own type, so the directions in which neighbours differ
are those of distance, noise and mood. They are turned down. What is left of such differences is
then averaged away among neighbours.
"""

from dataclasses import dataclass, replace

import numpy as np

from bioembed._util.arrays import Array, blocks, distinct_rows, unit_rows
from bioembed.vectors.neighbours import most_alike

MOST_ROWS = 8000
_DIMENSIONS = 96
_SKETCHED = 32
# Neighbours whose differences are turned down, and how much of every direction is kept.
_COMPARED = 4
_RIDGE = 0.5
# Neighbours that are averaged. None is beyond the 24th, or this many times as far as the second.
_AVERAGED = 8
_REACH = 24
_GAP = 1.7
_LEAST_COSINE = 0.2
# Rows are alike within this share of the mean squared distance. All rarer kinds weigh the same.
_NEAR = 0.7
_RARE = 0.1


@dataclass(frozen=True, eq=False)
class Sharpening:
    """What `fit` learns. Calling it gives rows of unit length, each from its own input alone.

    axes, whitening: the principal axes, and the matrix that turns down what neighbours differ in.
    usual_rest: how much of a row the axes usually miss, squared. Where they miss more, that is
        kept as a sketch, so that a strange sound stays strange.
    anchors: the rows that it was fitted on, projected.
    reach: for each anchor, the cosine of its farthest true neighbour. It draws no row that is
        farther, so that a sound of a new or rare type is left where it is.
    """

    mean: Array
    axes: Array
    whitening: Array
    sketch: Array
    usual_rest: Array
    anchors: Array
    reach: Array

    @classmethod
    def fit(cls, rows: Array) -> "Sharpening":
        """Their order plays no part. Of more than 8,000 rows, an even sample is used."""
        rows = distinct_rows(rows)[0]
        rows = rows[:: -(-len(rows) // MOST_ROWS)]
        mean = balanced_mean(rows)
        axes = _axes(rows - mean)
        components = (rows - mean) @ axes
        rest = np.square(rows - mean).sum(axis=1) - np.square(components).sum(axis=1)
        draws = np.random.RandomState(0).normal(0, _SKETCHED**-0.5, (len(axes), _SKETCHED))
        sketch = (draws - axes @ (axes.T @ draws)).astype(np.float32)
        usual = np.quantile(rest, [0.9]).clip(0).astype(np.float32)
        bare = cls(mean, axes, _whitening(components), sketch, usual, rows[:0], usual[:0])
        anchors = bare._projected(rows)
        cosines = most_alike(anchors, anchors, min(_REACH + 1, max(len(rows) - 1, 1)))[1]
        reach = np.maximum(cosines[:, -1], least_cosines(cosines))
        return replace(bare, anchors=anchors, reach=reach)

    def _projected(self, rows: Array) -> Array:
        centred = rows - self.mean
        components = centred @ self.axes
        rest = np.square(centred).sum(axis=1) - np.square(components).sum(axis=1)
        unusual = np.sqrt((rest - self.usual_rest).clip(0) / rest.clip(1e-12) / _RIDGE)[:, None]
        return unit_rows(np.hstack([components @ self.whitening, centred @ self.sketch * unusual]))

    def __call__(self, rows: Array) -> Array:
        unit = np.concatenate([self._projected(rows[block]) for block in blocks(*rows.shape)])
        nearest, cosines = most_alike(unit, self.anchors, min(_AVERAGED + 1, len(self.anchors)))
        weights = (cosines - _LEAST_COSINE).clip(0) / np.float32(1 - _LEAST_COSINE)
        # An anchor fades in at the edge of its reach, so that rounding cannot move a vector.
        weights *= ((cosines - self.reach[nearest]) * 50 + 1).clip(0, 1)
        # A row that is an anchor itself must not count twice.
        unit *= np.maximum(1 - weights[:, :1], 0)
        for rank in range(nearest.shape[1]):
            unit += weights[:, rank, None] * self.anchors[nearest[:, rank]]
        return unit_rows(unit, in_place=True)


def balanced_mean(rows: Array) -> Array:
    """The middle of the types rather than of the clips: a row counts less the more are like it.

    The plain mean lies within a type that most clips are of, whose clips would then point anywhere.
    """
    plain = rows.mean(axis=0, dtype=np.float64).astype(np.float32)
    some = rows[:: -(-len(rows) // 1000)] - plain
    squares = np.square(some).sum(axis=1)
    distances = squares[:, None] + squares - 2 * some @ some.T
    alike = (distances <= _NEAR * distances.mean()).mean(axis=1)
    weights = 1 / np.maximum(alike, _RARE)
    mean: Array = plain + (weights @ some / weights.sum()).astype(np.float32)
    return mean


def least_cosines(cosines: Array) -> Array:
    """From `most_alike` of rows among themselves, the cosine below which none is a true neighbour.

    A type with few clips has others' clips among its nearest, but only after a gap.
    """
    gaps = 1 - cosines[:, min(2, cosines.shape[1] - 1)]
    least: Array = np.asarray(1 - _GAP * np.maximum(gaps, np.median(gaps)), dtype=np.float32)
    return least


def _axes(centred: Array) -> Array:
    """(width, dimensions): the principal axes."""
    from sklearn.utils.extmath import randomized_svd

    count = max(min(_DIMENSIONS, centred.shape[1], len(centred) - 1), 1)
    axes: Array = randomized_svd(centred, count, n_iter=3, random_state=0)[2].T
    return axes


def _whitening(components: Array) -> Array:
    size, count = components.shape[1], min(_COMPARED, len(components) // 3)
    if not count:
        return np.eye(size, dtype=np.float32) / np.float32(np.sqrt(_RIDGE))
    unit = unit_rows(components)
    nearest = most_alike(unit, unit, count + 1)[0][:, 1:]
    differences = (components[:, None] - components[nearest]).reshape(-1, size).astype(np.float64)
    # An odd clip is far from all its neighbours, and must not have its own direction turned down.
    lengths = np.linalg.norm(differences, axis=1, keepdims=True)
    differences *= np.minimum(np.median(lengths) / lengths.clip(1e-30), 1) ** 3
    spread = differences.T @ differences
    usual = max(np.trace(spread) / size, 1e-30)
    variances, directions = np.linalg.eigh(spread / usual + _RIDGE * np.eye(size))
    whitening: Array = ((directions / np.sqrt(variances)) @ directions.T).astype(np.float32)
    return whitening
