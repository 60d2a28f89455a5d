"""Time and peak memory of each command on a large SIMULATED corpus.

    python benchmarks/scale.py FOLDER --clips 98000 --birds 350

The corpus is written into FOLDER once, at about 110 kB and 12 ms a song, and the outputs beside it.
Each command has a process of its own. `embed` and `cluster` use `auto` and `blend`.
Those that cluster follow `embed` and find its vectors
cached; the others begin with an empty cache. The clusters are then scored against the true types.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import normalized_mutual_info_score

from bioembed.evaluation.ami import adjusted_mutual_information
from bioembed_birds.simulator.corpus import simulate

Column = NDArray[Any]
HEADER = "| data | clips | types | clusters | noise | NMI | AMI |\n|---|" + "---:|" * 6

COMMANDS = {
    "bench": ["bench", "--embedders", "lagcov", "--out", "bench"],
    "embed": ["embed", "--out", "vectors.npz"],
    "cluster": ["cluster", "--out", "together"],
    "cluster-each": ["cluster", "--per-individual", "--out", "each"],
    "train": ["train", "drl", "--out", "model"],
}


def measure(command: list[str], manifest: Path, place: Path, cache: Path) -> tuple[float, ...]:
    """Seconds, CPU seconds, and the peak of resident memory in gigabytes."""
    data = [
        "--data",
        str(manifest),
        "--species",
        "auto" if command[0] in ("embed", "cluster") else "great-tit",
    ]
    environment = {**os.environ, "BIOEMBED_CACHE": str(cache)}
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
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - started, used.ru_utime + used.ru_stime, peak / 1e9


def row(title: str, labels: Column, found: Column, birds: Column | None = None) -> None:
    """With `birds`, the scores are means over them."""
    groups = [slice(None)] if birds is None else [birds == bird for bird in np.unique(birds)]
    scores = [
        np.mean([score(labels[group], found[group]) for group in groups])
        for score in (normalized_mutual_info_score, adjusted_mutual_information)
    ]
    counts = f"{len(found):,} | {len(set(labels))} | {found.max() + 1} | {np.mean(found < 0):.0%}"
    click.echo(f"| {title} | {counts} | {scores[0]:.3f} | {scores[1]:.3f} |")


def score(table: Path, *, each_bird: bool) -> None:
    with table.open(encoding="utf-8", newline="") as stream:
        rows = [(r["given_label"], r["cluster"], r["individual"]) for r in csv.DictReader(stream)]
    labels, clusters, birds = np.array(rows).T
    title = "mean per bird" if each_bird else "together"
    row(title, labels, clusters.astype(int), birds if each_bird else None)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--clips", default=98_000, show_default=True)
@click.option("--birds", default=350, show_default=True)
@click.option("--only", multiple=True, type=click.Choice([*COMMANDS, "corpus"]))
def main(folder: Path, clips: int, birds: int, only: tuple[str, ...]) -> None:
    manifest = folder.absolute() / f"{clips}-of-{birds}" / "manifest.csv"
    if not manifest.exists():
        simulate(manifest.parent, birds=birds, songs=clips)
    place = folder / f"{clips}-of-{birds}-output"
    place.mkdir(exist_ok=True)
    names = [name for name in COMMANDS if name in only or not only]
    click.echo("| command | clips | seconds | CPU | peak GB | report MB |\n|---|" + "---:|" * 5)
    with tempfile.TemporaryDirectory(dir=folder.absolute()) as caches:
        for name in names:
            cache = Path(caches, "embed" if name.startswith("cluster") else name)
            seconds, cpu, gigabytes = measure(COMMANDS[name], manifest, place, cache)
            report = place / COMMANDS[name][-1] / "report.html"
            size = f"{report.stat().st_size / 1e6:.1f}" if report.exists() else ""
            costs = f"{seconds:.0f} | {cpu:.0f} | {gigabytes:.2f}"
            click.echo(f"| {name} | {clips:,} | {costs} | {size} |")
    if clusterings := [name for name in names if name.startswith("cluster")]:
        click.echo(f"\n{HEADER}")
    for name in clusterings:
        score(place / COMMANDS[name][-1] / "clusters.csv", each_bird=name == "cluster-each")


if __name__ == "__main__":
    main()
