"""95% intervals from resampling what was held apart: individuals, or another unit.

The method is the jackknife: score again with each unit left out. A bootstrap would draw some
units twice, and their duplicated types bias NMI.
`benchmarks/interval_coverage.py` checks the coverage.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

Mask = NDArray[np.bool_]

_UNSEEN_SLIP = 0.1
_POWER = 0.8
_MOST_UNITS = 1000


@dataclass(frozen=True)
class Estimate:
    """A score and its 95% interval, which is None where there are too few units for one."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Resampled:
    """A score on all the clips, and without each unit in turn.

    A score of several folds is also given without each fold, and has a least standard error.
    """

    value: float
    left_out: NDArray[np.float64]
    without_fold: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    least_error: float = 0.0


def resample(score: Callable[[Mask], float], units: NDArray[np.intp]) -> Resampled:
    """`score` takes a mask of the clips to keep. It may return NaN where it is undefined."""
    names = np.unique(units)
    left_out = [score(units != name) for name in names] if len(names) > 1 else []
    return Resampled(float(score(np.ones(len(units), dtype=bool))), np.array(left_out))


def pooled(folds: Sequence[Resampled], sorted_types: int | None = None) -> Resampled:
    """The mean of the folds' scores, each weighted by its units.

    Clusters are never pooled: which fold a clip is in would pass for knowing its type, and a type
    that two folds share for one that was split.

    A few units can all happen to be easy, and would then give an interval of no width. So the error
    is at least what one unit would cause by scoring a tenth less. A sorting loses whole types, so
    for a score of clusters it is at least the share of one of the `sorted_types`.
    """
    if len(folds) == 1:
        return folds[0]
    values = np.array([fold.value for fold in folds])
    units = np.array([max(len(fold.left_out), 1) for fold in folds])
    other_sums, other_units = values @ units - values * units, units.sum() - units
    left_out = []
    for fold, total, count in zip(folds, other_sums, other_units, strict=True):
        rest = fold.left_out if len(fold.left_out) else np.array([math.nan])
        # A fold that has no score without a unit goes with it.
        kept = np.isfinite(rest) * (len(rest) - 1)
        left_out.append((total + kept * np.nan_to_num(rest)) / (count + kept))
    return Resampled(
        float(np.average(values, weights=units)),
        np.concatenate(left_out),
        other_sums / other_units,
        max(_UNSEEN_SLIP / int(units.sum()), 1 / sorted_types if sorted_types else 0.0),
    )


def difference(score: Resampled, other: Resampled) -> Resampled:
    """`score - other`, with the same units left out of both. Other units give no interval."""
    value = score.value - other.value
    shapes = {(len(each.left_out), len(each.without_fold)) for each in (score, other)}
    if len(shapes) > 1:
        return Resampled(value, np.empty(0))
    return Resampled(
        value,
        score.left_out - other.left_out,
        score.without_fold - other.without_fold,
        max(score.least_error, other.least_error),
    )


def estimate(score: Resampled, lowest: float = 0.0) -> Estimate:
    """The interval of a score that runs from `lowest` to 1.

    Near 1 the scores of test sets are skewed, with a long tail downwards, so the plain interval is
    joined with one that allows for that.
    """
    value, margin = score.value, _margin(score)
    if margin is None:
        return Estimate(value, None, None)
    low, shortfall = value - margin, 1 - value
    if shortfall > 1e-9 and not score.least_error:
        low = 1 - shortfall * math.exp(min(margin / shortfall, 50))
    elif shortfall > 1e-9 and value > 0.5:
        # Wilson's bound, with the spread that was seen. With few units the other is mostly 0.
        k = (_t(len(score.left_out)) * _error_seen(score)) ** 2 / (value * shortfall)
        low = min(low, (value + k / 2 - math.sqrt(k * value * shortfall + k * k / 4)) / (1 + k))
    return Estimate(value, min(max(low, lowest), value), max(min(value + margin, 1), value))


def plain_estimate(score: Resampled) -> Estimate:
    """The interval of what has no bound nearby, such as a difference."""
    if (margin := _margin(score)) is None:
        return Estimate(score.value, None, None)
    return Estimate(score.value, score.value - margin, score.value + margin)


def paired_difference(score: Resampled, other: Resampled) -> Estimate:
    return plain_estimate(difference(score, other))


def mean_of_sets(differences: Sequence[Resampled]) -> Estimate:
    """The mean over these very sets, each with the doubt that its own units leave."""
    value = float(np.mean([each.value for each in differences]))
    if any(_margin(each) is None for each in differences):
        return Estimate(value, None, None)
    freedoms = np.array([len(each.left_out) - 1 for each in differences])
    variances = np.array([max(_error_seen(each), each.least_error) for each in differences]) ** 2
    if not variances.any():
        return Estimate(value, value, value)
    freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum()  # Welch and Satterthwaite
    margin = float(stdtrit(freedom, 0.975) * math.sqrt(variances.sum()) / len(differences))
    return Estimate(value, value - margin, value + margin)


def mean_of_sample(values: Sequence[float]) -> Resampled:
    """The mean of what `values` are a sample of. Its plain interval is Student's."""
    each = np.array(values)
    return resample(lambda kept: each[kept].mean(), np.arange(len(each)))


def units_needed(gap: Resampled, units: int) -> int | None:
    """How many would show a true gap of this size in four studies of five, if not far too many.

    `units` gave `gap`, perhaps in blocks.
    """
    if _margin(gap) is None:
        return None
    counts = np.arange(units + 1, max(_MOST_UNITS, 10 * units) + 1)
    errors = np.maximum(
        _error_seen(gap) * np.sqrt(units / counts), gap.least_error * units / counts
    )
    reach = (stdtrit(counts - 1, 0.975) + stdtrit(counts - 1, _POWER)) * errors
    enough = counts[reach < abs(gap.value)]
    return int(enough[0]) if len(enough) else None


def _margin(score: Resampled) -> float | None:
    count = len(score.left_out)
    if count < 2 or not np.isfinite(score.left_out).all():
        return None
    return _t(count) * max(_error_seen(score), score.least_error)


def _error_seen(score: Resampled) -> float:
    """A fold's units share a fit, a tuning and a sorting, which only whole folds can show."""
    resampled = (each for each in (score.left_out, score.without_fold) if len(each))
    return math.sqrt(max((len(each) - 1) * each.var() for each in resampled))


def _t(count: int) -> float:
    return float(stdtrit(count - 1, 0.975))
