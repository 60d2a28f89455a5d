"""Scores of clusters against known types. All noise points count as one cluster.

They are cached, and scikit-learn is imported late: both take seconds that a rerun need not spend.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bioembed._util.array_cache import array_digest, cached_array
from bioembed.clustering.labels import NOISE, Labels
from bioembed.evaluation.intervals import Mask, Resampled, resample

_IN_SCIKIT_LEARN = {"nmi": "normalized_mutual_info_score", "ari": "adjusted_rand_score"}
_WITHIN = "nmi_within_individual"


def agreement(name: str, types: Labels, clusters: Labels) -> float:
    if name == "noise":
        return float(np.mean(clusters == NOISE))
    if name == "ami":
        from bioembed.evaluation.ami import adjusted_mutual_information

        return adjusted_mutual_information(types, clusters)
    from sklearn import config_context, metrics

    # Checking the arguments of thousands of small calls takes longer than the calls do.
    with config_context(skip_parameter_validation=True, assume_finite=True):
        return float(getattr(metrics, _IN_SCIKIT_LEARN[name])(types, clusters))


def agreement_of_each(name: str, types: Labels, runs: Sequence[Labels]) -> list[float]:
    def compute() -> NDArray[Any]:
        return np.array([agreement(name, types, clusters) for clusters in runs])

    key = array_digest(np.stack([types, *runs]))
    return [float(value) for value in cached_array(compute, "each", name, key)]


def clustering_scores(
    runs: Sequence[Labels], types: Labels, individuals: Labels, units: Labels
) -> dict[str, Resampled]:
    key = array_digest(np.stack([types, individuals, units, *runs]))
    scores = {}
    for name in ("nmi", "ami", "ari", "noise", _WITHIN):
        compute = partial(_resampled, name, runs, types, individuals, units)
        if len(values := cached_array(compute, "resampled", name, key)):
            scores[name] = Resampled(float(values[0]), values[1:])
    return scores


def _resampled(
    name: str, runs: Sequence[Labels], types: Labels, individuals: Labels, units: Labels
) -> NDArray[np.float64]:
    """The score, and then the score without each unit. Empty if it does not apply."""
    if name == _WITHIN:
        if individuals.max() == 0 and units.max() > 0:  # it would only repeat NMI
            return np.empty(0)
        owners = [individuals == owner for owner in np.unique(individuals)]
        each = np.array([_mean("nmi", runs, types, own) for own in owners])
        each = each[np.isfinite(each)]  # the individuals with several types
        if not len(each):
            return np.empty(0)
        score = resample(lambda kept: each[kept].mean(), np.arange(len(each)))
    else:
        score = resample(partial(_mean, name, runs, types), units)
    return np.array([score.value, *score.left_out])


def _mean(name: str, runs: Sequence[Labels], types: Labels, kept: Mask) -> float:
    if len(np.unique(types[kept])) < 2:
        return math.nan
    return float(np.mean([agreement(name, types[kept], clusters[kept]) for clusters in runs]))
