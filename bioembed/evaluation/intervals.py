"""95% intervals from resampling what was held apart: individuals, or another unit.

The method is the jackknife: score again with each unit left out. A bootstrap would draw some
units twice, and their duplicated types bias NMI.
`benchmarks/interval_coverage.py` checks the coverage.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Estimate:
    """A score and its 95% interval, which is None where there are too few units for one."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Resampled:
    """A score on all the clips, and without each unit in turn."""

    value: float
    left_out: NDArray[np.float64]


def resample(score: Callable[[Mask], float], units: NDArray[np.intp]) -> Resampled:
    """`score` takes a mask of the clips to keep. It may return NaN where it is undefined."""
    names = np.unique(units)
    left_out = [score(units != name) for name in names] if len(names) > 1 else []
    return Resampled(float(score(np.ones(len(units), dtype=bool))), np.array(left_out))


def estimate(score: Resampled, lowest: float = 0.0) -> Estimate:
    """The interval of a score that runs from `lowest` to 1.

    Near 1 the scores of test sets are skewed, with a long tail downwards, so the interval is
    made on the logarithm of the shortfall and joined with the plain one.
    """
    margin = _margin(score.left_out)
    if margin is None:
        return Estimate(score.value, None, None)
    low, high = score.value - margin, score.value + margin
    if (shortfall := 1 - score.value) > 1e-9:
        low = 1 - shortfall * math.exp(min(margin / shortfall, 50))
    return Estimate(score.value, min(max(low, lowest), score.value), max(min(high, 1), score.value))


def paired_difference(score: Resampled, other: Resampled) -> Estimate:
    """`score - other`, with the same units left out of both."""
    value = score.value - other.value
    margin = _margin(score.left_out - other.left_out)
    if margin is None:
        return Estimate(value, None, None)
    return Estimate(value, value - margin, value + margin)


def mean_of_sets(differences: Sequence[Resampled]) -> Estimate:
    """The mean over these very sets, each with the doubt that its own units leave."""
    value = float(np.mean([each.value for each in differences]))
    if any(_margin(each.left_out) is None for each in differences):
        return Estimate(value, None, None)
    freedoms = np.array([len(each.left_out) - 1 for each in differences])
    variances = freedoms * np.array([each.left_out.var() for each in differences])
    if not variances.any():
        return Estimate(value, value, value)
    freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum()  # Welch and Satterthwaite
    margin = float(stdtrit(freedom, 0.975) * math.sqrt(variances.sum()) / len(differences))
    return Estimate(value, value - margin, value + margin)


def mean_of_sample(values: Sequence[float]) -> Estimate:
    """The mean of what `values` are a sample of, by Student's t."""
    each = np.array(values)
    mean = resample(lambda kept: each[kept].mean(), np.arange(len(each)))
    if (margin := _margin(mean.left_out)) is None:
        return Estimate(mean.value, None, None)
    return Estimate(mean.value, mean.value - margin, mean.value + margin)


def _margin(left_out: NDArray[np.float64]) -> float | None:
    count = len(left_out)
    if count < 2 or not np.isfinite(left_out).all():
        return None
    return float(stdtrit(count - 1, 0.975) * math.sqrt((count - 1) * left_out.var()))
