"""`bioembed measure`"""

from pathlib import Path
from typing import Any

import click

import bioembed
from bioembed._util.text import counted
from bioembed.cli.flags import folder_flag, jobs_flag, reading_flags


@click.command()
@click.argument("data", metavar="PROJECT|DATA")
@folder_flag("The folder for the tables, the figures and the methods.")
@click.option(
    "--only",
    metavar="NAMES",
    multiple=True,
    help="The tables wanted, as in song_notes,contours. No others are computed.",
)
@click.option("--by", metavar="COLUMN", help="Compare its groups, such as sites, years or sexes.")
@click.option("--within", metavar="COLUMN", help="Compare them only within each of its values.")
@click.option(
    "--unit",
    type=click.Choice(["song", "call", "note"]),
    help="What a clip is.  [default: as segment or the species says, or song]",
)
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
    help="The fewest songs by which a type is shared, or an individual is heard on an occasion.",
)
@click.option(
    "--coordinates",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A table of individuals or sites, with latitude and longitude or x and y.  "
    "[default: such columns of the clips]",
)
@click.option(
    "--identity",
    type=click.Choice(["individual", "type"]),
    default="individual",
    show_default=True,
    help="For capture histories, type takes each type for one individual.",
)
@click.option("--occasion", metavar="COLUMN", help="Their occasions.  [default: date]")
@click.option(
    "--acoustics/--no-acoustics",
    default=True,
    help="Whether to measure each clip's sound, which takes longest.  [default: yes]",
)
@click.option("--seed", default=0, show_default=True, help="Seeds the permutations.")
@jobs_flag
@reading_flags
def measure(data: Any, out: Path, only: tuple[str, ...], **arguments: Any) -> None:
    """Write the tables and figures for a paper, from a project or from any clips."""
    from bioembed.report.measure_page import tests_table
    from bioembed.report.terminal import print_lines, print_table

    made = bioembed.measure(data, out, only=only or None, **arguments)
    lines = [(table.path.name, f"{table.rows:,}", table.title) for table in made.tables]
    print_table("Tables", ["file", "rows", "holds"], lines)
    if any(table.path.stem == "groups" for table in made.tables):
        tests = tests_table(made.table("groups"), arguments["by"])
        print_table(tests.title, tests.header, tests.lines, numbers=True)
    print_lines([*made.notes, ""])
    figures = counted(len(made.figures), "figure")
    print_lines(
        [f"{out} has these, {figures} as SVG and PNG, and the methods. report.html shows all."]
    )
