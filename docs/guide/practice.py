"""Write SIMULATED dawn recordings of four great tits, for the manual's examples."""

import csv
from pathlib import Path

import click
import numpy as np
import soundfile

from bioembed_birds.simulator.population import make_population
from bioembed_birds.simulator.voice import RATE, sing


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--seed", default=0, help="Another seed is another morning of the same birds.")
@click.option("--songs", type=int, help="The songs of each type.  [default: about 13]")
@click.option("--boxes", type=click.Path(path_type=Path), help="List the true songs here.")
def main(folder: Path, seed: int, songs: int | None, boxes: Path | None) -> None:
    if folder.exists():
        raise click.UsageError(f"{folder} exists. Name a new folder.")
    rng = np.random.RandomState(seed)
    rows = []
    for bird in make_population(birds=4, seed=0):
        path = folder / bird.name / "dawn.wav"
        stretches = [np.zeros(2 * RATE)]
        for song_type in bird.repertoire:
            for _ in range(songs or song_type.songs):
                song = sing(song_type, rng)
                pause = np.zeros(int(rng.uniform(1.5, 3) * RATE))
                onset = sum(map(len, stretches)) / RATE
                rows.append((path.resolve(), onset, onset + len(song) / RATE, song_type.name))
                stretches += [song / np.abs(song).max() * rng.uniform(0.15, 0.5), pause]
        sound = np.concatenate(stretches)
        path.parent.mkdir(parents=True)
        soundfile.write(path, sound + rng.normal(0, 0.03, len(sound)), RATE)
        click.echo(f"{path}: {len(stretches) // 2} songs of {len(bird.repertoire)} types")
    if boxes:
        with boxes.open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows([("path", "onset_s", "offset_s", "label"), *rows])


if __name__ == "__main__":
    main()
