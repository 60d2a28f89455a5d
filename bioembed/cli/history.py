"""`bioembed history`"""

from pathlib import Path

import click

import bioembed
from bioembed._util.text import terminal_text

_FILE = click.Path(path_type=Path)


@click.group()
def history() -> None:
    """Keep scores commit by commit, and plot them."""


@history.command()
@click.argument("file", type=_FILE, metavar="HISTORY.jsonl")
@click.argument("results", type=_FILE)
@click.option("--commit", metavar="NAME", help="[default: that of the working folder]")
def add(file: Path, results: Path, commit: str | None) -> None:
    """Append RESULTS, of one set or a suite, to a history."""
    entry = bioembed.append_history(file, results, commit=commit)
    click.echo(terminal_text(f"{file} has this run at commit {entry['commit']}"))


@history.command()
@click.argument("file", type=_FILE, metavar="HISTORY.jsonl")
@click.option("--out", type=_FILE, required=True, metavar="FILE", help="A .png, .svg or .pdf file.")
@click.option(
    "--metric",
    metavar="SCORE",
    help="A watched score, such as ami or map.  [default: the main one]",
)
def plot(file: Path, out: Path, metric: str | None) -> None:
    """Draw each embedder's score over commits."""
    bioembed.plot_history(file, out, metric=metric)
    click.echo(terminal_text(f"Wrote {out}"))
