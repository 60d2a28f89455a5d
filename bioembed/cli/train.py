"""`bioembed train`"""

from pathlib import Path
from typing import Any

import click

import bioembed
from bioembed._util.text import shell_text, terminal_text
from bioembed.cli.flags import data_flags, run_flags, settings_of, split_flag
from bioembed.core import registry


@click.command()
@click.argument("embedder")
@data_flags()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    required=True,
    metavar="MODEL",
    help="The folder to write the model to.",
)
@click.option(
    "--on",
    type=click.Choice(["train", "all"]),
    default="train",
    show_default=True,
    help="Learn from the training individuals, or from every clip.",
)
@split_flag
@run_flags
def train(embedder: str, out: Path, options: dict[str, dict[str, str]], **arguments: Any) -> None:
    """Train an embedder without labels. A killed run resumes."""
    bioembed.train(embedder, out=out, options=settings_of(embedder, options), **arguments)
    setting = shell_text(f"{embedder}.{registry.find_embedder(embedder).roles.weights}={out}")
    click.echo(terminal_text(f"Wrote the model to {out}. Use it with --set {setting}"))
