"""Whether the same sound gives the same types, and whether `stability` foretells what happens.

    python benchmarks/steadiness.py RECORDINGS [--clips 200] [--draws 3] [--reruns 2]

Draws of each design set are written as FLAC and sorted. They are sorted again as WAV files of other
names, and then several times with three left out. Every run measures and fits anew.
"""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
import soundfile
from sklearn.metrics import adjusted_rand_score

import bioembed
from any_animal import TYPE_SETS, bare, clips_of
from bioembed.audio.files import decode
from bioembed.clustering.consensus import stability

LEFT_OUT = 3


def written(clips: Sequence[bioembed.Clip], names: Sequence[Path]) -> list[Path]:
    for item, name in zip(bare(clips).items, names, strict=True):
        samples = (decode(item.audio).clip(-1, 1) * (2**15 - 1)).astype(np.int16)
        soundfile.write(name, samples, item.audio.sample_rate)
    return list(names)


def clusters_of(files: Sequence[Path]) -> tuple[np.typing.NDArray[np.intp], bioembed.Clusters]:
    """Each file's cluster, or -1 if it was skipped. They are given in the order of their names."""
    found = bioembed.cluster(sorted(files))
    by_name = dict(zip((clip.path.name for clip in found.clips), found.clusters, strict=True))
    return np.array([by_name.get(file.name, -1) for file in files]), found


def row(clips: Sequence[bioembed.Clip], reruns: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        return _scores(clips, Path(folder), reruns)


def _scores(clips: Sequence[bioembed.Clip], folder: Path, reruns: int) -> list[float]:
    rng = np.random.RandomState(0)
    flacs = written(clips, [folder / f"{n}.flac" for n in range(len(clips))])
    first, found = clusters_of(flacs)
    wavs = written(clips, [folder / f"{n}.wav" for n in rng.permutation(len(clips))])
    agreements, overlaps, inside = [], [], []
    low, high = found.count_range or (0, 0)
    for _ in range(reruns):
        kept = np.sort(rng.permutation(len(clips))[LEFT_OUT:])
        again = clusters_of([flacs[place] for place in kept])[0]
        agreements.append(adjusted_rand_score(first[kept], again))
        overlaps.append(stability(first[kept], again[None]).mean())
        inside.append(low <= again.max() + 1 <= high)
    foretold = np.mean(np.array(found.stability, dtype=float))
    same = adjusted_rand_score(first, clusters_of(wavs)[0])
    means = (np.mean(each) for each in (agreements, foretold, overlaps, inside))
    return [same, *map(float, means)]


@click.command(help=__doc__)
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
@click.option("--clips", "count", default=200, show_default=True)
@click.option("--draws", default=3, show_default=True)
@click.option("--reruns", default=2, show_default=True)
def main(recordings: Path, count: int, draws: int, reruns: int) -> None:
    logging.getLogger("bioembed").setLevel(logging.ERROR)
    click.echo(
        "| | ARI, as WAV | ARI, three fewer | mean stability | mean overlap, three fewer "
        "| count within its range |\n|---|---:|---:|---:|---:|---:|"
    )
    rows = []
    for name in TYPE_SETS:
        if clips := clips_of(recordings, name, design=True):
            rng = np.random.RandomState(0)
            drawn = ([clips[n] for n in rng.permutation(len(clips))[:count]] for _ in range(draws))
            rows.append(np.mean([row(some, reruns) for some in drawn], axis=0))
            click.echo(f"| {name} | {' | '.join(f'{each:.2f}' for each in rows[-1])} |")
    click.echo(f"| mean | {' | '.join(f'{each:.2f}' for each in np.mean(rows, axis=0))} |")


if __name__ == "__main__":
    main()
