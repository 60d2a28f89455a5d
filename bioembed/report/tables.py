"""The text of the results' tables and notes, which the terminal and Markdown share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bioembed._util.text import counted, markdown_text
from bioembed.core.species import SCOPE_WORDS
from bioembed.evaluation.results import Estimate, Results, Row

if TYPE_CHECKING:
    from bioembed.repertoire.clusters import Clusters

_SPLITS = {
    "given": "the data's own split",
    "individual": "split by individual",
    "site": "split by site",
}
_MODES = {
    "tuned": "tuned on the val individuals",
    "paper": "the paper's fixed settings",
    "oracle": "oracle, chosen on the test labels and so OPTIMISTIC",
    "default": "the default of `cluster`",
    "custom": "a clusterer given in Python",
}


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    lines: list[list[str]]


def markdown_table(table: TextTable) -> str:
    header, *lines = ([markdown_text(c) for c in line] for line in [table.header, *table.lines])
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *lines))


def heading(results: Results) -> list[str]:
    data, test = results.data, results.split["test"]
    return [
        _data_line(data["source"], data["simulated"], data["species"]["name"]),
        f"Test: {counted(test['clips'], 'clip')}, {counted(test['types'], 'type')}, "
        f"{counted(len(test['individuals']), 'individual')} ({_SPLITS[results.split['method']]}). "
        f"Labels are taken as {SCOPE_WORDS[data['labels']]}.",
        f"Clustering: {_MODES[results.protocol['clustering']]}.",
    ]


def tables(results: Results) -> list[TextTable]:
    """Two tables, each narrow enough for a terminal. The best embedder comes first."""
    scored = sorted(
        (row for row in results.rows if row.status == "ok"),
        key=lambda row: -row.metrics["nmi"].value,
    )
    others = [row for row in results.rows if row.status != "ok"]
    optimistic = " (optimistic)" if results.protocol["optimistic"] else ""
    within = ["nmi_within_individual"] * any("nmi_within_individual" in r.metrics for r in scored)
    headline = TextTable(
        f"Agreement of clusters with types{optimistic}",
        ["embedder", "NMI (95% interval)", "against the best", "AMI", "ARI"],
        [
            [
                row_name(row),
                interval_text(row.metrics["nmi"], ""),
                "best"
                if row.embedder == results.best
                else interval_text(row.versus_best["nmi"], "+"),
                *_values(row, "ami", "ari"),
            ]
            for row in scored
        ]
        + [[row_name(row), row.status, "", "", ""] for row in others],
    )
    details = TextTable(
        f"Details{optimistic}",
        [
            "embedder",
            "clusters",
            "noise",
            *["own NMI"] * len(within),
            "NN",
            "mAP",
            "dims",
            "clips/s",
        ],
        [
            [
                row_name(row),
                f"{row.clusters:.0f}/{results.split['test']['types']}",
                f"{row.metrics['noise'].value:.0%}",
                *_values(row, *within, "nearest_neighbour", "mean_average_precision"),
                f"{row.dimensions:,}",
                speed_text(row),
            ]
            for row in scored
        ],
    )
    return [headline, details] if scored else [headline]


def notes(results: Results) -> list[str]:
    lines = []
    test = results.split["test"]
    if results.best is not None:
        lines.append(
            "clusters: found/true types. NN and mAP: nearest neighbour and mean average precision, "
            "without UMAP. clips/s: without decoding."
        )
    if any("nmi_within_individual" in row.metrics for row in results.rows):
        lines.append("own NMI: within each individual that has several types.")
    if floor := results.site_floor:
        lines.append(f"The site alone gives NMI {floor['nmi']:.3f} and AMI {floor['ami']:.3f}.")
    if lonely := test["queries_without_answer"]:
        lines.append(
            f"NN and mAP leave out {counted(lonely, 'clip')} with no match in another event."
        )
    if len(test["individuals"]) < 10:
        lines.append(
            f"With {counted(len(test['individuals']), 'test individual')}, intervals are rough."
        )
    if results.skipped:
        lines.append(f"Skipped {counted(len(results.skipped), 'clip')}.")
    for row in results.rows:
        if row.status != "ok":
            lines.append(f"{row.embedder} ({row.status}): {row.message}")
        if row.changed_options:
            changes = ", ".join(f"{name}={row.options[name]}" for name in row.changed_options)
            lines.append(f"{row_name(row)} ran with {changes}.")
        if row.chosen:
            lines.append(f"{row.embedder}: {row.chosen} was chosen on the val individuals.")
        if note := row.weights.get("note"):
            lines.append(f"{row.embedder}: {note}")
        if row.saw_test_individuals:
            lines.append(
                f"* {row.embedder} was trained on test individuals: its score is OPTIMISTIC."
            )
    return lines


def cluster_heading(found: Clusters) -> list[str]:
    about, noise = found.about, int((found.clusters < 0).sum())
    how = "the data's own labels" if about["kept_labels"] else f"sorted by {about['embedder']}"
    return [
        _data_line(about["data"], about["simulated"], about["species"]["name"]),
        f"{counted(len(found.clips), 'clip')} in {counted(len(found.names), 'cluster')} ({how}"
        f"{', for each individual' * about['per_individual']}), and {noise:,} noise."
        + f" Skipped {counted(len(found.skipped), 'clip')}."
        * bool(found.skipped),
    ]


def repertoire_table(found: Clusters) -> TextTable:
    lines = [
        [
            each.individual or "(unnamed)",
            *(f"{n:,}" for n in (each.clips, each.songs, each.noise, each.types)),
            f"{each.types_heard_once:,}",
            f"{each.coverage:.0%}",
        ]
        for each in found.repertoires
    ]
    header = ["individual", "clips", "songs", "noise", "types", "heard once", "coverage"]
    return TextTable("Repertoires", header, lines)


def repertoire_notes(found: Clusters) -> list[str]:
    lines = [
        "songs: clips of one event count once. noise: songs in no cluster. coverage: the chance "
        "that the next song is of a known type. Types with fewer than three clips are missed."
    ]
    if sorted_together(found):
        lines.append(
            "All individuals were sorted together, so each misplaced song adds a type to its "
            "singer, and these counts can be far too high. For repertoires, use --per-individual."
        )
    return lines


def sorted_together(found: Clusters) -> bool:
    apart = found.about["per_individual"] or found.about["kept_labels"]
    return len(found.repertoires) > 1 and not apart


def _data_line(source: str, simulated: bool, species: str) -> str:
    return f"{'SIMULATED data' if simulated else 'Data'}: {source} (species {species})"


def row_name(row: Row) -> str:
    name = f"{row.embedder} ({row.preset})" if row.preset else row.embedder
    return f"{name}*" if row.saw_test_individuals else name


def speed_text(row: Row) -> str:
    return f"{row.clips_per_second:,.{0 if (row.clips_per_second or 0) >= 10 else 2}f}"


def _values(row: Row, *names: str) -> list[str]:
    return [f"{row.metrics[name].value:z.3f}" if name in row.metrics else "-" for name in names]


def interval_text(score: Estimate, sign: str) -> str:
    value = f"{score.value:{sign}z.3f}"
    if score.low is None or score.high is None:
        return value
    return f"{value} ({score.low:{sign}z.2f}, {score.high:{sign}z.2f})"
