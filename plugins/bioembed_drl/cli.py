"""`bioembed drl`"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from bioembed.commands import data_flags, split_flag


@click.group()
def drl() -> None:
    """Look inside a trained drl model, or train drl-base again."""


@drl.command()
@click.argument("model", type=click.Path(path_type=Path))
@data_flags()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    required=True,
    metavar="DIR",
    help="The folder for the figures and tables.",
)
@click.option(
    "--part",
    type=click.Choice(["train", "val", "test", "all"]),
    help="Whose songs to show and measure.  [default: val, or all where there is no val]",
)
@split_flag
@click.option("--seed", type=int, help="Seeds the split.  [default: the seed of the training]")
@click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda[:N] or mps.")
def inspect(**arguments: Any) -> None:
    """Draw what each code holds, and measure how well the two are disentangled."""
    from bioembed_drl.analysis import inspect_model

    click.echo(inspect_model(**arguments))


@drl.command()
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    required=True,
    metavar="FILE",
    help="The .safetensors file to write.",
)
@click.option("--steps", type=click.IntRange(min=1), default=5000, show_default=True)
@click.option(
    "--encoders",
    type=click.Choice(["both", "local"]),
    default="both",
    show_default=True,
    help="local leaves out the global code.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda[:N] or mps.")
def pretrain(out: Path, device: str, **recipe: Any) -> None:
    """Train drl-base on generated sounds, from its first model on. A killed run resumes."""
    from bioembed.plugin import progress
    from bioembed_drl.base.pretraining import Pretraining, pretrain

    with progress("Training drl-base", recipe["steps"]) as advance:
        done = 0

        def report(step: int, _: int, terms: Mapping[str, float]) -> None:
            nonlocal done
            advance(step - done, " ".join(f"{name} {value:.3g}" for name, value in terms.items()))
            done = step

        pretrain(Pretraining(**recipe), out, report, device)
    click.echo(
        f"Wrote the weights. Use them with --set drl-base.weights={click.format_filename(out)}"
    )
