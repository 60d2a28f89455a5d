"""The methods of a project: what `segment`, `cluster` and a person did, from their records."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bioembed._util.files import write_text
from bioembed._util.text import counted, terminal_text
from bioembed.repertoire.clusters import About, Clusters
from bioembed.report import citations
from bioembed.report.agreement_methods import agreement_methods
from bioembed.report.methods import Methods, data_sentence, distinct_citations, settings_text
from bioembed.report.paths import without_full_paths

METHODS_FILES = ("methods.txt", "methods.bib")
# What a clusterer's account may name, with the library that does it and the work to cite.
_NAMED = (("UMAP", "umap-learn", citations.UMAP), ("HDBSCAN", "hdbscan", citations.HDBSCAN))
_SEGMENT_SETTINGS = {
    "embedder": "the embedder {}",
    "min_score": "a score of at least {:g}",
    "threshold_db": "a threshold of {:g} dB above the background",
    "gap_s": "pauses of up to {:g} s",
    "min_duration_s": "a length of at least {:g} s",
    "max_duration_s": "a length of at most {:g} s",
    "bout_gap_s": "pauses of up to {:g} s in a bout",
    "min_bout_s": "bouts of at least {:g} s",
}
_EDITS = {
    "rename": "renaming",
    "merge": "merge",
    "split": "split",
    "move": "move",
    "reject": "rejection",
    "confirm": "confirmation",
    "delete": "deletion",
    "import": "imported table",
    "cut": "new cut",
    "recluster": "new clustering",
    "add": "added clip",
    "resize": "resized clip",
    "answer": "answered question",
    "settle": "settled disagreement",
}


def cluster_methods(found: Clusters, *more: Methods, noun: str | None = "song") -> Methods:
    """`more` tells of later steps. An older record says less, and so does its paragraph.

    noun: what repertoires count, or None to say nothing of them.
    """
    about = found.about
    steps = [
        (_data(about), [about.get("data_citation", "")]),
        (_segmentation(about.get("segmentation")), []),
        (_embedding(found), [about["citation"]]),
        _sorting(found),
        (_assigned(found), []),
        (_edits(found), []),
        agreement_methods(found),
        _repertoires(found, noun) if noun else ("", []),
        *more,
    ]
    text = " ".join(text for text, _ in steps if text)
    works = distinct_citations(work for _, works in steps for work in works)
    return f"{text} {_software(about, works)}", works


def write_methods(methods: Methods, folder: Path) -> None:
    text, works = methods
    lines = [text, "", *works]
    write_text(folder / METHODS_FILES[0], "".join(f"{terminal_text(line)}\n" for line in lines))
    write_text(folder / METHODS_FILES[1], citations.bibtex(works))


def listed(parts: Iterable[str]) -> str:
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def _data(about: About) -> str:
    measured = " That profile was measured from the clips themselves, with no labels."
    species = about["species"]
    text = data_sentence(without_full_paths(about["data"]), about["simulated"], species)
    return text + measured if species["name"] == "auto" else text


def _segmentation(record: Mapping[str, Any] | None) -> str:
    if record is None:
        return ""
    if not record:
        return "The clips were found by bioembed's segment, whose settings were not kept with them."
    settings = record["settings"]
    low, high = settings["band_hz"]
    sought = f"{settings['unit'].capitalize()}s"
    if "examples" in settings:
        sought = f"Sounds like {counted(settings['examples'], 'example')}"
    used = [
        f"{words.format(settings[name])}{' (measured)' * (name in settings.get('measured', ()))}"
        for name, words in _SEGMENT_SETTINGS.items()
        if settings.get(name)
    ]
    edited = " Their list was then edited by hand." * record["edited"]
    return (
        f"{sought} were found by bioembed's segment (version {record['bioembed']}) between "
        f"{low:,.0f} and {high:,.0f} Hz, with {listed(used or ['no limits'])}.{edited}"
    )


def _embedding(found: Clusters) -> str:
    about = found.about
    settings = settings_text({"version": about.get("version"), **about["options"]}, " (", ")")
    skipped = f" Another {counted(len(found.skipped), 'clip')} could not be used."
    how = f"was embedded with {about['embedder']}{settings}"
    if about["weights"].get("given"):
        how = f"had a vector that was made beforehand ({about['embedder']})"
    fit = (
        " With no labels, the vectors were centred, scaled to unit length, reduced to their "
        "principal components and whitened by the differences between nearest neighbours."
    )
    earlier = ""
    if first := about.get("sorted_with"):
        settings = settings_text({"version": first["version"], **first["options"]}, " (", ")")
        earlier = f" The first sorting was of earlier vectors, from {first['embedder']}{settings}."
    return (
        f"Each of {counted(len(found.clips), 'clip')} {how}."
        f"{skipped * bool(found.skipped)}{fit * bool(about.get('fit'))}{earlier}"
    )


def _sorting(found: Clusters) -> Methods:
    about = found.about
    if about["kept_labels"]:
        return "The types are the labels that came with the data; nothing was clustered.", []
    first = "first " * bool(about.get("assigned") or about.get("edits", {}).get("add"))
    whose = "each individual" if about["per_individual"] else "all individuals together"
    start = f"With no labels, the {first}clips{f' of {whose}' * (len(found.repertoires) > 1)} were"
    clusterer = dict(about.get("clusterer") or {"name": "default", "merge": about["merge"]})
    name, method = clusterer.pop("name", "unnamed"), clusterer.pop("method", "")
    if name == "default" and not method:
        method = _first_method(found)
    if name == "umap-hdbscan":
        text = (
            f"{start} {'scaled to unit length, ' * clusterer['unit_length_rows']}projected by "
            f"UMAP ({settings_text(clusterer['umap'])}) and clustered by HDBSCAN "
            f"({settings_text(clusterer['hdbscan'])})."
        )
    else:
        whom = "bioembed's own clusterer" if name == "default" else f"the clusterer {name}"
        text = f"{start} sorted by {whom}{settings_text(clusterer, ' (', ')')}. {method}".strip()
    if counts := about.get("count_range"):
        low, high = counts
        spread = f"ranged from {low} to {high}" if low < high else f"was always {low}"
        text += f" Over those draws the number of types {spread}."
    return text, [work.text for word, _, work in _NAMED if word in text]


def _first_method(found: Clusters) -> str:
    """Version 1 of our clusterer, which stored projects may be from, gave no account of itself."""
    apart = found.about["per_individual"]
    sizes = Counter(clip.individual if apart else None for clip in found.clips).values()
    ways = ("UMAP and HDBSCAN" if size >= 250 else "Ward's method" for size in sorted(sizes))
    return (
        f"It cut them into groups by {' or '.join(dict.fromkeys(ways))}, joined like groups by "
        "average linkage, and gave each clip to the nearest centre, or to noise if that was far."
    )


def _assigned(found: Clusters) -> str:
    if not (count := found.about.get("assigned")):
        return ""
    return (
        f"Of all clips, {count:,} came later and took no part in that. bioembed's assign gave each "
        "the type that it was most like, or else left it unknown or in a candidate for a new type."
    )


def _edits(found: Clusters) -> str:
    """`about["edits"]` counts the edits that stand, by kind."""
    made = sorted(found.about.get("edits", {}).items())
    edits = {kind: count for kind, count in made if kind not in ("note", "assign")}
    if not edits:
        return "" if found.about["kept_labels"] else "No clip was corrected by hand."
    kinds = listed(
        counted(count, _EDITS.get(kind, f"{kind} edit")) for kind, count in edits.items()
    )
    return (
        f"The types were then edited ({kinds}), which left {counted(len(found.names), 'type')}, "
        f"with {counted(int(found.confirmed.sum()), 'clip')} confirmed and "
        f"{found.rejected.sum():,} rejected as no vocalization."
    )


def _repertoires(found: Clusters, noun: str) -> Methods:
    text = f"Repertoires count the clips of one event as one {noun}, and their curves are rarefied."
    if not any(each.coverage >= 0 for each in found.repertoires):
        return text, []
    coverage = f"Coverage follows Good (1953), with each {noun} of no type counted as a new type."
    return f"{text} {coverage}", [citations.GOOD.text]


def _software(about: About, works: list[str]) -> str:
    idle = {library for _, library, work in _NAMED if work.text not in works}
    versions = about.get("packages", {}).items()
    packages = (f"{name} {version}" for name, version in versions if name not in idle)
    used = f" ({text})" if (text := ", ".join(packages)) else ""
    return f"The types were made with bioembed {about['bioembed']}{used} and seed {about['seed']}."
