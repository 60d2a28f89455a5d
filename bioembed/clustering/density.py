"""UMAP and then HDBSCAN, as in the paper."""

import warnings
from dataclasses import asdict, astuple, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bioembed._util.array_cache import array_digest, cached_array
from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.labels import NOISE, Labels
from bioembed.clustering.projection import DIMENSIONS, NEIGHBOURS, Projection, project
from bioembed.clustering.protocol import Grouping, Hints


@dataclass(frozen=True)
class Hdbscan:
    """HDBSCAN's settings, under its own names."""

    min_cluster_size: int
    min_samples: int
    cluster_selection_epsilon: float
    cluster_selection_method: Literal["eom", "leaf"]


@dataclass(frozen=True)
class Space:
    """One embedder's vectors of some clips, and one clustering of them."""

    name: str
    vectors: NDArray[np.float32]
    clusters: Labels


PAPER = Hdbscan(5, 3, 0.1, "eom")


@dataclass(frozen=True)
class UmapHdbscan:
    """A `Clusterer`. `unit_length` scales the rows first, which the paper does not."""

    settings: Hdbscan
    unit_length: bool = True

    def describe(self) -> dict[str, Any]:
        return {
            "name": "umap-hdbscan",
            "unit_length_rows": self.unit_length,
            "umap": {"n_components": DIMENSIONS, "n_neighbors": NEIGHBOURS},
            "hdbscan": asdict(self.settings),
        }

    def sort(self, vectors: Array, seed: int, hints: Hints) -> Grouping:
        rows = unit_rows(vectors) if self.unit_length else vectors
        clusters = np.full(len(rows), NOISE, dtype=np.intp)
        for part in hints.parts(len(rows)):
            [projection] = project(rows if len(part) == len(rows) else rows[part], [seed])
            own = cluster_labels(projection, self.settings)
            clusters[part] = np.where(own == NOISE, NOISE, own + clusters.max() + 1)
        return Grouping(clusters)


def cluster_labels(projection: Projection, settings: Hdbscan) -> Labels:
    """Each clip's cluster, or `NOISE`."""
    key = array_digest(projection.points), array_digest(projection.place), astuple(settings)
    return cached_array(lambda: run_hdbscan(projection, settings), "hdbscan", key)


def run_hdbscan(projection: Projection, settings: Hdbscan, trees: str | None = None) -> Labels:
    """`trees` is a folder for spanning trees, which depend on `min_samples` alone."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from hdbscan import hdbscan
        from joblib import Memory

        points = projection.points.astype(np.float64)
        labels, *_ = hdbscan(
            points,
            **asdict(settings),
            memory=Memory(trees, verbose=0),
            approx_min_span_tree=False,
            core_dist_n_jobs=1,
        )
    return np.asarray(labels, dtype=np.intp)[projection.place]
