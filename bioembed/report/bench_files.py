"""Results as JSON, CSV and Markdown files."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from bioembed._util.files import digest, require_closed, write_csv, write_json, write_text
from bioembed._util.sources import code_of
from bioembed._util.text import markdown_text
from bioembed.errors import InputError
from bioembed.evaluation.intervals import Estimate
from bioembed.evaluation.results import Results, Row
from bioembed.evaluation.suite import load_suite
from bioembed.report.bench_tables import heading, notes, tables
from bioembed.report.tables import TextTable, markdown_table
from bioembed.tables.clips import Item
from bioembed.tables.writers import write_skipped

FIGURES = ("tsne.png", "tsne.svg")
RESULTS = ("results.json", "results.csv", "results.md", "skipped.csv", "suite.json")


def write_results(results: Results, folder: Path, key: str | None = None) -> bool:
    """Returns whether the folder still has the report that `key` stands for. Any other goes."""
    require_closed(*(folder / name for name in RESULTS))
    current = bool(key) and _report_says(folder, f'content="{key}"')
    current = current and all((folder / name).exists() for name in FIGURES)
    if not current:
        remove_report(folder, "bench", *FIGURES)
    write_json(folder / "results.json", results.to_dict())
    with suppress(InputError):  # an earlier suite's index would pass for this run's
        load_suite(folder)
        (folder / "suite.json").unlink()
    write_records(folder / "results.csv", [record_of(row, results) for row in results.rows])
    write_text(folder / "results.md", markdown(heading(results), tables(results), notes(results)))
    write_skipped(folder, results.skipped)
    return current


def report_key(results: Results, test: Sequence[Item]) -> str:
    """All that shapes a report, which takes far longer to make than a cached run's scores."""
    content = results.to_dict()
    content["run"] = [results.run["seed"], results.run["packages"]]
    page = sorted(Path(__file__).with_name("page").iterdir())
    code = [*code_of("bioembed.report.bench_page"), *(file.read_text("utf-8") for file in page)]
    return digest(content, [item.clip.id for item in test], code)


def remove_report(folder: Path, command: str, *figures: str) -> None:
    """An earlier run's would mislead beside new results. Anyone else's files stay."""
    ours = _report_says(folder, f"<title>bioembed {command}</title>")
    with suppress(OSError):
        for name in ("report.html", *figures) if ours else ():
            (folder / name).unlink(missing_ok=True)


def _report_says(folder: Path, text: str) -> bool:
    with suppress(OSError), (folder / "report.html").open("rb") as stream:
        return text.encode() in stream.read(1000)
    return False


def write_records(path: Path, records: Sequence[dict[str, object]]) -> None:
    header = list(dict.fromkeys(name for record in records for name in record))
    write_csv(path, header, ([record.get(name) for name in header] for record in records))


def record_of(row: Row, results: Results) -> dict[str, object]:
    """A line of `results.csv`."""
    record: dict[str, object] = {
        "embedder": row.embedder,
        "preset": row.preset,
        "status": row.status,
    }
    for name in results.scores:
        record |= _columns(name, row.metrics.get(name))
    for task in results.tasks.values():
        record |= _columns(f"{task.main}_versus_best", row.versus_best.get(task.main))
    failures = (f"{task}: {why}" for task, why in row.failures.items())
    record |= {
        "clusters": row.clusters,
        "types": results.split["test"]["types"],
        "dimensions": row.dimensions,
        "clips_per_second": row.clips_per_second,
        "clustering": results.protocol["clustering"],
        "optimistic": results.protocol["optimistic"] or row.saw_test_individuals,
        "simulated": results.data["simulated"],
        "message": row.message or " ".join(failures),
        "dataset": results.data["name"],
        "held_apart": results.held_apart or "nothing",
        "fitted_on_scored_clips": row.fitted_on_scored_clips,
    }
    verdict = results.background.get("embedders", {}).get(row.embedder, {})
    return record | {f"background_{name}": value for name, value in verdict.items()}


def _columns(name: str, score: Estimate | None) -> dict[str, object]:
    parts = (score.value, score.low, score.high) if score else (None, None, None)
    return dict(zip((name, f"{name}_low", f"{name}_high"), parts, strict=True))


def markdown(lead: Iterable[str], grids: Iterable[TextTable], remarks: Iterable[str]) -> str:
    blocks = ["# bioembed bench", *map(markdown_text, lead)]
    for table in grids:
        blocks += [f"## {markdown_text(table.title)}", markdown_table(table)]
    blocks.append("\n".join(f"- {markdown_text(note)}" for note in remarks))
    return "\n\n".join(blocks) + "\n"
