"""`bioembed measure`"""

from pathlib import Path
from typing import Any

import click

import bioembed
from bioembed._util.text import counted
from bioembed.cli.flags import folder_flag, jobs_flag


@click.command()
@click.argument("project", type=click.Path(path_type=Path))
@folder_flag("The folder for the tables, the figures and the methods.")
@click.option(
    "--bout-gap",
    "bout_gap_s",
    type=float,
    metavar="SECONDS",
    help="A longer silence ends a bout.  [default: the column bout, or measured from the gaps]",
)
@click.option(
    "--min-songs",
    default=1,
    show_default=True,
    help="For sharing, the fewest songs by which an individual or a site has a type.",
)
@click.option(
    "--coordinates",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A table of individuals or sites, with latitude and longitude or x and y.  "
    "[default: such columns of the clips]",
)
@click.option(
    "--acoustics/--no-acoustics",
    default=True,
    help="Whether to measure each clip's sound, which takes longest.  [default: yes]",
)
@click.option("--seed", default=0, show_default=True, help="Seeds the Mantel tests.")
@jobs_flag
def measure(project: Path, out: Path, **arguments: Any) -> None:
    """Write the tables and figures for a paper."""
    from bioembed.report.terminal import print_lines, print_table

    made = bioembed.measure(project, out, **arguments)
    lines = [(table.path.name, f"{table.rows:,}", table.title) for table in made.tables]
    print_table("Tables", ["file", "rows", "holds"], lines)
    print_lines([*made.notes, ""])
    figures = counted(len(made.figures), "figure")
    print_lines([f"{out} has these, {figures} as SVG and PNG, methods.txt and methods.bib."])
