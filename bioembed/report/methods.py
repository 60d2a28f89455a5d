"""What the reports' paragraphs of methods share."""

from collections.abc import Iterable, Mapping
from typing import Any

from bioembed.audio.expansion import expansion_text
from bioembed.report.citations import TSNE, UMAP

Methods = tuple[str, list[str]]  # a paragraph, and the works that it cites


def data_sentence(source: str, simulated: bool, species: Mapping[str, Any]) -> str:
    expansion = species.get("time_expansion", 1)
    heard = f" Models of a fixed sample rate heard them {expansion_text(expansion)}."
    return (
        f"The {'simulated songs' if simulated else 'recordings'} of {source} were read as species "
        f"{species['name']} ({species['sample_rate']:,} Hz; {species['n_mels']} mel bands from "
        f"{species['fmin_hz']:,.0f} to {species['fmax_hz']:,.0f} Hz; window {species['n_fft']}, "
        f"hop {species['hop']}).{heard if expansion != 1 else ''}"
    )


def with_maps(methods: Methods, ways: Iterable[str]) -> Methods:
    """Add how a report's maps were drawn, which depends on the number of clips."""
    text, works = methods
    if used := list(dict.fromkeys(ways)):
        text += f" The report's map, which is for looking at only, is by {' or '.join(used)}."
    cited = (work.text for way, work in (("t-SNE", TSNE), ("UMAP", UMAP)) if way in used)
    return text, distinct_citations([*works, *cited])


def settings_text(options: Mapping[str, Any], before: str = "", after: str = "") -> str:
    given = [f"{name}={value}" for name, value in options.items() if value not in (None, "")]
    return f"{before}{', '.join(given)}{after}" if given else ""


def distinct_citations(citations: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, citations)))
