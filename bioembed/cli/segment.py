"""`bioembed segment`"""

from pathlib import Path
from typing import Any

import click

import bioembed
from bioembed._util.text import counted, duration_text, terminal_text
from bioembed.cli.flags import Decorator, data_flags, folder_flag, jobs_flag
from bioembed.core.defaults import DEFAULT_THRESHOLD_DB


def _seconds_flag(flag: str, name: str, purpose: str) -> Decorator:
    text = f"{purpose}  [default: the species']"
    return click.option(flag, name, type=float, metavar="SECONDS", help=text)


@click.command()
@data_flags()
@click.option(
    "--threshold",
    "threshold_db",
    type=float,
    default=DEFAULT_THRESHOLD_DB,
    show_default=True,
    metavar="DB",
    help="How far a note must stand above the noise floor.",
)
@_seconds_flag("--gap", "gap_s", "The longest pause within a song.")
@_seconds_flag("--min-duration", "min_duration_s", "The shortest song.")
@_seconds_flag("--max-duration", "max_duration_s", "The longest song.")
@folder_flag("The folder for manifest.csv and the Raven and Audacity files.")
@jobs_flag
def segment(out: Path, **arguments: Any) -> None:
    """Find whole songs in long recordings."""
    found = bioembed.segment(out=out, **arguments)
    text = (
        f"Found {counted(len(found.clips), 'song')} in {counted(found.recordings, 'recording')} "
        f"({duration_text(found.seconds)}). The manifest is {out / 'manifest.csv'}"
    )
    click.echo(terminal_text(text))
