"""Two-dimensional maps of a space. They are for looking at: no score or cluster uses them."""

import math
import statistics
import warnings

import numpy as np

from bioembed._util.array_cache import array_digest, cached_array
from bioembed._util.arrays import Array, distinct_rows, unit_rows
from bioembed.clustering.labels import Labels
from bioembed.clustering.projection import FEWEST_CLIPS, project
from bioembed.vectors.axes import principal_axes
from bioembed.vectors.neighbours import nearest

MOST_FOR_TSNE = 3000
PERPLEXITY = 30
_COMPONENTS = 50
_ITERATIONS = 500
_QUICK_ITERATIONS = 350
_BESIDE = 6
_FOLDS_APART = 1.6


def sample_of(count: int, most: int, seed: int) -> Labels:
    """Places in rising order: all of them, or `most` at random."""
    return np.sort(np.random.RandomState(seed).permutation(count)[:most])


def map_of(vectors: Array, seed: int) -> tuple[str, Array]:
    """The name of the method, and a point for each row. t-SNE is too slow for many."""
    rows, place = distinct_rows(unit_rows(vectors))
    if len(rows) > MOST_FOR_TSNE:
        return "UMAP", project(rows, [seed], dimensions=2)[0].points[place]
    centred = rows - rows.mean(axis=0)
    if len(rows) < FEWEST_CLIPS or rows.shape[1] < 2:
        padded = np.pad(centred, ((0, max(2 - len(rows), 0)), (0, 2)))
        return "PCA", _components(padded, 2)[place]
    settings = array_digest(rows), seed, PERPLEXITY, _COMPONENTS, _ITERATIONS
    return "t-SNE", cached_array(lambda: _tsne(centred, seed), "t-sne", settings)[place]


def maps_of_folds(vectors: Array, folds: Labels, seed: int) -> tuple[str, Array]:
    """A map for each fold, in reading order, since each may have had a fit of its own."""
    numbers = np.unique(folds)
    across = math.ceil(math.sqrt(len(numbers)))
    points, methods = np.zeros((len(vectors), 2), np.float32), []
    for place, number in enumerate(numbers):
        method, own = map_of(vectors[folds == number], seed)
        own = (own - own.min(axis=0)) / max(float(np.ptp(own, axis=0).max()), 1e-9)
        points[folds == number] = own + _FOLDS_APART * np.array(
            [place % across, -(place // across)]
        )
        methods.append(method)
    return statistics.mode(methods), points


class QuickMap:
    """t-SNE of some landmarks. Any other clip lies between the landmarks that it is most like."""

    def __init__(self, unit: Array, seed: int) -> None:
        rows, _ = distinct_rows(unit)
        self._mean = rows.mean(axis=0)
        centred = rows - self._mean
        self._axes, self._seed = principal_axes(centred, _COMPONENTS)[0], seed
        self._landmarks = reduced = centred @ self._axes
        self.method = "t-SNE" if min(len(rows) / FEWEST_CLIPS, rows.shape[1] / 2) >= 1 else "PCA"
        if self.method == "PCA":
            points = np.pad(reduced, ((0, 0), (0, 2)))[:, :2]
        else:
            settings = array_digest(rows), seed
            points = cached_array(lambda: _tsne(reduced, seed, quick=True), "quick", settings)
        self._points = (points - points.min(axis=0)) * (100 / max(np.ptp(points), 1e-9))

    def place(self, unit: Array) -> Array:
        """Points from about 0 to 100."""
        reduced = unit @ self._axes - self._mean @ self._axes
        places, distances = nearest(reduced, self._landmarks, min(4, len(self._landmarks)))
        around = self._points[places]
        # A neighbour from another part of the map would pull the clip into the gap between them.
        beside = np.linalg.norm(around - around[:, :1], axis=2) < _BESIDE
        weights = beside / np.square(distances + 1e-6)
        points = np.einsum("ij,ijk->ik", weights / weights.sum(axis=1, keepdims=True), around)
        # Clips that have one landmark to go by would hide each other.
        scatter = np.random.RandomState(self._seed).normal(0, 0.25, points.shape)
        placed: Array = (points + scatter * (distances[:, :1] > 1e-3)).astype(np.float32)
        return placed


def _components(centred: Array, count: int) -> Array:
    return centred @ principal_axes(centred, count)[0]


def _tsne(centred: Array, seed: int, *, quick: bool = False) -> Array:
    from sklearn.manifold import TSNE

    tsne = TSNE(
        perplexity=min(PERPLEXITY / (1 + quick), (len(centred) - 1) / 3),
        max_iter=_QUICK_ITERATIONS if quick else _ITERATIONS,
        angle=0.8 if quick else 0.5,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore"):
        points: Array = tsne.fit_transform(_components(centred, _COMPONENTS))
    return points
