"""Where clusters and types disagree, and which clusters are most alike."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.centres import centres
from bioembed.clustering.labels import NOISE, Labels
from bioembed.report.tables import TextTable
from bioembed.vectors.neighbours import most_alike

# A cluster holds a part of a type if it has this share of the type's clips, and at least two.
PART = 0.2
_MOST_PAIRS = 10


def mixups(
    types: Labels, type_names: Sequence[str], clusters: Labels, cluster_names: Sequence[str]
) -> list[TextTable]:
    """The types that were split, and the clusters that merge types. The largest come first."""
    sizes = Counter(types.tolist())
    of_type, of_cluster = defaultdict(list), defaultdict(list)
    cells = Counter(zip(types.tolist(), clusters.tolist(), strict=True))
    for (type_, cluster), clips in cells.most_common():
        if type_ != NOISE and clips >= max(PART * sizes[type_], 2):
            of_type[type_].append((cluster, clips))
            if cluster != NOISE:
                of_cluster[cluster].append((type_, clips))
    names = [*cluster_names, "noise"]
    split = [
        [type_names[type_], f"{sizes[type_]:,}", _listed(parts, names)]
        for type_, parts in of_type.items()
        if len(parts) > 1 or parts[0][0] == NOISE
    ]
    merged = [
        [names[cluster], _listed(parts, type_names)]
        for cluster, parts in of_cluster.items()
        if len(parts) > 1
    ]
    return [
        TextTable(
            "Types that were split or lost as noise", ["type", "clips", "clusters (clips)"], split
        ),
        TextTable("Types that were merged", ["cluster", "types (clips)"], merged),
    ]


def alike_clusters(
    unit: Array, clusters: Labels, names: Sequence[str], owners: Labels
) -> TextTable:
    """With no labels, these are the pairs to check first for a type that was split.

    `owners` numbers each clip's owner. Two owners' clusters are never a pair.
    """
    owner = np.zeros(len(names) + 1, dtype=np.intp)
    owner[clusters] = owners
    means = unit_rows(centres(unit, clusters))
    pairs = {}
    for each in np.unique(owner[: len(means)]):
        own = np.flatnonzero(owner[: len(means)] == each)
        places, cosines = most_alike(means[own], means[own], min(2, len(own)))
        for first, others, values in zip(own.tolist(), own[places].tolist(), cosines, strict=True):
            for other, cosine in zip(others, values, strict=True):
                if other != first:
                    pairs[min(first, other), max(first, other)] = cosine
    best = sorted(pairs, key=lambda pair: -pairs[pair])[:_MOST_PAIRS]
    lines = [[*(names[each] for each in pair), f"{pairs[pair]:.3f}"] for pair in best]
    return TextTable(
        "The clusters that are most alike", ["cluster", "and", "cosine of centres"], lines
    )


def _listed(parts: Sequence[tuple[int, int]], names: Sequence[str]) -> str:
    return ", ".join(f"{names[code]} ({clips:,})" for code, clips in parts)
