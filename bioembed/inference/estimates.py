"""Each group's mean, and the differences between groups, with 95% intervals over cells."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.special import stdtrit

from bioembed.inference.design import Design, Matrix, centred

_MOST_FOR_EVERY_PAIR = 6


def mean_interval(values: Matrix) -> tuple[float, float, float]:
    """Student's, which one value does not have."""
    mean, count = float(values.mean()) if len(values) else math.nan, len(values)
    if count < 2:
        return mean, math.nan, math.nan
    margin = float(stdtrit(count - 1, 0.975) * values.std(ddof=1)) / math.sqrt(count)
    return mean, mean - margin, mean + margin


def differences(design: Design, values: Matrix) -> Iterator[tuple[int, int, tuple[float, ...]]]:
    """Two groups, the second's mean less the first's with its interval, and that over the spread.

    Of many groups, each is set against the first alone. The error is Welch's between
    individuals, and that of a paired t test within them.
    """
    groups = np.unique(design.groups[np.isfinite(values)]).tolist()
    for first, second in combinations(groups, 2):
        if first != groups[0] and len(groups) > _MOST_FOR_EVERY_PAIR:
            return
        pair, places = design.informative(
            np.isin(design.groups, (first, second)) & np.isfinite(values)
        )
        if len(places) and (fewer := int(np.bincount(pair.groups).min())) > 1:
            yield first, second, _difference(pair, values[places], fewer)


def _difference(pair: Design, values: Matrix, fewer: int) -> tuple[float, ...]:
    side, own = centred(np.c_[pair.groups, values], pair.blocks).T
    weights = side / (side @ side)
    difference = float(weights @ own)
    # MacKinnon and White's HC2, which lets the groups' spreads differ.
    leverage = 1 / np.bincount(pair.blocks)[pair.blocks] + weights * side
    squares = np.square(own - difference * side) / (1 - leverage).clip(1e-12)
    margin = float(stdtrit(fewer - 1, 0.975) * np.sqrt(np.square(weights) @ squares))
    spread = math.sqrt(np.square(centred(values[:, None], pair.groups)).sum() / (len(values) - 2))
    standardised = difference / spread if spread else math.nan
    return difference, difference - margin, difference + margin, standardised
