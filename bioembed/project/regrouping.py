"""New groups for some of a project's clips."""

import logging
import warnings
from collections.abc import Mapping, Sequence

import numpy as np

from bioembed._util.arrays import Array, unit_rows
from bioembed._util.text import counted
from bioembed._util.threads import ahead
from bioembed.audio.background import is_plain_background
from bioembed.clustering.centres import by_size, typical_first
from bioembed.clustering.labels import NOISE, Labels, codes
from bioembed.clustering.named import sorted_by
from bioembed.clustering.protocol import Clusterer, Grouping, Hints
from bioembed.core.species import Species
from bioembed.project.schema import UNSORTED
from bioembed.project.state import State, StoredType
from bioembed.tables.clips import Clip, Item

log = logging.getLogger("bioembed")

_CLIPS_JUDGED = 3


def hints_of(
    clips: Sequence[Clip], per_individual: bool, weights: Mapping[str, object] | None = None
) -> Hints:
    """`weights` is the embedder's record. Without it, even slight differences are magnified."""
    return Hints(
        calibrated=bool(weights and weights.get("calibrated")),
        apart=codes([clip.individual for clip in clips]) if per_individual else None,
        events=codes([(c.individual, c.event) if c.event else n for n, c in enumerate(clips)]),
    )


def without_background(
    grouping: Grouping, items: Sequence[Item], vectors: Array, species: Species
) -> Grouping:
    """Clips of wind or hiss are much alike, but they are no type. Each cluster's best decide."""

    def is_background(members: Sequence[int]) -> bool:
        judged = [items[place].audio for place in members[:_CLIPS_JUDGED]]
        return 2 * sum(is_plain_background(each, species) for each in judged) > len(judged)

    typical = (each.tolist() for each in typical_first(unit_rows(vectors), grouping.clusters))
    plain = np.array([*ahead(is_background, typical, 2)], dtype=bool)
    if not plain.any():
        return grouping
    dropped = np.append(plain, False)[grouping.clusters]
    log.warning(
        "%s are left as noise: nothing in them rises above the steady background, as in %s. "
        "If that is the animal's sound, run `cluster` with --keep-background.",
        *(counted(int(dropped.sum()), "clip"), items[int(dropped.argmax())].clip.id),
    )
    numbers = np.append(np.where(plain, NOISE, np.cumsum(~plain) - 1), NOISE)
    return Grouping(
        numbers[grouping.clusters],
        None if grouping.stability is None else grouping.stability[~plain],
        grouping.hierarchy and grouping.hierarchy.without(dropped),
    )


def natural_parts(unit: Array, clusterer: Clusterer, seed: int, hints: Hints) -> Labels | None:
    """The clusterer's groups, largest first, if it finds several. Its noise joins the largest."""
    clusters = by_size(sorted_by(clusterer, unit, seed, hints).clusters)
    return np.maximum(clusters, 0) if clusters.max() > 0 else None


def forced_parts(unit: Array, parts: int, seed: int) -> Labels:
    """Up to so many groups, largest first. There are fewer if clips are copies of each other."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        found = KMeans(parts, n_init=5, random_state=seed).fit_predict(unit)
    return by_size(found.astype(np.intp))


def regroup(state: State, places: Labels, grouping: Grouping) -> None:
    """Give the clips at `places` the clusters of `grouping`, keeping what names can be kept.

    A cluster takes over the type that most of its clips had. Where several could, the one with
    most of that type's clips does. Any other cluster is a new type.
    """
    clusters, old = grouping.clusters, state.numbers[places].astype(np.intp)
    sizes = np.bincount(clusters + 1)[1:]
    both = (clusters != NOISE) & (old >= 0)
    width = state.next_number() + 1
    pairs, shared = np.unique(clusters[both] * width + old[both], return_counts=True)
    old_sizes = np.bincount(old[old >= 0])
    heirs: dict[int, int] = {}
    inherited = set()
    for index in np.argsort(-shared, kind="stable").tolist():
        cluster, number = divmod(int(pairs[index]), width)
        substantial = 2 * shared[index] > min(sizes[cluster], old_sizes[number])
        if substantial and cluster not in heirs and number not in inherited:
            heirs[cluster] = number
            inherited.add(number)
    fresh = [cluster for cluster in np.flatnonzero(sizes).tolist() if cluster not in heirs]
    first = state.next_number()
    for offset, name in enumerate(state.unused_names(len(fresh))):
        state.types[first + offset] = StoredType(name)
        heirs[fresh[offset]] = first + offset
    numbers = np.full(len(sizes) + 1, UNSORTED, dtype=np.int32)
    for cluster, number in heirs.items():
        numbers[cluster] = number
        if grouping.stability is not None:
            each = state.types[number]
            state.types[number] = StoredType(
                each.name, each.note, float(grouping.stability[cluster])
            )
    state.numbers[places] = numbers[clusters]
