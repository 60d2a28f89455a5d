"""What the reports' paragraphs of methods share."""

from collections.abc import Iterable, Mapping
from typing import Any

METHODS = (
    "McInnes and Healy (2018), UMAP: Uniform Manifold Approximation and Projection for Dimension "
    "Reduction, arXiv:1802.03426",
    "McInnes, Healy and Astels (2017), hdbscan: Hierarchical density based clustering, Journal of "
    "Open Source Software 2(11)",
    "van der Maaten and Hinton (2008), Visualizing High-Dimensional Data Using t-SNE, Journal of "
    "Machine Learning Research 9:2579-2605",
)


def data_sentence(source: str, simulated: bool, species: Mapping[str, Any]) -> str:
    return (
        f"The {'simulated songs' if simulated else 'recordings'} of {source} were read as species "
        f"{species['name']} ({species['sample_rate']:,} Hz; {species['n_mels']} mel bands from "
        f"{species['fmin_hz']:,.0f} to {species['fmax_hz']:,.0f} Hz; window {species['n_fft']}, "
        f"hop {species['hop']})."
    )


def settings_text(options: Mapping[str, Any], before: str = "", after: str = "") -> str:
    given = [f"{name}={value}" for name, value in options.items() if value not in (None, "")]
    return f"{before}{', '.join(given)}{after}" if given else ""


def distinct_citations(citations: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, citations)))
