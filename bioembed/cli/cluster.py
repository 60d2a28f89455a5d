"""`bioembed cluster`"""

from pathlib import Path
from typing import Any

import click

import bioembed
from bioembed.cli.flags import (
    data_flags,
    embedder_flag,
    folder_flag,
    one_embedder,
    report_flag,
    run_flags,
    scheduler_flag,
)

_MOST_LINES = 30


@click.command()
@data_flags()
@embedder_flag
@click.option(
    "--vectors",
    metavar="FILE",
    help="Sort vectors that were made elsewhere: what `embed` writes, a table with ids, or a .npy "
    "array in the data's order.",
)
@click.option(
    "--fit",
    type=click.Choice(["shared", "none"]),
    help="Whether the vectors get the label-free fit that blend has of its own.  "
    "[default: shared, but none with --clustering paper]",
)
@click.option(
    "--clustering",
    type=click.Choice(["default", "paper"]),
    default="default",
    show_default=True,
    help="Our own clusterer, or UMAP and HDBSCAN with the paper's settings.",
)
@click.option("--per-individual", is_flag=True, help="Sort each individual's clips on their own.")
@click.option(
    "--merge",
    type=float,
    default=1.0,
    show_default=True,
    help="Above 1 gives fewer clusters, below 1 more.",
)
@click.option(
    "--keep-labels",
    is_flag=True,
    help="Take the data's labels as the clusters, as after correcting clusters.csv.",
)
@click.option(
    "--keep-background",
    is_flag=True,
    help="Let clips of steady noise form types, as an insect's unbroken buzz should.",
)
@folder_flag("The folder for clusters.csv, the report and the rest.")
@report_flag
@run_flags
@scheduler_flag
def cluster(out: Path, **arguments: Any) -> None:
    """Sort clips into types, with no labels.

    Where no species is named, one is measured from the clips.
    """
    from bioembed.report.cluster_tables import cluster_heading, repertoire_notes, repertoire_table
    from bioembed.report.terminal import print_lines, print_table

    found = bioembed.cluster(out=out, **one_embedder(**arguments))
    table = repertoire_table(found)
    print_lines([*cluster_heading(found), ""])
    print_table(table.title, table.header, table.lines[:_MOST_LINES], numbers=True)
    more = ["repertoire.csv has the other individuals."] * (len(table.lines) > _MOST_LINES)
    look = f" Open {out / 'report.html'} to see and hear them." * arguments["report"]
    print_lines([*more, *repertoire_notes(found)])
    print_lines([f"The clusters are in {out / 'clusters.csv'}.{look}"])
