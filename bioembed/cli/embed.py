"""`bioembed embed`"""

from pathlib import Path
from typing import Any

import click

import bioembed
from bioembed._util.text import counted, terminal_text
from bioembed.cli.flags import data_flags, embedder_flag, one_embedder, run_flags, scheduler_flag


@click.command()
@data_flags()
@embedder_flag
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    required=True,
    metavar="FILE",
    help="A .npz, .csv or .parquet file.",
)
@run_flags
@scheduler_flag
def embed(out: Path, **arguments: Any) -> None:
    """Write one vector for each clip."""
    made = bioembed.embed(out=out, **one_embedder(**arguments))
    clips, dimensions = made.vectors.shape
    kind = "simulated clip" if made.about["simulated"] else "clip"
    click.echo(terminal_text(f"Wrote {counted(clips, kind)} x {dimensions:,} numbers to {out}"))
