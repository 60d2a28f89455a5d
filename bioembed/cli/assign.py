"""`bioembed assign`"""

from pathlib import Path
from typing import Any

import click

import bioembed
from bioembed._util.text import counted
from bioembed.cli.flags import data_flags, folder_flag
from bioembed.cli.project_flags import with_project

_MOST_LINES = 40


@click.command()
@with_project(edits=True, embeds=True)
@data_flags()
@folder_flag("The folder for assigned.csv.")
@click.option(
    "--by",
    type=click.Choice(["type", "individual"]),
    default="type",
    show_default=True,
    help="Which of the project's names to give.",
)
@click.option(
    "--threshold",
    default=0.5,
    show_default=True,
    help="The least score that earns a name. Higher gives fewer wrong names and more unknowns.",
)
@click.option("--add", is_flag=True, help="Take the clips into the project too, unconfirmed.")
def assign(project: "bioembed.Project", out: Path, **arguments: Any) -> None:
    """Give new clips a project's names, or call them unknown."""
    from bioembed.report.assignment import TABLE, assignment_notes, assignment_table
    from bioembed.report.terminal import print_lines, print_table

    found = bioembed.assign(project, out=out, **arguments)
    table = assignment_table(found)
    print_table(table.title, table.header, table.lines[:_MOST_LINES], numbers=True)
    more = [f"{TABLE} has the other names."] * (len(table.lines) > _MOST_LINES)
    print_lines([*more, *assignment_notes(found), f"The names are in {out / TABLE}."])
    if arguments["add"]:
        old = len(found.clips) - found.added
        already = f" It already knew the other {old:,}." * bool(old)
        print_lines([f"Added {counted(found.added, 'clip')} to {project.folder}.{already}"])
