"""The protocol: one embedder's val and test vectors to its scores."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering import projection
from bioembed.clustering.density import PAPER, Hdbscan, cluster_labels
from bioembed.clustering.labels import Labels
from bioembed.clustering.projection import Projection, project
from bioembed.evaluation import tuning
from bioembed.evaluation.intervals import Resampled
from bioembed.evaluation.metrics import clustering_scores
from bioembed.evaluation.retrieval import retrieval_scores
from bioembed.evaluation.truth import Truth

Mode = Literal["tuned", "paper", "oracle"]

# Raise this when a change makes scores differ from those of earlier runs.
_VERSION = 1
_VAL_SEEDS = 2
_TEST_SEEDS = 3


@dataclass(frozen=True)
class Protocol:
    mode: Mode
    seed: int

    def projections(self, vectors: Array, count: int) -> list[Projection]:
        rows = vectors if self.mode == "paper" else unit_rows(vectors)
        return project(rows, self._seeds(count))

    def describe(self) -> dict[str, Any]:
        return {
            "version": _VERSION,
            "clustering": self.mode,
            "optimistic": self.mode == "oracle",
            "unit_length_rows": self.mode != "paper",
            "umap": {"n_components": projection.DIMENSIONS, "n_neighbors": projection.NEIGHBOURS},
            "umap_seeds": self._seeds(_TEST_SEEDS),
            "val_umap_seeds": self._seeds(_VAL_SEEDS) if self.mode == "tuned" else [],
            "hdbscan": (
                asdict(PAPER)
                if self.mode == "paper"
                else {name: list(values) for name, values in tuning.AXES.items()}
            ),
            "interval": "95%, jackknife over test individuals",
        }

    def _seeds(self, count: int) -> list[int]:
        return [self.seed * _TEST_SEEDS + index for index in range(count)]


@dataclass(frozen=True)
class Scored:
    """`runs` holds the test clips' clusters under each UMAP seed."""

    scores: dict[str, Resampled]
    settings: Hdbscan
    runs: list[Labels]


def tune(vectors: Array, truth: Truth, protocol: Protocol) -> Hdbscan:
    """The settings that suit the val clips."""
    scores = tuning.grid_scores(protocol.projections(vectors, _VAL_SEEDS), truth.types)
    return tuning.central_setting(scores)


def score(vectors: Array, truth: Truth, protocol: Protocol, tuned: Hdbscan | None) -> Scored:
    projections = protocol.projections(vectors, _TEST_SEEDS)
    if protocol.mode == "oracle":
        settings = tuning.best_setting(tuning.grid_scores(projections, truth.types))
    else:
        settings = tuned or PAPER
    runs = [cluster_labels(each, settings) for each in projections]
    return Scored(clustering_scores(runs, truth) | retrieval_scores(vectors, truth), settings, runs)


def best_candidate(blocks: Sequence[Array], truth: Truth) -> tuple[int, list[float]]:
    """The block of val vectors with the best mean average precision, and that of every block."""
    scores = [retrieval_scores(block, truth)["mean_average_precision"].value for block in blocks]
    return int(np.argmax(scores)), scores
