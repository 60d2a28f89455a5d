"""Results as JSON, CSV and Markdown files."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from bioembed._util.code_keys import own_code
from bioembed._util.files import digest, require_closed, write_json, write_text
from bioembed._util.text import markdown_text
from bioembed.errors import InputError
from bioembed.evaluation.results import Results
from bioembed.evaluation.suite import load_suite
from bioembed.report.bench_tables import heading, notes, tables
from bioembed.report.tables import TextTable, markdown_table
from bioembed.tables.clips import Item
from bioembed.tables.writer import write_skipped, write_table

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
    write_table(folder / "results.csv", results.to_frame())
    write_text(folder / "results.md", markdown(heading(results), tables(results), notes(results)))
    write_skipped(folder, results.skipped)
    return current


def report_key(results: Results, test: Sequence[Item]) -> str:
    """All that shapes a report, which takes far longer to make than a cached run's scores."""
    content = results.to_dict()
    content["run"] = [results.run["seed"], results.run["packages"]]
    return digest(content, [item.clip.id for item in test], own_code())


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


def markdown(lead: Iterable[str], grids: Iterable[TextTable], remarks: Iterable[str]) -> str:
    blocks = ["# bioembed bench", *map(markdown_text, lead)]
    for table in grids:
        blocks += [f"## {markdown_text(table.title)}", markdown_table(table)]
    blocks.append("\n".join(f"- {markdown_text(note)}" for note in remarks))
    return "\n\n".join(blocks) + "\n"
