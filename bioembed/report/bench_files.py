"""Results as JSON, CSV and Markdown files."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from bioembed._util.code_keys import own_code
from bioembed._util.files import digest, write_json, write_text
from bioembed._util.output import Output, begins_with, output_files
from bioembed._util.text import markdown_text
from bioembed.errors import InputError
from bioembed.evaluation.answer import Answer
from bioembed.evaluation.results import Results, load_results
from bioembed.evaluation.suite import load_suite
from bioembed.report.bench_tables import heading, notes, tables
from bioembed.report.tables import TextTable, markdown_table
from bioembed.tables.clips import Item
from bioembed.tables.writer import write_skipped, write_table

FIGURES = ("tsne.png", "tsne.svg")
REPORT = ("report.html", *FIGURES)
RESULTS = ("results.json", "results.csv", "results.md", "suite.json")
_TABLES = ("results.csv", "results.md", "skipped.csv")


def bench_output(folder: Path) -> Output:
    """One run's files or a suite's. Each replaces the other, which would pass for its own."""

    def looks_ours(path: Path) -> bool:
        if output.written():
            return False
        if path.name in REPORT:
            return begins_with(b"<title>bioembed bench")(folder / "report.html")
        for name, load in (("results.json", load_results), ("suite.json", load_suite)):
            with suppress(InputError):
                return bool(load(folder / name)) and path.name in (name, *_TABLES)
        return False

    output = output_files(
        "bench", folder, *RESULTS, looks_ours=looks_ours, others=("skipped.csv", *REPORT)
    )
    return output


def write_results(results: Results, folder: Path, key: str | None = None) -> bool:
    """Returns whether the folder still has the report that `key` stands for. Any other goes."""
    current = bool(key) and begins_with(f'content="{key}"'.encode())(folder / "report.html")
    current = current and all((folder / name).exists() for name in FIGURES)
    outdated = ("suite.json", *(() if current else REPORT))
    with bench_output(folder).writing(outdated=outdated) as scratch:
        write_json(scratch / "results.json", results.to_dict())
        write_table(scratch / "results.csv", results.to_frame())
        text = markdown(heading(results), tables(results), notes(results), results.answer)
        write_text(scratch / "results.md", text)
        write_skipped(scratch, results.skipped)
    return current


def report_key(results: Results, test: Sequence[Item]) -> str:
    """All that shapes a report, which takes far longer to make than a cached run's scores."""
    content = results.to_dict()
    content["run"] = [results.run["seed"], results.run["packages"]]
    return digest(content, [item.clip.id for item in test], own_code())


def markdown(
    lead: Iterable[str], grids: Iterable[TextTable], remarks: Iterable[str], answer: Answer | None
) -> str:
    blocks = ["# bioembed bench", *map(markdown_text, lead)]
    for table in grids:
        blocks += [f"## {markdown_text(table.title)}", markdown_table(table)]
    blocks.append("\n".join(f"- {markdown_text(note)}" for note in remarks))
    if answer:
        blocks += ["## Answer", markdown_text(str(answer))]
    return "\n\n".join(blocks) + "\n"
