"""Mantel's test of whether those that are further apart are less alike."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import permutation_test

FEWEST_PLACES = 4  # three have only six orders
_MOST_FOR_MANY_ORDERS = 150


@dataclass(frozen=True)
class Mantel:
    """`r` is Pearson's, of dissimilarity with distance. `p` is one-sided, as in R's vegan."""

    places: int
    r: float
    p: float
    permutations: int


def mantel(
    dissimilarity: NDArray[np.float64], distance: NDArray[np.float64], seed: int
) -> Mantel | None:
    """Those with NaN on either diagonal are left out. None if too few remain, or nothing varies."""
    known = np.flatnonzero(np.isfinite(dissimilarity.diagonal() + distance.diagonal()))
    if len(known) < FEWEST_PLACES:
        return None
    first, second = (
        _standard(matrix[np.ix_(known, known)]) for matrix in (dissimilarity, distance)
    )
    if first is None or second is None:
        return None
    orders = 9999 if len(known) <= _MOST_FOR_MANY_ORDERS else 999
    result = permutation_test(
        (np.arange(len(known)),),
        # Rounding lets orders that tie in truth tie here too.
        lambda order: round(np.vdot(first.take(order, 0).take(order, 1), second), 12),
        permutation_type="pairings",
        alternative="greater",
        n_resamples=orders,
        random_state=np.random.default_rng(seed),
    )
    tried = min(orders, math.factorial(len(known)))
    return Mantel(len(known), float(result.statistic), float(result.pvalue), tried)


def _standard(matrix: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """The pairs, with mean 0 and length 1, so that a dot product is a correlation."""
    pairs = ~np.eye(len(matrix), dtype=bool)
    if np.ptp(matrix[pairs]) < 1e-9:
        return None
    centred = np.where(pairs, matrix - matrix[pairs].mean(), 0)
    return np.asarray(centred / np.linalg.norm(centred))
