"""Results as JSON, CSV and Markdown files."""

from contextlib import suppress
from pathlib import Path

from bioembed._util.files import write_csv, write_json, write_text
from bioembed._util.text import markdown_text
from bioembed.data.writers import write_skipped
from bioembed.evaluation.results import Estimate, Results, Row
from bioembed.report.bench_tables import heading, notes, tables
from bioembed.report.tables import markdown_table

_METRICS = (
    "nmi",
    "ami",
    "ari",
    "noise",
    "nmi_within_individual",
    "nearest_neighbour",
    "mean_average_precision",
)


def write_results(results: Results, folder: Path) -> None:
    write_json(folder / "results.json", results.to_dict())
    remove_report(folder, "bench", "tsne.png", "tsne.svg")
    records = [_record(row, results) for row in results.rows]
    write_csv(folder / "results.csv", list(records[0]), (record.values() for record in records))
    write_text(folder / "results.md", _markdown(results))
    write_skipped(folder, results.skipped)


def remove_report(folder: Path, command: str, *figures: str) -> None:
    """An earlier run's would mislead beside new results. Anyone else's files stay."""
    with suppress(OSError):
        with (folder / "report.html").open("rb") as stream:
            ours = f"<title>bioembed {command}</title>".encode() in stream.read(1000)
        for name in ("report.html", *figures) if ours else ():
            (folder / name).unlink(missing_ok=True)


def _record(row: Row, results: Results) -> dict[str, object]:
    record: dict[str, object] = {
        "embedder": row.embedder,
        "preset": row.preset,
        "status": row.status,
    }
    for name in _METRICS:
        record |= _columns(name, row.metrics.get(name))
    return record | {
        **_columns("nmi_versus_best", row.versus_best.get("nmi")),
        "clusters": row.clusters,
        "types": results.split["test"]["types"],
        "dimensions": row.dimensions,
        "clips_per_second": row.clips_per_second,
        "clustering": results.protocol["clustering"],
        "optimistic": results.protocol["optimistic"] or row.saw_test_individuals,
        "simulated": results.data["simulated"],
        "message": row.message,
    }


def _columns(name: str, score: Estimate | None) -> dict[str, object]:
    parts = (score.value, score.low, score.high) if score else (None, None, None)
    return dict(zip((name, f"{name}_low", f"{name}_high"), parts, strict=True))


def _markdown(results: Results) -> str:
    blocks = ["# bioembed bench", *map(markdown_text, heading(results))]
    for table in tables(results):
        blocks += [f"## {table.title}", markdown_table(table)]
    blocks.append("\n".join(f"- {markdown_text(note)}" for note in notes(results)))
    return "\n\n".join(blocks) + "\n"
