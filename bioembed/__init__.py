"""Embeddings of animal vocalizations, and an honest benchmark of embedders.

The public API is the names listed here and in the modules `plugin`, `commands`, `weights`,
`testing` and `sklearn`. Other modules are internal.
"""

from typing import TYPE_CHECKING

from bioembed.data.clips import Clip, Dataset, DatasetSpec, Skipped
from bioembed.embedder import Context, Embedder, EmbedderSpec, Learner, Readiness, TrainingRun
from bioembed.errors import BioembedError, InputError, UnavailableError
from bioembed.lazy import imported_on_use
from bioembed.registry import list_datasets, list_embedders, list_species
from bioembed.species import Species

if TYPE_CHECKING:
    from bioembed.data.load import load_data
    from bioembed.data.named import fetch_data
    from bioembed.data_check import check_data
    from bioembed.embedding.embed import embed
    from bioembed.embedding.load import load_embedder
    from bioembed.embedding.stored import Embeddings, load_embeddings
    from bioembed.evaluation.harness import bench
    from bioembed.evaluation.results import Estimate, Results, Row, load_results
    from bioembed.regression.baseline import accept_baseline
    from bioembed.regression.compare import Change, Comparison, compare
    from bioembed.regression.history import append_history
    from bioembed.repertoire.accumulation import Repertoire
    from bioembed.repertoire.cluster import cluster
    from bioembed.repertoire.clusters import Clusters
    from bioembed.report.history_figure import plot_history
    from bioembed.segmentation.segment import Segments, segment
    from bioembed.training.train import train

__version__ = "0.1.0"

__all__ = [
    "BioembedError",
    "Change",
    "Clip",
    "Clusters",
    "Comparison",
    "Context",
    "Dataset",
    "DatasetSpec",
    "Embedder",
    "EmbedderSpec",
    "Embeddings",
    "Estimate",
    "InputError",
    "Learner",
    "Readiness",
    "Repertoire",
    "Results",
    "Row",
    "Segments",
    "Skipped",
    "Species",
    "TrainingRun",
    "UnavailableError",
    "accept_baseline",
    "append_history",
    "bench",
    "check_data",
    "cluster",
    "compare",
    "embed",
    "fetch_data",
    "list_datasets",
    "list_embedders",
    "list_species",
    "load_data",
    "load_embedder",
    "load_embeddings",
    "load_results",
    "plot_history",
    "segment",
    "train",
]

_IMPORTED_ON_USE = {
    "Change": "regression.compare",
    "Clusters": "repertoire.clusters",
    "Comparison": "regression.compare",
    "Embeddings": "embedding.stored",
    "Estimate": "evaluation.results",
    "Repertoire": "repertoire.accumulation",
    "Results": "evaluation.results",
    "Row": "evaluation.results",
    "Segments": "segmentation.segment",
    "accept_baseline": "regression.baseline",
    "append_history": "regression.history",
    "bench": "evaluation.harness",
    "check_data": "data_check",
    "cluster": "repertoire.cluster",
    "compare": "regression.compare",
    "embed": "embedding.embed",
    "fetch_data": "data.named",
    "load_data": "data.load",
    "load_embedder": "embedding.load",
    "load_embeddings": "embedding.stored",
    "load_results": "evaluation.results",
    "plot_history": "report.history_figure",
    "segment": "segmentation.segment",
    "train": "training.train",
}

if not TYPE_CHECKING:
    __getattr__ = imported_on_use(__name__, _IMPORTED_ON_USE)

    def __dir__() -> list[str]:
        return sorted(__all__)
