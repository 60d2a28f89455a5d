"""Scores that need no UMAP: does a clip find others of its type by cosine similarity?"""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import Array, unit_rows
from bioembed.evaluation.intervals import Mask, Resampled, resample
from bioembed.evaluation.truth import Truth

_QUERIES_AT_ONCE = 256


def answerable(truth: Truth) -> Mask:
    """The clips whose type is heard in some other event."""
    pairs = np.unique(np.column_stack([truth.types, truth.events]), axis=0)
    several: Mask = np.bincount(pairs[:, 0])[truth.types] > 1
    return several


def retrieval_scores(vectors: Array, truth: Truth) -> dict[str, Resampled]:
    """Nearest-neighbour accuracy and mean average precision, skipping the query's own event."""
    queries = np.flatnonzero(answerable(truth))
    if not len(queries):
        return {}
    unit = unit_rows(vectors)
    each = []
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        block = queries[start : start + _QUERIES_AT_ONCE]
        for query, similarity in zip(block, unit[block] @ unit.T, strict=True):
            others = truth.events != truth.events[query]
            each.append(_one_query(similarity[others], truth.types[others] == truth.types[query]))
    names = ("nearest_neighbour", "mean_average_precision")
    return {
        name: resample(partial(_mean, scores), truth.individuals[queries])
        for name, scores in zip(names, np.array(each).T, strict=True)
    }


def _one_query(similarity: Array, right: Mask) -> tuple[float, float]:
    """Tied clips are retrieved together, so the order of rows decides nothing."""
    everything, hits = np.sort(similarity), np.sort(similarity[right])
    retrieved = len(everything) - np.searchsorted(everything, hits)
    found = len(hits) - np.searchsorted(hits, hits)
    return float(right[similarity == everything[-1]].mean()), float((found / retrieved).mean())


def _mean(scores: NDArray[np.float64], kept: Mask) -> float:
    return float(scores[kept].mean()) if kept.any() else math.nan
