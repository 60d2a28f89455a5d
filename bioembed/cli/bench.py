"""`bioembed bench`"""

from pathlib import Path
from typing import Any

import click

import bioembed
from bioembed.cli.flags import (
    data_flags,
    folder_flag,
    report_flag,
    run_flags,
    scheduler_flag,
    split_flag,
)
from bioembed.core.defaults import DEFAULT_DATA, DEFAULT_EMBEDDERS


@click.command()
@data_flags(DEFAULT_DATA)
@click.option(
    "--embedders",
    default=",".join(DEFAULT_EMBEDDERS),
    show_default=True,
    metavar="A,B",
    help="Names from `bioembed list`.",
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
    "--allow-seen-individuals",
    is_flag=True,
    help="Score a model even if it was trained on test individuals.",
)
@folder_flag("The folder for results.json, the tables and the report.", "bioembed-results")
@report_flag
@run_flags
@scheduler_flag
def bench(out: Path, **arguments: Any) -> None:
    """Score embedders on held-out individuals."""
    from bioembed.report.bench_tables import heading, notes, tables
    from bioembed.report.terminal import print_lines, print_table

    results = bioembed.bench(out=out, **arguments)
    print_lines([*heading(results), ""])
    for table in tables(results):
        print_table(table.title, table.header, table.lines, numbers=True)
    print_lines([*notes(results), f"Results are in {out}"])
    statuses = {row.status for row in results.rows}
    if "failed" in statuses:
        raise SystemExit(bioembed.BioembedError.exit_status)
    if "unavailable" in statuses:
        raise SystemExit(bioembed.UnavailableError.exit_status)
