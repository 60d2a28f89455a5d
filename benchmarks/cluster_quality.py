"""NMI of `cluster`, with its defaults, against labels that it is not given.

    python benchmarks/cluster_quality.py RECORDINGS

RECORDINGS holds the folders ovenbird and bengalese-finch. The settings were chosen on the train
and val individuals and on the finch bl26lb16, so that finch's row is optimistic.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score

import bioembed
from bioembed import Clip


def sort(clips: Sequence[Clip], species: str, *, per_individual: bool = False) -> bioembed.Clusters:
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


def row(
    title: str, clips: Sequence[Clip], clusters: Sequence[int], each_bird: bool = False
) -> None:
    """With `each_bird`, the scores are means over the birds."""
    labels, found = np.array([clip.label for clip in clips]), np.array(clusters)
    birds = np.array([clip.individual if each_bird else "" for clip in clips])
    scores = [
        np.mean([score(labels[birds == bird], found[birds == bird]) for bird in set(birds)])
        for score in (normalized_mutual_info_score, adjusted_mutual_info_score)
    ]
    counts = f"{len(clips):,} | {len(set(labels))} | {found.max() + 1} | {np.mean(found < 0):.0%}"
    click.echo(f"| {title} | {counts} | {scores[0]:.3f} | {scores[1]:.3f} |")


@click.command(help=__doc__)
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
def main(recordings: Path) -> None:
    click.echo("| data | clips | types | clusters | noise | NMI | AMI |\n|---|" + "---:|" * 6)
    ovenbirds = bioembed.load_data(recordings / "ovenbird/manifest.csv").clips
    males = [clip for clip in ovenbirds if clip.split == "test"]
    for count in (len(males), 200, 50):
        some = [males[index] for index in np.random.RandomState(0).permutation(len(males))[:count]]
        row("Ovenbird test males", some, sort(some, "ovenbird").clusters.tolist())
    finches = bioembed.load_data(recordings / "bengalese-finch/manifest.csv").clips
    row("Bengalese finches, both", finches, sort(finches, "bengalese-finch").clusters.tolist())
    for bird in sorted({clip.individual or "" for clip in finches}):
        own = [clip for clip in finches if clip.individual == bird]
        row(f"Bengalese finch {bird}", own, sort(own, "bengalese-finch").clusters.tolist())
    tits = [clip for clip in bioembed.load_data().clips if clip.split == "test"]
    row("simulated test birds together", tits, sort(tits, "great-tit").clusters.tolist())
    found = sort(tits, "great-tit", per_individual=True)
    row("simulated test birds, mean per bird", tits, found.clusters.tolist(), each_bird=True)
    true = [len({c.label for c in tits if c.individual == r.individual}) for r in found.repertoires]
    click.echo(f"\nRepertoires found: {[each.types for each in found.repertoires]}\nTrue: {true}")


if __name__ == "__main__":
    main()
