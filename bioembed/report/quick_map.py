"""A map that someone is waiting for: t-SNE of some landmarks, with all other clips among them."""

import numpy as np

from bioembed._util.arrays import Array, distinct_rows
from bioembed.clustering.labels import Labels
from bioembed.vectors.axes import principal_axes

_COMPONENTS = 50
_FEWEST_FOR_TSNE = 8
_PERPLEXITY = 15
_STAGES = ((12, 0.5, 70), (1, 0.8, 180))  # exaggeration, momentum and steps
_ROWS_AT_ONCE = 128  # their distances to all landmarks stay in the processor's cache
_ANCHORS = 3
_BESIDE = 6


class QuickMap:
    """Its time grows with the square of the landmarks' number. 1,000 take about a second."""

    def __init__(self, landmarks: Array, seed: int) -> None:
        rows, _ = distinct_rows(landmarks)
        self._mean, self._seed = rows.mean(axis=0), seed
        self._axes = principal_axes(rows - self._mean, _COMPONENTS)[0]
        self._landmarks = reduced = (rows - self._mean) @ self._axes
        points = np.pad(reduced, ((0, 0), (0, 2)))[:, :2]
        self.method = "t-SNE" if len(rows) >= _FEWEST_FOR_TSNE and rows.shape[1] > 1 else "PCA"
        if self.method == "t-SNE":
            points = _tsne(_affinities(reduced), points * (1e-4 / points[:, 0].std()))
        self._points = (points - points.min(axis=0)) * (100 / max(np.ptp(points), 1e-9))

    def place(self, unit: Array) -> Array:
        """Points from about 0 to 100."""
        nearest, squares = _nearest(unit @ self._axes - self._mean @ self._axes, self._landmarks)
        around = self._points[nearest]
        # A neighbour from another part of the map would pull the clip into the gap between them.
        beside = np.linalg.norm(around - around[:, :1], axis=2) < _BESIDE
        weights = beside / (squares + 1e-9)
        points = np.einsum("ij,ijk->ik", weights / weights.sum(axis=1, keepdims=True), around)
        # Clips that have one landmark to go by would hide each other.
        scatter = np.random.RandomState(self._seed).normal(0, 0.25, points.shape)
        placed: Array = (points + scatter * (squares[:, :1] > 1e-5)).astype(np.float32)
        return placed


def _factors(rows: Array, others: Array, plus: float = 0) -> tuple[Array, Array]:
    """Two matrices whose product is the squared distance of each row to each other, `plus`."""
    own, theirs = (np.einsum("ij,ij->i", each, each) for each in (rows, others))
    left = np.column_stack([rows, own + plus, np.ones_like(own)])
    return left, np.vstack([-2 * others.T, np.ones_like(theirs), theirs])


def _nearest(rows: Array, landmarks: Array) -> tuple[Labels, Array]:
    """Places and squared distances. For so few, `argmin` again and again beats a partition."""
    left, right = _factors(rows, landmarks)
    shape = len(rows), min(_ANCHORS, len(landmarks))
    places, squares = np.empty(shape, np.intp), np.empty(shape, np.float32)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        found = left[block] @ right
        for rank in range(shape[1]):
            places[block, rank] = best = found.argmin(axis=1)
            cells = np.arange(len(best)), best
            squares[block, rank], found[cells] = found[cells], np.inf
    return places, squares.clip(0)


def _affinities(rows: Array) -> Array:
    """t-SNE's joint probabilities. Each row's Gaussian is narrowed until it has the perplexity."""
    squares = np.matmul(*_factors(rows, rows))
    np.fill_diagonal(squares, np.inf)
    count = min(3 * _PERPLEXITY, len(rows) - 1)
    near = np.argpartition(squares, count - 1, axis=1)[:, :count]
    gaps = np.take_along_axis(squares, near, axis=1).astype(float)
    gaps -= gaps.min(axis=1, keepdims=True)
    power = np.zeros((len(rows), 1))
    for step in 16 * 0.5 ** np.arange(14):
        shares = np.exp(-gaps * 2**power)
        shares /= shares.sum(axis=1, keepdims=True)
        entropy = -(shares * np.log(shares + 1e-30)).sum(axis=1, keepdims=True)
        power += np.where(entropy > np.log(count / 3), step, -step)
    joint = np.zeros_like(squares)
    np.put_along_axis(joint, near, shares / (2 * len(rows)), axis=1)
    symmetric: Array = joint + joint.T
    return symmetric


def _tsne(affinities: Array, points: Array) -> Array:
    """With the exact gradient. scikit-learn's takes longer to import than this takes to run."""
    rows, columns = np.nonzero(affinities)
    strengths, firsts = affinities[rows, columns], np.searchsorted(rows, np.arange(len(points)))
    for exaggeration, momentum, steps in _STAGES:
        speed, gains = np.zeros_like(points), np.ones_like(points)
        rate = max(len(points) / 12, 50)
        for _ in range(steps):
            gaps = points.T.take(rows, axis=1) - points.T.take(columns, axis=1)
            pulls = gaps * (exaggeration * strengths / (1 + np.square(gaps).sum(axis=0)))
            gradient = np.add.reduceat(pulls, firsts, axis=1).T - _repulsion(points)
            gains = np.where(speed * gradient < 0, gains + 0.2, gains * 0.8).clip(0.01)
            speed = momentum * speed - rate * gains * gradient
            points = points + speed
    return points


def _repulsion(points: Array) -> Array:
    left, right = _factors(points, points, plus=1)
    ones = np.ones(len(points), points.dtype)
    weighed, total = np.column_stack([points, ones]), -float(len(points))
    sums = np.empty_like(weighed)
    for start in range(0, len(points), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        kernel = left[block] @ right
        total += float((np.divide(1, kernel, out=kernel) @ ones).sum())
        sums[block] = np.square(kernel, out=kernel) @ weighed
    pushes: Array = (points * sums[:, 2:] - sums[:, :2]) / total
    return pushes
