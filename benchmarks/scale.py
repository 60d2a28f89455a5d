"""Time and peak memory of each command on a large SIMULATED corpus.

    python benchmarks/scale.py FOLDER --clips 98000 --birds 350

The corpus is written into FOLDER once, at about 110 kB a song. The simulator renders two songs
of each type, and the others are cuts of those under fresh noise: this is for timing, and its
scores mean nothing. Each command has a process of its own. `cluster` follows `embed` and finds
the vectors cached; the others begin with an empty cache.
"""

import io
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import soundfile

from bioembed.plugin import write_csv
from bioembed_birds.simulator.forest import record
from bioembed_birds.simulator.population import make_population
from bioembed_birds.simulator.voice import RATE

COMMANDS = {
    "bench": ["bench", "--embedders", "lagcov", "--out", "bench"],
    "embed": ["embed", "--embedder", "lagcov", "--out", "vectors.npz"],
    "cluster": ["cluster", "--out", "clusters"],
    "train": ["train", "drl", "--set", "drl.steps=20", "--out", "model"],
}
_RENDERED = 2


def write_corpus(folder: Path, clips: int, birds: int) -> None:
    rng = np.random.RandomState(0)
    types = [(bird, kind) for bird in make_population(birds, 0) for kind in bird.repertoire]
    shares = np.cumsum([kind.songs for _, kind in types])
    counts = np.diff(shares * clips // shares[-1], prepend=0)
    noise = rng.normal(size=20 * RATE).astype(np.float32)
    rows = []
    for (bird, kind), count in zip(types, counts, strict=True):
        (folder / bird.name).mkdir(parents=True, exist_ok=True)
        songs = [record(kind, [], [0, 3, bird.site], rng)[0] for _ in range(_RENDERED)]
        for take in range(count):
            cut = rng.randint(RATE // 4, size=2)
            song = songs[take % _RENDERED][cut[0] : -1 - cut[1]].astype(np.float32)
            start = rng.randint(len(noise) - len(song))
            song += noise[start : start + len(song)] * np.float32(song.std() * rng.uniform(0.3, 2))
            stream, path = io.BytesIO(), f"{bird.name}/{kind.name}_{take}.wav"
            samples = (song * (30_000 / np.abs(song).max())).astype(np.int16)
            soundfile.write(stream, samples, RATE, format="WAV")
            (folder / path).write_bytes(stream.getvalue())
            rows.append((path, bird.name, kind.name, "true"))
    write_csv(folder / "manifest.csv", ["path", "individual", "label", "simulated"], rows)


def measure(command: list[str], manifest: Path, place: Path, cache: str) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in gigabytes."""
    data = ["--data", str(manifest), "--species", "great-tit"]
    environment = {**os.environ, "BIOEMBED_CACHE": str(place / cache)}
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "bioembed", *command, *data],
        cwd=place,
        env=environment,
        stdout=subprocess.DEVNULL,
    ) as process:
        _, status, used = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"bioembed {command[0]} failed.")
    return time.perf_counter() - started, used.ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e9 / 1024
    )


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--clips", default=98_000, show_default=True)
@click.option("--birds", default=350, show_default=True)
@click.option("--only", multiple=True, type=click.Choice([*COMMANDS, "corpus"]))
def main(folder: Path, clips: int, birds: int, only: tuple[str, ...]) -> None:
    manifest = folder.absolute() / f"{clips}-of-{birds}" / "manifest.csv"
    if not manifest.exists():
        write_corpus(manifest.parent, clips, birds)
    click.echo("| command | clips | seconds | peak GB | report MB |\n|---|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory(dir=folder.absolute()) as place:
        for name in (name for name in COMMANDS if name in only or not only):
            cache = "cache-embed" if name == "cluster" else f"cache-{name}"
            seconds, gigabytes = measure(COMMANDS[name], manifest, Path(place), cache)
            report = Path(place, COMMANDS[name][-1], "report.html")
            size = f"{report.stat().st_size / 1e6:.1f}" if report.exists() else ""
            click.echo(f"| {name} | {clips:,} | {seconds:.0f} | {gigabytes:.2f} | {size} |")


if __name__ == "__main__":
    main()
