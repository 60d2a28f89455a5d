"""NMI of `cluster`, with its defaults, against labels that it is not given.

    python benchmarks/cluster_quality.py RECORDINGS

RECORDINGS holds the folders ovenbird and bengalese-finch. The settings were chosen on the train
and val individuals and on the finch bl26lb16, so that finch's row is optimistic.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import normalized_mutual_info_score

import bioembed
from bioembed import Clip
from bioembed.evaluation.ami import adjusted_mutual_information

Column = NDArray[Any]
HEADER = "| data | clips | types | clusters | noise | NMI | AMI |\n|---|" + "---:|" * 6


def sort(clips: Sequence[Clip], species: str, *, per_individual: bool) -> bioembed.Clusters:
    """Nothing is left of a clip but where its sound is, and if need be who made it."""
    bare = [Clip(path=clip.path, onset_s=clip.onset_s, offset_s=clip.offset_s) for clip in clips]
    if per_individual:
        bare = [replace(b, individual=c.individual) for b, c in zip(bare, clips, strict=True)]
    found = bioembed.cluster(
        bioembed.load_data(bare, species=species), per_individual=per_individual
    )
    if found.skipped:
        raise click.ClickException(f"{found.skipped[0].id} was skipped.")
    return found


def row(title: str, labels: Column, found: Column, birds: Column | None = None) -> None:
    """With `birds`, the scores are means over them."""
    groups = [slice(None)] if birds is None else [birds == bird for bird in np.unique(birds)]
    scores = [
        np.mean([score(labels[group], found[group]) for group in groups])
        for score in (normalized_mutual_info_score, adjusted_mutual_information)
    ]
    counts = f"{len(found):,} | {len(set(labels))} | {found.max() + 1} | {np.mean(found < 0):.0%}"
    click.echo(f"| {title} | {counts} | {scores[0]:.3f} | {scores[1]:.3f} |")


def check(
    title: str, clips: Sequence[Clip], species: str, *, each_bird: bool = False
) -> bioembed.Clusters:
    found = sort(clips, species, per_individual=each_bird)
    labels, birds = np.array([(clip.label, clip.individual) for clip in clips]).T
    row(title, labels, found.clusters, birds if each_bird else None)
    return found


@click.command(help=__doc__)
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
def main(recordings: Path) -> None:
    click.echo(HEADER)
    ovenbirds = bioembed.load_data(recordings / "ovenbird/manifest.csv").clips
    males = [clip for clip in ovenbirds if clip.split == "test"]
    for count in (len(males), 200, 50):
        some = [males[index] for index in np.random.RandomState(0).permutation(len(males))[:count]]
        check("Ovenbird test males", some, "ovenbird")
    finches = bioembed.load_data(recordings / "bengalese-finch/manifest.csv").clips
    check("Bengalese finches, both", finches, "bengalese-finch")
    for bird in sorted({clip.individual or "" for clip in finches}):
        own = [clip for clip in finches if clip.individual == bird]
        check(f"Bengalese finch {bird}", own, "bengalese-finch")
    tits = [clip for clip in bioembed.load_data().clips if clip.split == "test"]
    check("simulated test birds together", tits, "great-tit")
    found = check("simulated test birds, mean per bird", tits, "great-tit", each_bird=True)
    true = [len({c.label for c in tits if c.individual == r.individual}) for r in found.repertoires]
    click.echo(f"\nRepertoires found: {[each.types for each in found.repertoires]}\nTrue: {true}")


if __name__ == "__main__":
    main()
