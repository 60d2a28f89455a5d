"""Between `cluster`'s vectors and its clusters: what may be sorted."""

import logging
from dataclasses import replace

import numpy as np

from bioembed._util.arrays import Array
from bioembed._util.text import counted
from bioembed.clustering.named import sorted_by
from bioembed.clustering.partition import FEWEST_CLIPS
from bioembed.clustering.protocol import Clusterer, Grouping, Hints
from bioembed.embedding.embeddings import Embeddings
from bioembed.errors import InputError
from bioembed.tables.clips import Item, Skipped
from bioembed.tables.dataset import Dataset
from bioembed.tables.screening import without_short

log = logging.getLogger("bioembed")

_FEW_CLIPS = 50


def long_enough(data: Dataset) -> Dataset:
    items, short = without_short(data.items, data.species)
    return replace(data.with_items(items), skipped=(*data.skipped, *short))


def without_zero_vectors(items: list[Item], made: Embeddings) -> tuple[list[Item], Embeddings]:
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


def check_distinct(vectors: Array, data: Dataset) -> None:
    if np.ptp(vectors, axis=0).max() <= 1e-6 * np.abs(vectors[0]).max():
        raise InputError(
            f"Every clip of {data.source} has the same vector. Check that the clips differ, "
            "or try another embedder."
        )


def grouping_of(vectors: Array, data: Dataset, by: Clusterer, seed: int, hints: Hints) -> Grouping:
    if len(vectors) < _FEW_CLIPS:
        log.warning("With only %s, rare types will be missed.", counted(len(vectors), "clip"))
    check_distinct(vectors, data)
    if too_few := sum(len(part) < FEWEST_CLIPS for part in hints.parts(len(vectors))):
        who = counted(too_few, "individual")
        log.warning("The clips of %s with fewer than %d are left as noise.", who, FEWEST_CLIPS)
    return sorted_by(by, vectors, seed, hints)
