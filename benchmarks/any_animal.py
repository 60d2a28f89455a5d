"""What a user gets on each real set with no settings: `cluster`'s AMI, and the mAP of `embed`.

    python benchmarks/any_animal.py RECORDINGS [--design] [--embedders blend,birdnet,blend+birdnet]

The product is given each set's paths and times alone: the test part where there is one, else all of
it. What is fitted is fitted on those same clips, without labels. For mAP, a clip's own event or
recording is left out. An embedder other than `blend` also gets the mAP after the fit that `cluster`
gives it. `blend+NAME` is `blend` with one more part, and `first-NAME` has the first `drl-base`.
`--design` takes only the data that may shape a design.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import click
import numpy as np
from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score

import bioembed
from bioembed import Clip
from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.labels import codes
from bioembed.embedding.shared_fit import SharedFit
from bioembed_blend import BlendOptions

TYPE_SETS = (
    "ovenbird",
    "zebra-finch",
    "bengalese-finch",
    "canary",
    "killer-whale",
    "bellbird",
    "chick",
)
# Its labels are single songs and not types, so it is for retrieval alone.
SETS = (*TYPE_SETS, "yellowhammer")
# The best of 0.5, 1, 1.4, 2 and 2.8 for BirdNET on the design sets.
ADDED_WEIGHT = 0.5


def clips_of(recordings: Path, name: str, *, design: bool) -> list[Clip]:
    clips = bioembed.load_data(recordings / name / "manifest.csv").clips
    if not design:
        return [clip for clip in clips if clip.split in (None, "test")]
    held_out = name == "killer-whale"
    return [c for c in clips if not (held_out or c.split == "test" or c.individual == "gy6or6")]


def bare(clips: Sequence[Clip], *, individuals: bool = False) -> bioembed.Dataset:
    """Nothing is left of a clip but where its sound is, and if need be who made it."""
    left = [Clip(path=clip.path, onset_s=clip.onset_s, offset_s=clip.offset_s) for clip in clips]
    if individuals:
        left = [replace(b, individual=c.individual) for b, c in zip(left, clips, strict=True)]
    return bioembed.load_data(left, species="auto")


def mean_average_precision(vectors: Array, clips: Sequence[Clip]) -> float:
    unit, labels = unit_rows(vectors), codes([clip.label for clip in clips])
    events = codes([c.event or c.extra.get("recording") or n for n, c in enumerate(clips)])
    precisions = []
    for query, cosines in enumerate(unit @ unit.T):
        others = events != events[query]
        ranks = np.flatnonzero(labels[others][np.argsort(-cosines[others])] == labels[query])
        if len(ranks):
            precisions.append(np.mean(np.arange(1, len(ranks) + 1) / (ranks + 1)))
    return fmean(precisions)


def show(title: str, scores: Mapping[str, float]) -> None:
    cells = " | ".join(f"{scores[name]:.3f}" if name in scores else "" for name in SETS)
    click.echo(f"| {title} | {cells} | {fmean(scores.values()):.3f} |")


def chosen(title: str, birdnet: str | None) -> tuple[str, dict[str, object]]:
    """The embedder and its options."""
    embedder, _, part = title.partition("+")
    options: dict[str, object] = {"weights": birdnet} if birdnet and embedder == "birdnet" else {}
    if embedder.startswith("first-"):
        embedder = embedder.removeprefix("first-")
        options |= bioembed.list_embedders()[embedder].earlier_defaults
    if part:
        options["parts"] = f"{BlendOptions().parts},{part}:{ADDED_WEIGHT}"
    if birdnet and part == "birdnet":
        options["settings"] = f"birdnet.weights={birdnet}"
    return embedder, options


def score_sets(sets: Mapping[str, list[Clip]], title: str, birdnet: str | None) -> None:
    embedder, options = chosen(title, birdnet)
    retrieval, fitted, agreement, counts = {}, {}, {}, []
    for name, clips in sets.items():
        data = bare(clips)
        vectors = bioembed.embed(data, embedder, options=options).vectors
        retrieval[name] = mean_average_precision(vectors, clips)
        if not bioembed.list_embedders()[embedder].fits_every_clip:
            fitted[name] = mean_average_precision(SharedFit.fit(vectors)(vectors), clips)
        if name in TYPE_SETS:
            found = bioembed.cluster(data, embedder, options=options)
            label_of = dict(zip(data.clips, (clip.label for clip in clips), strict=True))
            labels = [label_of[clip] for clip in found.clips]
            agreement[name] = adjusted_mutual_info_score(labels, found.clusters)
            noise = np.mean(found.clusters < 0)
            counts.append(f"{len(found.names)} of {len(set(labels))}, {noise:.0%}")
        elif name != SETS[-1]:
            counts.append("")
    show(f"AMI, `{title}`", agreement)
    click.echo(f"| clusters of types, and noise | {' | '.join(counts)} | | |")
    show(f"mAP, `{title}`", retrieval)
    if fitted:
        show(f"mAP, `{title}` with the fit", fitted)


def score_individuals(recordings: Path, *, design: bool) -> None:
    ovenbirds = bioembed.load_data(recordings / "ovenbird/manifest.csv").clips
    ovenbirds = tuple(clip for clip in ovenbirds if not (design and clip.split == "test"))
    found = bioembed.cluster(bare(ovenbirds, individuals=True), per_individual=True)
    sizes = {each.individual: each.types for each in found.repertoires if each.clips >= 6}
    tested = {clip.individual for clip in ovenbirds if clip.split == "test"} & sizes.keys()
    click.echo(
        f"\nOvenbirds with exactly one type: {sum(size == 1 for size in sizes.values())} of "
        f"{len(sizes)} (test males: {sum(sizes[name] == 1 for name in tested)} of {len(tested)})."
    )
    alone = [
        len(bioembed.cluster(bare([clip for clip in ovenbirds if clip.individual == name])).names)
        for name in sorted(sizes if design else tested, key=str)
    ]
    click.echo(f"Types of each of {len(alone)} males, sorted with no other male at hand: {alone}")
    tits = [
        clip for clip in bioembed.load_data().clips if clip.split == ("val" if design else "test")
    ]
    clusters = bioembed.cluster(bare(tits, individuals=True), per_individual=True).clusters
    labels, birds = np.array([(clip.label, clip.individual) for clip in tits]).T
    each = (
        normalized_mutual_info_score(labels[birds == b], clusters[birds == b]) for b in set(birds)
    )
    click.echo(f"SIMULATED great tits, mean NMI per bird: {fmean(each):.3f}")


@click.command(help=__doc__)
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
@click.option("--design", is_flag=True)
@click.option("--embedders", default="blend,drl-base", show_default=True)
@click.option("--birdnet", metavar="FILE", help="Its weights.")
@click.option("--individuals/--no-individuals", default=True)
def main(
    recordings: Path, design: bool, embedders: str, birdnet: str | None, individuals: bool
) -> None:
    sets = {name: clips for name in SETS if (clips := clips_of(recordings, name, design=design))}
    click.echo(f"| | {' | '.join(SETS)} | mean |\n|---|{'---:|' * (len(SETS) + 1)}")
    for embedder in filter(None, embedders.split(",")):
        score_sets(sets, embedder, birdnet)
    if individuals:
        score_individuals(recordings, design=design)


if __name__ == "__main__":
    main()
