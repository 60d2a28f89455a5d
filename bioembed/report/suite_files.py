"""A suite as JSON, CSV and Markdown files, and as a heat map that leads to each set's page."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from bioembed._util.files import write_json, write_text
from bioembed.evaluation.standings import Standings
from bioembed.evaluation.suite import SuiteResults
from bioembed.report.bench_files import (
    REPORT,
    bench_output,
    markdown,
)
from bioembed.report.bench_tables import interval_text
from bioembed.report.suite_tables import heading, notes, sets_table, wide_table
from bioembed.report.templates import render
from bioembed.tables.writer import write_table


@dataclass(frozen=True)
class _Cell:
    """`heat` runs from 0 to 1. `best` marks the highest score on a set."""

    text: str
    link: str = ""
    heat: float | None = None
    best: bool = False
    hint: str = ""


def write_suite(suite: SuiteResults, folder: Path, *, report: bool) -> None:
    grids = [sets_table(suite), *(wide_table(suite, *each) for each in suite.standings.items())]
    with bench_output(folder).writing(outdated=("results.json", "skipped.csv", *REPORT)) as scratch:
        write_json(scratch / "suite.json", suite.to_dict())
        write_table(scratch / "results.csv", suite.to_frame())
        write_text(
            scratch / "results.md", markdown(heading(suite), grids, notes(suite), suite.answer)
        )
        if report:
            write_text(scratch / "report.html", _page(suite))


def _page(suite: SuiteResults) -> str:
    sets = sets_table(suite)
    lines = [
        [_Cell(line[0], _link(name) if each.results else ""), *map(_Cell, line[1:])]
        for line, (name, each) in zip(sets.lines, suite.sets.items(), strict=True)
    ]
    return render(
        "suite.html",
        lead=heading(suite),
        answer=suite.answer,
        maps=[_heat_map(suite, *each) for each in suite.standings.items()],
        sets=(sets.title, [*map(_Cell, sets.header)], lines),
        about={name: each.about for name, each in suite.sets.items() if each.about},
        notes=notes(suite),
    )


def _heat_map(
    suite: SuiteResults, key: str, standings: Standings
) -> tuple[str, list[_Cell], list[list[_Cell]]]:
    table = wide_table(suite, key, standings)
    header = [*map(_Cell, table.header)]
    held_apart, *lines = ([*map(_Cell, line)] for line in table.lines)
    for column, name in enumerate(standings.sets, 1):
        header[column] = _Cell(header[column].text, _link(name))
        highest = max(line.values[name] for line in standings.lines if name in line.values)
        for cells, line in zip(lines, standings.lines, strict=True):
            if (value := line.values.get(name)) is not None:
                hint = interval_text(suite[name][line.embedder].metrics[key], "")
                text = cells[column].text
                cells[column] = _Cell(text, _link(name), max(value, 0), value == highest, hint)
    return table.title, header, [held_apart, *lines]


def _link(name: str) -> str:
    return f"{quote(name)}/report.html"
