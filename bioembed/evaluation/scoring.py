"""The protocol: one embedder's val and test vectors to its scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.density import PAPER, UmapHdbscan
from bioembed.clustering.labels import Labels
from bioembed.clustering.named import as_clusterer, sorted_by
from bioembed.clustering.projection import project
from bioembed.clustering.protocol import Clusterer, Hints
from bioembed.core.species import Species
from bioembed.evaluation import tuning
from bioembed.evaluation.intervals import Resampled
from bioembed.evaluation.metrics import clustering_scores
from bioembed.evaluation.retrieval import retrieval_scores
from bioembed.evaluation.truth import Truth

Mode = Literal["tuned", "paper", "oracle", "default"]

# Raise this when a change makes scores differ from those of earlier runs.
_VERSION = 1
_VAL_SEEDS = 2
_TEST_SEEDS = 3


@dataclass(frozen=True)
class Protocol:
    """`clusterer` is None where each embedder gets the settings of HDBSCAN that suit it best."""

    mode: str
    seed: int
    clusterer: Clusterer | None

    def seeds(self, count: int = _TEST_SEEDS) -> list[int]:
        return [self.seed * _TEST_SEEDS + index for index in range(count)]

    def describe(self) -> dict[str, Any]:
        if self.clusterer is None:
            grid = {name: list(values) for name, values in tuning.AXES.items()}
            method = {**UmapHdbscan(PAPER).describe(), "hdbscan": grid}
        else:
            method = self.clusterer.describe()
        if self.mode in ("tuned", "paper", "oracle"):
            del method["name"]
        else:
            method = {"clusterer": method}
        return {
            "version": _VERSION,
            "clustering": self.mode,
            "optimistic": self.mode == "oracle",
            **method,
            "umap_seeds": self.seeds(),
            "val_umap_seeds": self.seeds(_VAL_SEEDS) if self.mode == "tuned" else [],
            "interval": "95%, jackknife over test individuals",
        }


def protocol_for(clustering: Mode | Clusterer, species: Species, seed: int) -> Protocol:
    mode = clustering if isinstance(clustering, str) else "custom"
    chosen = mode in ("tuned", "oracle")
    return Protocol(mode, seed, None if chosen else as_clusterer(clustering, species))


@dataclass(frozen=True)
class Scored:
    """`runs` holds the test clips' clusters under each seed."""

    scores: dict[str, Resampled]
    clusterer: Clusterer
    runs: list[Labels]


def tune(vectors: Array, truth: Truth, protocol: Protocol) -> Clusterer:
    """UMAP and HDBSCAN, with the settings that suit the val clips."""
    projections = project(unit_rows(vectors), protocol.seeds(_VAL_SEEDS))
    return UmapHdbscan(tuning.central_setting(tuning.grid_scores(projections, truth.types)))


def score(vectors: Array, truth: Truth, protocol: Protocol, tuned: Clusterer | None) -> Scored:
    clusterer = tuned or protocol.clusterer
    if clusterer is None:  # the oracle
        projections = project(unit_rows(vectors), protocol.seeds())
        clusterer = UmapHdbscan(tuning.best_setting(tuning.grid_scores(projections, truth.types)))
    # No hints: who made a clip may be the very thing that its label says.
    runs = [sorted_by(clusterer, vectors, seed, Hints()).clusters for seed in protocol.seeds()]
    scores = clustering_scores(runs, truth) | retrieval_scores(vectors, truth)
    return Scored(scores, clusterer, runs)


def best_candidate(blocks: Sequence[Array], truth: Truth) -> tuple[int, list[float]]:
    """The block of val vectors with the best mean average precision, and that of every block."""
    scores = [retrieval_scores(block, truth)["mean_average_precision"].value for block in blocks]
    return int(np.argmax(scores)), scores
