"""Retrieval mAP of models of a fixed rate, with and without the time expansion of `--species auto`.

    python benchmarks/time_expansion.py RECORDINGS [--birdnet FILE] [--speeds 1,3,12,0.03]

The clips are a sample of the data that may shape a design. A speed other than 1 gives a SIMULATED
animal: the same samples at another rate, so that they are that much higher and shorter. Real bats
and elephants are not birds at another speed, so this shows what is recovered, and no more.
"""

from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import click
import soundfile

import bioembed
from any_animal import mean_average_precision
from bioembed import Clip
from bioembed.audio.files import decode
from design_sample import design_sample

MODELS: dict[str, dict[str, object]] = {
    "birdnet": {},
    "wav2vec2": {"weights": "facebook/wav2vec2-base-960h", "layer": 1},
    "whisper": {"input": "speech"},
}


def at_speed(sample: list[Clip], speed: float, folder: Path) -> dict[Path, Clip]:
    """Files with no labels, and the clip that each was made from."""
    made = {}
    for number, item in enumerate(bioembed.load_data(sample).items):
        made[path := folder / f"{number}.wav"] = item.clip
        soundfile.write(path, decode(item.audio), round(item.audio.sample_rate * speed), "FLOAT")
    return made


def without_and_with(
    sample: list[Clip], speed: float, model: str, options: dict[str, object]
) -> tuple[float, float, float]:
    """The two scores, and the expansion that was chosen."""
    with TemporaryDirectory() as folder:
        made = at_speed(sample, speed, Path(folder).resolve())
        data = bioembed.load_data([Clip(path=path) for path in made], species="auto")
        scores, labelled = [], {clip.id: made[Path(clip.path)] for clip in data.clips}
        for expansion in 1, data.species.time_expansion:
            heard = replace(data, species=replace(data.species, time_expansion=expansion))
            found = bioembed.embed(heard, model, options=options)
            scores.append(mean_average_precision(found.vectors, [labelled[i] for i in found.ids]))
    return scores[0], scores[1], data.species.time_expansion


@click.command(help=__doc__)
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
@click.option("--sets", default="zebra-finch,canary,bellbird", show_default=True)
@click.option("--models", default="birdnet,whisper", show_default=True, help=", ".join(MODELS))
@click.option("--speeds", default="1,3,12,0.03", show_default=True)
@click.option("--clips", default=40, show_default=True, help="From each set.")
@click.option("--birdnet", metavar="FILE", help="Its weights.")
def main(
    recordings: Path, sets: str, models: str, speeds: str, clips: int, birdnet: str | None
) -> None:
    samples = {name: design_sample(recordings, name, clips) for name in sets.split(",")}
    click.echo(f"| model | speed | {' | '.join(samples)} | mean without | mean with |")
    click.echo(f"|---|{'---:|' * (len(samples) + 3)}")
    for model, speed in product(models.split(","), map(float, speeds.split(","))):
        options = MODELS[model] | ({"weights": birdnet} if model == "birdnet" else {})
        each = [without_and_with(sample, speed, model, options) for sample in samples.values()]
        cells = [f"{before:.2f} to {after:.2f} (x{factor:g})" for before, after, factor in each]
        means = [f"{fmean(scores[column] for scores in each):.2f}" for column in (0, 1)]
        click.echo(f"| {' | '.join([f'`{model}`', f'{speed:g}', *cells, *means])} |")


if __name__ == "__main__":
    main()
