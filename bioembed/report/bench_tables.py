"""The tables and notes of `bench`."""

from bioembed._util.text import counted
from bioembed.core.species import SCOPE_WORDS
from bioembed.evaluation.results import Estimate, Results, Row
from bioembed.report.tables import TextTable, data_line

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


def heading(results: Results) -> list[str]:
    data, test = results.data, results.split["test"]
    return [
        data_line(data["source"], data["simulated"], data["species"]["name"]),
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
