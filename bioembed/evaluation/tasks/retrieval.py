"""`retrieval`: does a clip find others of its type by cosine similarity?"""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import Array, unit_rows
from bioembed._util.text import counted
from bioembed.clustering.labels import Labels
from bioembed.errors import InputError
from bioembed.evaluation.intervals import Mask, Resampled, resample
from bioembed.evaluation.tasks.examples import apart_words, separate_groups
from bioembed.evaluation.trial import Trial

_QUERIES_AT_ONCE = 256


def check(trial: Trial) -> list[str]:
    lonely = int((~answerable(trial.types, separate_groups(trial))).sum())
    if lonely == len(trial.types):
        raise InputError(
            f"No type is heard in more than one {apart_words(trial)}, so no clip has a match to "
            "find. Add clips from another."
        )
    notes = [f"Retrieval never matches within one {apart_words(trial)}."]
    return notes + [f"Retrieval leaves out {counted(lonely, 'clip')} with no match."] * bool(lonely)


def score(vectors: Array, trial: Trial) -> dict[str, Resampled]:
    nearest, precision = retrieve(vectors, trial.types, separate_groups(trial), trial.units)
    return {"retrieval_map": precision, "retrieval_nn": nearest}


def answerable(types: Labels, groups: Labels) -> Mask:
    """The clips whose type is heard in some other group."""
    pairs = np.unique(np.column_stack([types, groups]), axis=0)
    several: Mask = np.bincount(pairs[:, 0])[types] > 1
    return several


def retrieve(vectors: Array, types: Labels, groups: Labels, units: Labels) -> list[Resampled]:
    """Nearest-neighbour accuracy and mean average precision, skipping the query's own group."""
    queries = np.flatnonzero(answerable(types, groups))
    unit = unit_rows(vectors)
    each = []
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        block = queries[start : start + _QUERIES_AT_ONCE]
        for query, similarity in zip(block, unit[block] @ unit.T, strict=True):
            others = groups != groups[query]
            each.append(_one_query(similarity[others], types[others] == types[query]))
    return [resample(partial(_mean, scores), units[queries]) for scores in np.array(each).T]


def _one_query(similarity: Array, right: Mask) -> tuple[float, float]:
    """Tied clips are retrieved together, so the order of rows decides nothing."""
    everything, hits = np.sort(similarity), np.sort(similarity[right])
    retrieved = len(everything) - np.searchsorted(everything, hits)
    found = len(hits) - np.searchsorted(hits, hits)
    return float(right[similarity == everything[-1]].mean()), float((found / retrieved).mean())


def _mean(scores: NDArray[np.float64], kept: Mask) -> float:
    return float(scores[kept].mean()) if kept.any() else math.nan
