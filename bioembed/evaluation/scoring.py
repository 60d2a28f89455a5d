"""The protocol: how one embedder's test vectors are sorted into clusters."""

from dataclasses import dataclass
from typing import Any, Literal

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.density import PAPER, UmapHdbscan
from bioembed.clustering.named import as_clusterer
from bioembed.clustering.projection import project
from bioembed.clustering.protocol import Clusterer
from bioembed.embedding.shared_fit import Fit
from bioembed.evaluation import tuning
from bioembed.evaluation.trial import Trial

Mode = Literal["tuned", "paper", "oracle", "default"]

# Raise this when a change makes scores differ from those of earlier runs.
_VERSION = 1
_VAL_SEEDS = 2
_TEST_SEEDS = 3


@dataclass(frozen=True)
class Protocol:
    """`clusterer` is None where each embedder gets the settings of HDBSCAN that suit it best.

    `mode` is `none` where no task needs clusters.
    """

    mode: str
    seed: int
    clusterer: Clusterer | None
    fit: Fit

    def seeds(self, count: int = _TEST_SEEDS) -> list[int]:
        return [self.seed * _TEST_SEEDS + index for index in range(count)]

    def describe(self) -> dict[str, Any]:
        common = {
            "version": _VERSION,
            "fit": self.fit,
            "clustering": self.mode,
            "optimistic": self.mode == "oracle",
        }
        if self.mode == "none":
            return common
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
            **common,
            **method,
            "umap_seeds": self.seeds(),
            "val_umap_seeds": self.seeds(_VAL_SEEDS) if self.mode == "tuned" else [],
        }


def protocol_for(clustering: str | Clusterer, fit: Fit, seed: int) -> Protocol:
    mode = clustering if isinstance(clustering, str) else "custom"
    chosen = mode in ("tuned", "oracle", "none")
    return Protocol(mode, seed, None if chosen else as_clusterer(clustering), fit)


def tune(vectors: Array, val: Trial, protocol: Protocol) -> Clusterer:
    """UMAP and HDBSCAN, with the settings that suit the val clips."""
    projections = project(unit_rows(vectors), protocol.seeds(_VAL_SEEDS))
    return UmapHdbscan(tuning.central_setting(tuning.grid_scores(projections, val.types)))


def oracle(vectors: Array, test: Trial, protocol: Protocol) -> Clusterer:
    projections = project(unit_rows(vectors), protocol.seeds())
    return UmapHdbscan(tuning.best_setting(tuning.grid_scores(projections, test.types)))
