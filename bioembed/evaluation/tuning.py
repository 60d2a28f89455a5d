"""Choose HDBSCAN's settings from one grid, by their AMI against known types."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bioembed._util.array_cache import array_digest, cached_array
from bioembed.clustering.density import Hdbscan, run_hdbscan
from bioembed.clustering.labels import Labels
from bioembed.clustering.projection import Projection
from bioembed.evaluation.metrics import agreement

AXES: dict[str, tuple[Any, ...]] = {
    "min_cluster_size": (5, 10, 15, 25),
    "min_samples": (3, 5, 10),
    "cluster_selection_epsilon": (0.0, 0.1, 0.3),
    "cluster_selection_method": ("eom", "leaf"),
}
GRID = [Hdbscan(*values) for values in product(*AXES.values())]
# Settings this close to the best AMI count as tied with it.
TIE = 0.005


def grid_scores(projections: Sequence[Projection], types: Labels) -> NDArray[np.float64]:
    """The mean AMI of each setting in `GRID`."""
    truth = array_digest(types)
    scores = [
        cached_array(
            partial(_score_grid, projection, types),
            *("grid", array_digest(projection.points), array_digest(projection.place), truth),
        )
        for projection in projections
    ]
    mean: NDArray[np.float64] = np.mean(scores, axis=0)
    return mean


def best_setting(scores: NDArray[np.float64]) -> Hdbscan:
    return GRID[int(np.argmax(scores))]


def central_setting(scores: NDArray[np.float64]) -> Hdbscan:
    """The middle of the best plateau.

    A few individuals give many ties, and a setting at a plateau's edge is the first to fail on
    other individuals.
    """
    places = np.array(list(np.ndindex(*(len(values) for values in AXES.values()))))
    tied = np.flatnonzero(scores >= scores.max() - TIE)
    off_centre = np.square(places[tied] - places[tied].mean(axis=0)).sum(axis=1)
    return GRID[int(tied[np.lexsort((-scores[tied], off_centre.round(9)))[0]])]


def _score_grid(projection: Projection, types: Labels) -> NDArray[np.float64]:
    seen: dict[bytes, float] = {}  # many settings give the same clusters
    scores = []
    with TemporaryDirectory() as trees:
        for settings in GRID:
            labels = run_hdbscan(projection, settings, trees)
            if labels.tobytes() not in seen:
                seen[labels.tobytes()] = agreement("ami", types, labels)
            scores.append(seen[labels.tobytes()])
    return np.array(scores)
