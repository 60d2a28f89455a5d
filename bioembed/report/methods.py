"""The report's paragraph of methods, written from the run's own record."""

from collections.abc import Iterable, Mapping
from typing import Any

from bioembed._util.text import counted
from bioembed.clustering.default import FEWEST_FOR_UMAP, MOST_FOR_FULL_EPSILON
from bioembed.evaluation.results import Results
from bioembed.repertoire.clusters import Clusters

_PROTOCOL = (
    "Shi, Itoyama and Nakadai, Bird Vocalization Embedding Extraction Using Self-Supervised "
    "Disentangled Representation Learning, arXiv:2412.20146"
)
_METHODS = (
    "McInnes and Healy (2018), UMAP: Uniform Manifold Approximation and Projection for Dimension "
    "Reduction, arXiv:1802.03426",
    "McInnes, Healy and Astels (2017), hdbscan: Hierarchical density based clustering, Journal of "
    "Open Source Software 2(11)",
    "van der Maaten and Hinton (2008), Visualizing High-Dimensional Data Using t-SNE, Journal of "
    "Machine Learning Research 9:2579-2605",
)
_CHOICES = {
    "tuned": "chosen from one grid on the val individuals",
    "paper": "fixed in advance",
    "oracle": "chosen on the test labels, which makes the scores optimistic",
}


def bench_methods(results: Results) -> tuple[str, list[str]]:
    """The paragraph, and the works that it rests on."""
    data, split, protocol = results.data, results.split, results.protocol
    rows = [row for row in results.rows if row.status == "ok"]
    parts = ", ".join(
        f"{len(split[part]['individuals'])} {part} ({counted(split[part]['clips'], 'clip')})"
        for part in ("train", "val", "test")
    )
    each = (
        f"{row.embedder} ({row.dimensions:,} dimensions{_settings(row.options, '; ')}"
        f"{_settings(row.hdbscan, '; HDBSCAN with ')})"
        for row in rows
    )
    text = (
        f"{_data(data['source'], data['simulated'], data['species'])} The individuals were divided "
        f"into {parts}. Embedders that learn saw training clips alone, without labels, unless "
        "they are marked as optimistic. The test clips' vectors were "
        f"{_sorting(protocol)}. Scores are means over "
        f"{len(protocol['umap_seeds'])} seeds, with noise as one cluster, and their 95% "
        "intervals are from a jackknife over the test individuals. "
        f"The embedders were: {'; '.join(each) or 'none that ran'}. "
        f"This was bioembed {results.run['packages'].get('bioembed', '')} with seed "
        f"{results.run['seed']}."
    )
    return text, _distinct([data["citation"], _PROTOCOL, *_METHODS, *(r.citation for r in rows)])


def _sorting(protocol: Mapping[str, Any]) -> str:
    if "umap" not in protocol:
        return f"sorted by the clusterer {_settings(protocol['clusterer'], '(', ')')}"
    return (
        f"{'scaled to unit length, ' * protocol['unit_length_rows']}projected to "
        f"{protocol['umap']['n_components']} dimensions by UMAP "
        f"({protocol['umap']['n_neighbors']} neighbours) and clustered by HDBSCAN, with settings "
        f"{_CHOICES[protocol['clustering']]}"
    )


def cluster_methods(found: Clusters, data_citation: str) -> tuple[str, list[str]]:
    about, species = found.about, found.about["species"]
    hdbscan = {name: value for name, value in species.items() if "cluster" in name}
    whose = "each individual" if about["per_individual"] else "all individuals together"
    crowded = (
        f"; for n clips over {MOST_FOR_FULL_EPSILON:,}, epsilon times the square root of "
        f"{MOST_FOR_FULL_EPSILON:,}/n"
    ) * (len(found.clips) > MOST_FOR_FULL_EPSILON)
    sorting = (
        "The clusters are the labels that came with the data."
        if about["kept_labels"]
        else f"The clips of {whose} were sorted by the clusterer ({_settings(about['clusterer'])})."
        if about["clusterer"].get("name") != "default"
        else f"With no labels, the clips of {whose} "
        f"were cut into groups: by Ward's method where they were under {FEWEST_FOR_UMAP}, and else "
        f"by UMAP (4 dimensions) and HDBSCAN ({_settings(hdbscan)}, "
        f"min_samples={species['min_samples']}{crowded}). Groups with like centres were joined by "
        f"average linkage (merge={about['merge']:g}), and each clip went to the nearest centre, "
        "or to noise if that was far."
    )
    text = (
        f"{_data(about['data'], about['simulated'], species)} Each of "
        f"{counted(len(found.clips), 'clip')} was embedded with {about['embedder']}"
        f"{_settings(about['options'], ' (', ')')} and scaled to unit length. {sorting} "
        "Repertoires count one song for each event, and their curves are by rarefaction. "
        f"This was bioembed {about['bioembed']} with seed {about['seed']}."
    )
    return text, _distinct([data_citation, about["citation"], *_METHODS])


def _data(source: str, simulated: bool, species: Mapping[str, Any]) -> str:
    return (
        f"The {'simulated songs' if simulated else 'recordings'} of {source} were read as species "
        f"{species['name']} ({species['sample_rate']:,} Hz; {species['n_mels']} mel bands from "
        f"{species['fmin_hz']:,.0f} to {species['fmax_hz']:,.0f} Hz; window {species['n_fft']}, "
        f"hop {species['hop']})."
    )


def _settings(options: Mapping[str, Any], before: str = "", after: str = "") -> str:
    given = [f"{name}={value}" for name, value in options.items() if value not in (None, "")]
    return f"{before}{', '.join(given)}{after}" if given else ""


def _distinct(citations: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, citations)))
