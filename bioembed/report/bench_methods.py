"""The methods of a run of `bench`, written from its own record."""

from collections.abc import Mapping
from typing import Any

from bioembed._util.text import counted
from bioembed.evaluation.results import Results
from bioembed.evaluation.wording import plural_of
from bioembed.report.bench_tables import held_apart_words, units_words
from bioembed.report.citations import HDBSCAN, UMAP
from bioembed.report.methods import data_sentence, distinct_citations, settings_text
from bioembed.tables.folds import FEWEST_FOLDS_TO_SPARE_VAL

_PROTOCOL = (
    "Shi, Itoyama and Nakadai, Bird Vocalization Embedding Extraction Using Self-Supervised "
    "Disentangled Representation Learning, arXiv:2412.20146"
)
_CHOICES = {
    "tuned": "chosen from one grid on the val clips",
    "paper": "fixed in advance",
    "oracle": "chosen on the test labels, which makes the scores optimistic",
}


def bench_methods(results: Results) -> tuple[str, list[str]]:
    """The paragraph, and the works that it rests on."""
    data, protocol = results.data, results.protocol
    rows = [row for row in results.rows if row.status == "ok"]
    tasks = (f"{name} ({task.summary})" for name, task in results.tasks.items() if not task.problem)
    each = (
        f"{row.embedder} ({row.dimensions:,} dimensions{settings_text(row.options, '; ')}"
        f"{settings_text(row.hdbscan, '; HDBSCAN with ')})"
        for row in rows
    )
    text = (
        f"{data_sentence(data['source'], data['simulated'], data['species'])} "
        f"{_division(results)} {_fit(results)}{_clustering(protocol)}"
        f"The tasks were: {'; '.join(tasks)}. "
        f"The 95% intervals are from a jackknife over the test's {units_words(results)}"
        f"{' and over the folds' * bool(results.folds)}. "
        f"The embedders were: {'; '.join(each) or 'none that ran'}. "
        f"This was bioembed {results.run['packages'].get('bioembed', '')} with seed "
        f"{results.run['seed']}."
    )
    sorted_by = (UMAP.text, HDBSCAN.text) * ("umap" in protocol)
    return text, distinct_citations(
        [data["citation"], _PROTOCOL, *sorted_by, *(row.citation for row in rows)]
    )


def _division(results: Results) -> str:
    split = results.split
    if results.held_apart is None:
        return (
            f"Nothing was held apart: all {counted(split['test']['clips'], 'clip')} were scored, "
            "and embedders that learn were fitted on them, without labels."
        )
    if folds := len(results.folds):
        others = "the others" if folds >= FEWEST_FOLDS_TO_SPARE_VAL else "all but the test fold"
        return (
            f"The {units_words(results)} ({counted(split['test']['clips'], 'clip')}) were dealt "
            f"into {folds} folds. Each fold was the test part once, with the next as val and "
            f"{others} as train, and scores are means over folds, weighted by their "
            f"{plural_of(results.units[1])}. Embedders that learn saw each fold's training clips "
            "alone, without labels, unless they are marked as optimistic."
        )
    parts = ", ".join(
        f"{part} ({counted(split[part]['clips'], 'clip')}"
        + (f" of {counted(len(names), 'individual')})" if names else ")")
        for part in ("train", "val", "test")
        for names in [split[part]["individuals"]]
    )
    return (
        f"The {held_apart_words(results)} were divided into {parts}. Embedders that learn saw "
        "training clips alone, without labels, unless they are marked as optimistic."
    )


def _fit(results: Results) -> str:
    own = ", ".join(row.embedder for row in results.rows if row.fit == "own")
    if results.fit == "none":
        return f"Vectors had no fit to the data, except those of {own}. " * bool(own)
    return (
        "Every embedder's vectors were centred, scaled to unit length and whitened by the "
        "differences between neighbours, as learnt from the training clips without labels"
        + (f", except those of {own}, which had a fit already. " if own else ". ")
    )


def _clustering(protocol: Mapping[str, Any]) -> str:
    if protocol["clustering"] == "none":
        return ""
    return (
        f"The test clips' vectors were {_sorting(protocol)}. Scores of clusters are means over "
        f"{len(protocol['umap_seeds'])} seeds, with noise as one cluster. "
    )


def _sorting(protocol: Mapping[str, Any]) -> str:
    if "umap" not in protocol:
        return f"sorted by the clusterer {settings_text(protocol['clusterer'], '(', ')')}"
    return (
        f"{'scaled to unit length, ' * protocol['unit_length_rows']}projected to "
        f"{protocol['umap']['n_components']} dimensions by UMAP "
        f"({protocol['umap']['n_neighbors']} neighbours) and clustered by HDBSCAN, with settings "
        f"{_CHOICES[protocol['clustering']]}"
    )
