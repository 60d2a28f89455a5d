"""`cluster` on small studies: seeded draws of a few types from each set that may shape a design.

    python benchmarks/small_studies.py RECORDINGS [--repeats 1] [--seed 0] [--embedder blend]

A study has 1, 2, 3, 6, 12 or all of a set's types. An even one has 5 to 100 clips of each, and in a
skewed one the sizes fall from the largest to 5. Each study is sorted as a user's would be, from
paths and times alone, so its species and its embedder are fitted on it.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import click
import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import adjusted_mutual_info_score

import bioembed
from any_animal import TYPE_SETS, bare, clips_of
from bioembed import Clip

TYPES = (2, 3, 6, 12)
SIZES = (5, 10, 20, 50, 100)
Places = NDArray[np.intp]


class Study(NamedTuple):
    source: str
    clips: list[Clip]


class Outcome(NamedTuple):
    types: int
    clusters: int
    ami: float


def draws(labels: Sequence[str], repeats: int, seed: int) -> Iterator[Places]:
    """The places of each study's clips. A type with too few clips gives all that it has."""
    rng, named = np.random.RandomState(seed), np.array(labels)
    kinds = sorted(kind for kind, clips in Counter(labels).items() if clips >= SIZES[0])
    counts = sorted({min(count, len(kinds)) for count in (*TYPES, len(kinds))})
    for _ in range(repeats):
        plans = [[size] for size in SIZES[1:]]
        plans += [[rng.choice(SIZES)] * count for count in counts]
        plans += [np.geomspace(rng.choice(SIZES[1:]), SIZES[0], n).round().tolist() for n in counts]
        for sizes in plans:
            chosen = zip(rng.permutation(kinds), sizes, strict=False)
            each = [rng.permutation(np.flatnonzero(named == k))[: int(size)] for k, size in chosen]
            if len(places := np.concatenate(each)) > SIZES[0]:
                yield np.sort(places)


def studies(recordings: Path, repeats: int, seed: int) -> Iterator[Study]:
    for number, name in enumerate(TYPE_SETS):
        if clips := clips_of(recordings, name, design=True):
            for places in draws([str(c.label) for c in clips], repeats, 10 * seed + number):
                yield Study(name, [clips[place] for place in places])


def outcome(clips: Sequence[Clip], clusters: Places) -> Outcome:
    labels = [clip.label for clip in clips]
    ami = adjusted_mutual_info_score(labels, clusters)
    return Outcome(len(set(labels)), int(clusters.max()) + 1, ami)


def sorted_as_a_user(study: Study, embedder: str = "blend") -> Outcome:
    data = bare(study.clips)
    found = bioembed.cluster(data, embedder)
    labelled = dict(zip(data.clips, study.clips, strict=True))
    return outcome([labelled[clip] for clip in found.clips], found.clusters)


def summary(outcomes: Iterable[Outcome]) -> dict[str, float]:
    """The first is of the studies of one type, and the others of the rest."""
    each = list(outcomes)
    several = [one for one in each if one.types > 1]
    return {
        "one type gives one": fmean(one.clusters == 1 for one in each if one.types == 1),
        "several give several": fmean(one.clusters > 1 for one in several),
        "count within a quarter": fmean(abs(o.clusters - o.types) <= o.types / 4 for o in several),
        "AMI": fmean(one.ami for one in several),
    }


def table_row(title: str, outcomes: Sequence[Outcome], *, heading: bool = False) -> str:
    scores = summary(outcomes)
    single = sum(one.types == 1 for one in outcomes)
    cells = " | ".join(f"{score:.2f}" for score in scores.values())
    head = f"| | studies | {' | '.join(scores)} |\n|---|{'---:|' * (len(scores) + 1)}\n" * heading
    return f"{head}| {title} | {single} + {len(outcomes) - single} | {cells} |"


@click.command(help=__doc__)
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
@click.option("--repeats", default=1, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--embedder", default="blend", show_default=True)
def main(recordings: Path, repeats: int, seed: int, embedder: str) -> None:
    logging.getLogger("bioembed").setLevel(logging.ERROR)
    by_set: dict[str, list[Outcome]] = {}
    for study in studies(recordings, repeats, seed):
        by_set.setdefault(study.source, []).append(sorted_as_a_user(study, embedder))
    by_set["all"] = [each for own in by_set.values() for each in own]
    for number, (name, outcomes) in enumerate(by_set.items()):
        click.echo(table_row(name, outcomes, heading=not number))


if __name__ == "__main__":
    main()
