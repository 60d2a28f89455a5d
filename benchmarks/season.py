"""The time and memory of `segment` on hours of recordings, here and on a local dask cluster.

    python benchmarks/season.py RECORDINGS FOLDER --hours 1 --hours 10

Each hour is six files of ten minutes, in which the finch bl26lb16's recordings lie amid noise.
With a cluster, one of its two workers is killed on the way.
"""

import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import click
import numpy as np
import pandas as pd
import soundfile

MINUTES = 10
BOUTS = 2


def write_files(recordings: Path, folder: Path, count: int) -> list[Path]:
    songs = [
        soundfile.read(p, dtype="float32") for p in sorted(recordings.glob("*/bl26lb16/*.flac"))
    ]
    rate, start = songs[0][1], pd.Timestamp("2024-05-01 04:00")
    names = (start + pd.Timedelta(minutes=MINUTES * number) for number in range(count))
    paths = [folder / f"{name:%Y%m%d_%H%M%S}.wav" for name in names]
    for number, path in enumerate(paths):
        if not path.exists():
            rng = np.random.default_rng(number)
            sound = 3e-3 * rng.standard_normal(60 * MINUTES * rate, np.float32)
            for place in range(BOUTS):
                song = songs[rng.integers(len(songs))][0]
                sound[(2 * place + 1) * len(sound) // (2 * BOUTS + 1) :][: len(song)] += song
            soundfile.write(path, sound, rate)
    return paths


def run(paths: list[Path], *flags: str) -> tuple[int, float, float]:
    """The boxes, the seconds and the peak gigabytes of one command with an empty cache."""
    with tempfile.TemporaryDirectory() as scratch:
        pd.DataFrame({"path": [path.absolute() for path in paths]}).to_csv(
            f"{scratch}/all.csv", index=False
        )
        line = ["segment", "--data", f"{scratch}/all.csv", "--out", f"{scratch}/out", *flags]
        started = time.perf_counter()
        environment = os.environ | {"BIOEMBED_CACHE": f"{scratch}/cache"}
        process = subprocess.Popen(
            [sys.executable, "-m", "bioembed", *line], env=environment, stdout=subprocess.DEVNULL
        )
        usage: resource.struct_rusage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - started
        return len(pd.read_csv(f"{scratch}/out/manifest.csv")), seconds, usage.ru_maxrss / 1e6


@click.command(help=__doc__)
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--hours", multiple=True, type=int, default=[1, 10])
@click.option("--unit", default="note")
def main(recordings: Path, folder: Path, hours: tuple[int, ...], unit: str) -> None:
    from distributed import LocalCluster

    folder.mkdir(parents=True, exist_ok=True)
    for count in hours:
        paths = write_files(recordings, folder, count * 60 // MINUTES)
        results = {"here": run(paths, "--unit", unit)}
        local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
        with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
            victim = next(iter(cluster.workers.values())).pid
            killer = threading.Timer(results["here"][1] * 0.7, os.kill, (victim, 9))
            killer.start()
            results["cluster"] = run(
                paths, "--unit", unit, "--scheduler", cluster.scheduler_address
            )
            killer.cancel()
        for where, (boxes, seconds, gigabytes) in results.items():
            click.echo(f"{count} h, {where}: {boxes:,} boxes, {seconds:.0f} s, {gigabytes:.2f} GB")


if __name__ == "__main__":
    main()
