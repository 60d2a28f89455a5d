"""Time and peak memory of all of `cluster` on many clips, without the cost of embedding them.

    python benchmarks/cluster_scale.py [--clips 98000] [--types 1578]

The clips are short SIMULATED whistles, and their vectors are made up: each type is a random point,
every third a near-copy of the one before, and the types' sizes span two orders of magnitude.
"""

import os
import resource
import sys
import tempfile
import time
import zlib
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import click
import numpy as np
import soundfile

import bioembed
from bioembed._util.arrays import Array
from bioembed.clustering.labels import Labels
from bioembed.evaluation.ami import adjusted_mutual_information

RATE, SAMPLES, CLIPS_IN_A_FILE, DIMENSIONS = 8000, 800, 500, 128


class MadeUp:
    """A clip's first sample says which type it is."""

    sample_rate = RATE

    def __init__(self, types: int) -> None:
        self.centres = np.random.default_rng(0).normal(size=(types, DIMENSIONS))
        copies = np.arange(2, types, 3)
        self.centres[copies] = 0.5 * self.centres[copies - 1] + 0.87 * self.centres[copies]

    def embed(self, waveforms: Sequence[Array]) -> Array:
        rows = [
            np.random.default_rng(zlib.crc32(each.tobytes())).normal(
                self.centres[type_of(each)], 0.7
            )
            for each in waveforms
        ]
        return np.array(rows, dtype=np.float32)


def type_of(waveform: Array) -> int:
    return round(float(waveform[0]) * 2**15)


def write_clips(folder: Path, types: Labels) -> list[bioembed.Clip]:
    rng, clips = np.random.default_rng(1), []
    whistle = 8000 * np.sin(np.arange(SAMPLES) * 1.5) * np.hanning(SAMPLES)
    for start in range(0, len(types), CLIPS_IN_A_FILE):
        own, path = types[start : start + CLIPS_IN_A_FILE], folder / f"{start}.wav"
        samples = (whistle + rng.normal(0, 100, (len(own), SAMPLES))).astype(np.int16)
        samples[:, 0] = own
        soundfile.write(path, samples.ravel(), RATE)
        onsets = np.arange(len(own) + 1) * SAMPLES / RATE
        clips += [
            bioembed.Clip(path=path, onset_s=a, offset_s=b) for a, b in pairwise(onsets.tolist())
        ]
    return clips


@click.command(help=__doc__)
@click.option("--clips", default=98_000)
@click.option("--types", default=1578)
def main(clips: int, types: int) -> None:
    shares = np.geomspace(1, 100, types)[np.random.default_rng(2).permutation(types)]
    truth = np.random.default_rng(3).choice(types, clips, p=shares / shares.sum())
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BIOEMBED_CACHE"] = f"{folder}/cache"
        written, started = write_clips(Path(folder), truth), time.perf_counter()
        spec = bioembed.EmbedderSpec(load=lambda context: MadeUp(types))
        found = bioembed.cluster(written, spec, out=Path(folder, "out"))
        seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    click.echo(
        f"{len(found.clips):,} clips in {seconds:.0f} s and {peak / 1e9:.2f} GB: "
        f"{len(found.names):,} clusters for {len(set(truth.tolist())):,} types, "
        f"{np.mean(found.clusters < 0):.1%} noise, "
        f"AMI {adjusted_mutual_information(truth, found.clusters):.3f}"
    )


if __name__ == "__main__":
    main()
