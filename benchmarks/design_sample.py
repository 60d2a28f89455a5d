"""A small sample of each real set that may shape a design, for choices about pretrained models."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, islice, zip_longest
from pathlib import Path
from random import Random
from statistics import fmean

import click

import bioembed
from bioembed import Clip

SETS = ("ovenbird", "zebra-finch", "canary", "bellbird", "chick", "yellowhammer")


def design_sample(recordings: Path, name: str, most: int) -> list[Clip]:
    """From the val part where there is one. The labels take turns, so that each has a match."""
    clips = [
        clip
        for clip in bioembed.load_data(recordings / name / "manifest.csv").clips
        if clip.split in (None, "val")
    ]
    Random(0).shuffle(clips)
    by_label = defaultdict(list)
    for clip in clips:
        by_label[clip.label].append(clip)
    return list(islice(filter(None, chain(*zip_longest(*by_label.values()))), most))


def show_heading(*first: str) -> None:
    click.echo(f"| {' | '.join((*first, *SETS))} | mean |")
    click.echo(f"|{'---|' * len(first)}{'---:|' * (len(SETS) + 1)}")


def show_scores(first: Iterable[object], scores: list[float]) -> None:
    cells = [*map(str, first), *(f"{score:.2f}" for score in scores), f"{fmean(scores):.3f}"]
    click.echo(f"| {' | '.join(cells)} |")
