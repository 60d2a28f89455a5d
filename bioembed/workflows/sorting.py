"""Between `cluster`'s vectors and its clusters: what may be sorted, and what is no type."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bioembed._util.arrays import Array, unit_rows
from bioembed._util.text import counted
from bioembed._util.threads import ahead
from bioembed.clustering.centres import typical_first
from bioembed.clustering.default import FEWEST_CLIPS
from bioembed.clustering.labels import NOISE
from bioembed.clustering.named import sorted_by
from bioembed.clustering.protocol import Clusterer, Grouping, Hints
from bioembed.data.background import is_plain_background
from bioembed.data.clips import Dataset, Item, Skipped
from bioembed.embedding.stored import Embeddings
from bioembed.errors import InputError

log = logging.getLogger("bioembed")

_FEW_CLIPS = 50
_CLIPS_JUDGED = 3


def long_enough(data: Dataset) -> Dataset:
    """Without the clips whose spectrogram would be a single smear."""
    least_s = data.species.n_fft / data.species.sample_rate / 2
    reason = f"too short to describe: the species' window needs {1000 * least_s:.3g} ms"
    short = [Skipped(i.clip.id, reason) for i in data.items if i.audio.duration_s < least_s]
    items = tuple(item for item in data.items if item.audio.duration_s >= least_s)
    return replace(data, items=items, skipped=(*data.skipped, *short))


def described(items: list[Item], made: Embeddings) -> tuple[list[Item], Embeddings]:
    """Without the clips whose vector is all zeros, which is equally near to everything."""
    kept = made.vectors.any(axis=1)
    if kept.all() or not kept.any():
        return items, made
    reason = f"too short or too plain to describe: {made.about['embedder']} gave only zeros"
    empty = [Skipped(made.ids[place], reason) for place in np.flatnonzero(~kept)]
    log.warning("Skipped %s, such as %s: %s.", counted(len(empty), "clip"), empty[0].id, reason)
    items = [items[place] for place in np.flatnonzero(kept).tolist()]
    ids = tuple(item.clip.id for item in items)
    return items, replace(
        made, vectors=made.vectors[kept], ids=ids, skipped=(*made.skipped, *empty)
    )


def grouping_of(
    items: Sequence[Item], vectors: Array, data: Dataset, by: Clusterer, seed: int, hints: Hints
) -> Grouping:
    if len(vectors) < _FEW_CLIPS:
        log.warning("With only %s, rare types will be missed.", counted(len(vectors), "clip"))
    if np.ptp(vectors, axis=0).max() <= 1e-6 * np.abs(vectors[0]).max():
        raise InputError(
            f"Every clip of {data.source} has the same vector. Check that the clips differ, "
            "or try another embedder."
        )
    if too_few := sum(len(part) < FEWEST_CLIPS for part in hints.parts(len(vectors))):
        who = counted(too_few, "individual")
        log.warning("The clips of %s with fewer than %d are left as noise.", who, FEWEST_CLIPS)
    return _without_background(sorted_by(by, vectors, seed, hints), items, vectors, data)


def _without_background(
    grouping: Grouping, items: Sequence[Item], vectors: Array, data: Dataset
) -> Grouping:
    """Clips of wind or hiss are much alike, but they are no type. Each cluster's best decide."""

    def is_background(members: Sequence[int]) -> bool:
        judged = [items[place].audio for place in members[:_CLIPS_JUDGED]]
        return 2 * sum(is_plain_background(each, data.species) for each in judged) > len(judged)

    typical = (each.tolist() for each in typical_first(unit_rows(vectors), grouping.clusters))
    plain = np.array([*ahead(is_background, typical, 2)], dtype=bool)
    if not plain.any():
        return grouping
    dropped = np.append(plain, False)[grouping.clusters]
    log.warning(
        "%s are left as noise: nothing in them rises above the steady background, as in %s.",
        *(counted(int(dropped.sum()), "clip"), items[int(dropped.argmax())].clip.id),
    )
    numbers = np.append(np.where(plain, NOISE, np.cumsum(~plain) - 1), NOISE)
    return Grouping(
        numbers[grouping.clusters],
        None if grouping.stability is None else grouping.stability[~plain],
        grouping.hierarchy and grouping.hierarchy.without(dropped),
    )
