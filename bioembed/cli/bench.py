"""`bioembed bench`"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

import bioembed
from bioembed.cli.flags import (
    folder_flag,
    given_flags,
    report_flag,
    run_flags,
    scheduler_flag,
    several_sets_flags,
    split_flag,
)
from bioembed.core.defaults import DEFAULT_DATA, DEFAULT_EMBEDDERS


def _parse_vectors(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> object:
    files: dict[str, str] = {}
    for text in texts:
        name, _equals, file = (part.strip() for part in text.partition("="))
        if not (name and file):
            raise click.BadParameter(f"write NAME=FILE, not {text!r}.")
        if name in files:
            raise click.BadParameter(f"two are named {name!r}. Give each a name of its own.")
        files[name] = file
    return files


@click.command()
@several_sets_flags
@click.option(
    "--suite",
    type=click.Path(path_type=Path),
    metavar="FILE.toml",
    help="Score every set that this file lists. Flags that you give win over its settings.",
)
@click.option(
    "--embedders",
    default=",".join(DEFAULT_EMBEDDERS),
    show_default=True,
    metavar="A,B",
    help="Names from `bioembed list`.",
)
@click.option(
    "--vectors",
    multiple=True,
    metavar="NAME=FILE",
    callback=_parse_vectors,
    help="Score embeddings made elsewhere: what `embed` writes, or .npy with a row for each clip "
    "in the data's order. Repeatable. Other rows then come only from --embedders.",
)
@click.option(
    "--tasks",
    default="types",
    show_default=True,
    metavar="A,B",
    help="Names from `bioembed list tasks`, each with :COLUMN if wanted. The first ranks the rows.",
)
@click.option(
    "--clustering",
    type=click.Choice(["tuned", "paper", "oracle", "default"]),
    default="tuned",
    show_default=True,
    help="UMAP and HDBSCAN with settings chosen on val, fixed, or chosen on test (optimistic); "
    "or the default clusterer of `cluster`.",
)
@split_flag
@click.option(
    "--folds",
    type=click.IntRange(min=1),
    metavar="K",
    help="Cross-validate, so that every individual is scored once. 1 is one split.  [default: "
    "folds if a drawn split would test under five individuals]",
)
@click.option(
    "--fit",
    type=click.Choice(["none", "shared"]),
    default="none",
    show_default=True,
    help="shared gives every embedder the label-free fit that blend has, learnt on the training "
    "clips, and so compares like with like. none is the paper's protocol.",
)
@click.option(
    "--background/--no-background",
    help="Check whether the sound beside each vocalization tells its type. It takes intervals of "
    "longer recordings, or clips with quiet margins.",
)
@click.option(
    "--peer",
    metavar="NAME",
    help="With several sets, the embedder to hold the others against.  [default: the best]",
)
@click.option(
    "--allow-seen-individuals",
    is_flag=True,
    help="Score a model even if it was trained on test individuals.",
)
@folder_flag("The folder for results.json, the tables and the report.", "bioembed-results")
@report_flag
@run_flags
@scheduler_flag
def bench(
    data: tuple[str, ...], reading: dict[str, Any], suite: Path | None, out: Path, **arguments: Any
) -> None:
    """Score embedders on held-out animals, of one data set or of several."""
    if suite and data:
        raise click.UsageError("Give --suite or --data. To add a set, add it to the suite's file.")
    if suite or len(data) > 1:
        if arguments.pop("vectors"):
            raise click.UsageError("--vectors belong to one set. Give one --data, and no --suite.")
        _several(data, suite, reading, out, given_flags(arguments))
    elif arguments.pop("peer"):
        raise click.UsageError("--peer is for several sets. One set shows each against its best.")
    else:
        if arguments["vectors"] and "embedders" not in given_flags(arguments):
            arguments["embedders"] = None
        _one(data[0] if data else DEFAULT_DATA, reading, out, arguments)


def _one(source: str, reading: dict[str, Any], out: Path, arguments: dict[str, Any]) -> None:
    from bioembed.report.bench_tables import heading, notes, tables
    from bioembed.workflows.load_data import Deferred

    results = bioembed.bench(Deferred(source, reading), out=out, **arguments)
    _show(heading(results), tables(results), notes(results), results.answer, out)
    _exit([results])


def _several(
    sources: tuple[str, ...],
    file: Path | None,
    reading: dict[str, Any],
    out: Path,
    arguments: dict[str, Any],
) -> None:
    from bioembed.report.suite_tables import heading, notes, tables
    from bioembed.workflows.suite_file import read_suite, suite_of

    suite = read_suite(file) if file else suite_of(sources)
    found = bioembed.bench_suite(suite.read_with(reading), out=out, **arguments)
    _show(heading(found), tables(found), notes(found), found.answer, out)
    _exit([each.results for each in found.sets.values()])


def _show(
    lead: list[str], tables: Iterable[Any], notes: list[str], answer: object, out: Path
) -> None:
    from bioembed.report.terminal import print_lines, print_table

    print_lines([*lead, ""])
    for table in tables:
        print_table(table.title, table.header, table.lines, numbers=True)
    print_lines([*notes, f"Results are in {out}"])
    if answer:
        print_lines(["", f"Answer: {answer}"], style="bold")


def _exit(sets: list[bioembed.Results | None]) -> None:
    rows = [row for results in sets if results for row in results.rows]
    unscored = any(not each or any(task.problem for task in each.tasks.values()) for each in sets)
    if unscored or any(row.status == "failed" or row.failures for row in rows):
        raise SystemExit(bioembed.BioembedError.exit_status)
    if any(row.status == "unavailable" for row in rows):
        raise SystemExit(bioembed.UnavailableError.exit_status)
