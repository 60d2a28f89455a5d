"""Learn from unlabelled vectors which of their differences matter.

A clip's nearest neighbours are mostly of its own type, so the directions in which neighbours differ
are those of distance, noise and mood. They are turned down.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bioembed._util.arrays import Array, blocks, distinct_rows, unit_rows
from bioembed.vectors.axes import principal_axes
from bioembed.vectors.neighbours import most_alike

MOST_ROWS = 8000
_DIMENSIONS = 96
_SKETCHED = 32
# Neighbours whose differences are turned down, and how much of every direction is kept.
_COMPARED = 4
_RIDGE = 0.5
# Rows are alike within this share of the mean squared distance. All rarer kinds weigh the same.
_NEAR = 0.7
_RARE = 0.1


@dataclass(frozen=True, eq=False)
class Whitening:
    """What `fit` learns. Calling it gives rows of unit length, each from its own input alone.

    axes, whitening: the principal axes, and the matrix that turns down what neighbours differ in.
    usual_rest: how much of a row the axes usually miss, squared. Where they miss more, that is
        kept as a sketch, so that a strange sound stays strange.
    """

    # The mean of fewer rows is mostly those rows: less it, one is zero and two are opposite.
    FEWEST_ROWS: ClassVar[int] = 6

    mean: Array
    axes: Array
    whitening: Array
    sketch: Array
    usual_rest: Array

    @classmethod
    def fit(cls, rows: Array) -> "Whitening":
        """Their order plays no part. Of more than 8,000 rows, an even sample is used.

        Fewer than `FEWEST_ROWS` different ones teach nothing, and keep their cosines.
        """
        rows = even_sample(distinct_rows(rows)[0], MOST_ROWS)
        enough = len(rows) >= cls.FEWEST_ROWS
        mean = balanced_mean(rows) * enough
        centred = rows - mean
        axes = principal_axes(centred, min(_DIMENSIONS, len(rows) - enough))[0]
        components = centred @ axes
        rest = np.square(centred).sum(axis=1) - np.square(components).sum(axis=1)
        draws = np.random.RandomState(0).normal(0, _SKETCHED**-0.5, (len(axes), _SKETCHED))
        sketch = (draws - axes @ (axes.T @ draws)).astype(np.float32)
        usual = np.quantile(rest, [0.9]).clip(0).astype(np.float32)
        matrix = whitening_matrix(components) if enough else _unchanging(axes.shape[1])
        return Whitening(mean, axes, matrix, sketch, usual)

    def __call__(self, rows: Array) -> Array:
        return np.concatenate([self._whitened(rows[block]) for block in blocks(*rows.shape)])

    def _whitened(self, rows: Array) -> Array:
        centred = rows - self.mean
        components = centred @ self.axes
        rest = np.square(centred).sum(axis=1) - np.square(components).sum(axis=1)
        unusual = np.sqrt((rest - self.usual_rest).clip(0) / rest.clip(1e-12) / _RIDGE)[:, None]
        return unit_rows(np.hstack([components @ self.whitening, centred @ self.sketch * unusual]))


def even_sample(rows: Array, most: int) -> Array:
    return rows[:: -(-len(rows) // most)]


def balanced_mean(rows: Array) -> Array:
    """The middle of the types rather than of the clips: a row counts less the more are like it.

    The plain mean lies within a type that most clips are of, whose clips would then point anywhere.
    """
    plain = rows.mean(axis=0, dtype=np.float64).astype(np.float32)
    some = even_sample(rows, 1000) - plain
    squares = np.square(some).sum(axis=1)
    distances = squares[:, None] + squares - 2 * some @ some.T
    alike = (distances <= _NEAR * distances.mean()).mean(axis=1)
    weights = 1 / np.maximum(alike, _RARE)
    mean: Array = plain + (weights @ some / weights.sum()).astype(np.float32)
    return mean


def whitening_matrix(centred: Array, caution: float = 3) -> Array:
    """What to multiply the rows by, so that the directions in which neighbours differ shrink.

    An odd clip is far from all its neighbours, and must not have its own direction turned down. So
    a difference beyond the median counts less, by this power of its length.
    """
    size, count = centred.shape[1], min(_COMPARED, len(centred) // 3)
    if not count:
        return _unchanging(size)
    unit = unit_rows(centred)
    nearest = most_alike(unit, unit, count + 1)[0][:, 1:]
    differences = (centred[:, None] - centred[nearest]).reshape(-1, size).astype(np.float64)
    lengths = np.linalg.norm(differences, axis=1, keepdims=True)
    differences *= np.minimum(np.median(lengths) / lengths.clip(1e-30), 1) ** caution
    spread = differences.T @ differences
    usual = max(np.trace(spread) / size, 1e-30)
    variances, directions = np.linalg.eigh(spread / usual + _RIDGE * np.eye(size))
    whitening: Array = ((directions / np.sqrt(variances)) @ directions.T).astype(np.float32)
    return whitening


def _unchanging(size: int) -> Array:
    return np.eye(size, dtype=np.float32) / np.float32(np.sqrt(_RIDGE))
