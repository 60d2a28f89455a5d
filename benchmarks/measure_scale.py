"""How long `measure` takes on a large SIMULATED project, and how often its intervals are right.

    python benchmarks/measure_scale.py time FOLDER --clips 100000 --birds 350 --types 400 [-- FLAGS]
    python benchmarks/measure_scale.py intervals

The project's songs are one-second sweeps in a recording for each bird. Neighbours share types.
"""

import os
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import soundfile

import bioembed
from bioembed.repertoire.accumulation import repertoires
from bioembed.tables.clip_table import clip_table

RATE = 16_000


@click.group()
def main() -> None:
    pass


def population(folder: Path, clips: int, birds: int, types: int) -> list[bioembed.Clip]:
    rng, seconds = np.random.default_rng(0), np.arange(RATE) / RATE
    pitches, homes = rng.uniform(1500, 6000, (types, 2)), rng.uniform(0, 5000, (types, 2))
    made = []
    for bird, place in enumerate(rng.uniform(0, 5000, (birds, 2))):
        own = np.argsort(np.linalg.norm(homes - place, axis=1))[: rng.integers(3, 26)]
        count, path = clips // birds, folder / f"bird{bird}.flac"
        onsets = np.cumsum(np.where(rng.random(count) < 0.1, 6, 1.3))
        sound = rng.normal(0, 0.01, int((onsets[-1] + 2) * RATE))
        for onset, type_ in zip(onsets.tolist(), rng.choice(own, count).tolist(), strict=True):
            low, high = pitches[type_]
            phase = 2 * np.pi * (low * seconds + (high - low) * seconds**2 / 2)
            sound[int(onset * RATE) :][:RATE] += 0.3 * np.sin(phase) * np.hanning(RATE)
            made.append(
                bioembed.Clip(
                    path=path,
                    onset_s=onset,
                    offset_s=onset + 1,
                    individual=f"bird{bird}",
                    label=f"type{type_}",
                    site=f"site{int(place[0] // 1000)}",
                    extra={"x": f"{place[0]:.1f}", "y": f"{place[1]:.1f}", "simulated": "true"},
                )
            )
        soundfile.write(path, sound, RATE)
    return made


@main.command("time")
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("flags", nargs=-1)
@click.option("--clips", default=100_000)
@click.option("--birds", default=350)
@click.option("--types", default=400)
def timing(folder: Path, flags: tuple[str, ...], clips: int, birds: int, types: int) -> None:
    project = folder / "project"
    if not project.exists():
        folder.mkdir(parents=True, exist_ok=True)
        data = bioembed.load_data(population(folder, clips, birds, types), species="generic")
        bioembed.cluster(data, "mel-stats", keep_labels=True, out=project, report=False)
    line = ["-m", "bioembed", "measure", str(project), "--out", str(folder / "measures"), *flags]
    usage = os.wait4(subprocess.Popen([sys.executable, *line]).pid, 0)[2]
    seconds = usage.ru_utime + usage.ru_stime
    click.echo(f"{seconds:.1f} processor seconds, {usage.ru_maxrss / 1e6:.2f} GB")


@main.command()
@click.option("--trials", default=500)
@click.option("--checked", is_flag=True, help="A person has confirmed every song.")
def intervals(trials: int, checked: bool) -> None:
    """Songs are drawn at random, and a type that is drawn once is noise, as `cluster` leaves it."""
    rng, clip = np.random.default_rng(0), bioembed.Clip(path=Path("song"))
    click.echo("types  songs  use      size given  given and missed  coverage above its bound")
    for types, songs in ((5, 20), (20, 50), (20, 200), (100, 300)):
        for use, power in (("even", 0), ("1/rank", 1)):
            chances = 1 / np.arange(1, types + 1) ** power
            chances /= chances.sum()
            outcomes, table = [], clip_table([clip] * songs)
            for _ in range(trials):
                sung = rng.choice(types, songs, p=chances)
                clusters = np.where(np.bincount(sung)[sung] > 1, sung, -1)
                (found,) = repertoires(table, clusters, confirmed=np.full(songs, checked))
                inside = found.estimated_low <= types <= found.estimated_high
                below = chances[np.unique(sung)].sum() < found.coverage_low
                outcomes.append((not found.withheld, not (found.withheld or inside), not below))
            given, missed, above = np.mean(outcomes, axis=0)
            click.echo(
                f"{types:5}  {songs:5}  {use:7}  {given:10.0%}  {missed:16.0%}  {above:24.0%}"
            )


if __name__ == "__main__":
    main()
