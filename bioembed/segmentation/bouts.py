"""The silence that ends a bout, measured from the gaps between sounds."""

import math

import numpy as np
from numpy.typing import ArrayLike

from bioembed.segmentation.statistics import otsu_split, rounded

_FEWEST_GAPS_FOR_TWO_KINDS = 8
# Cutting one bell-shaped heap in two explains 64% of its variance, and a flat one 75%.
_EXPLAINED_BY_TWO_KINDS = 0.78
_LONG_OVER_SHORT = 4


def bout_gap(gaps_s: ArrayLike, least_s: float) -> float:
    """Where the logarithms of the gaps fall into two heaps, or else beyond their one heap.

    Gaps up to `least_s` count alike, since those within one song can form two heaps of their own.
    """
    logs = np.log(np.maximum(gaps_s, least_s / 500))
    if not len(logs):
        return rounded(least_s)
    floored = np.sort(np.maximum(logs, math.log(least_s)))
    if len(logs) >= _FEWEST_GAPS_FOR_TWO_KINDS and np.ptp(floored) > 0:
        count, short, long = otsu_split(floored)
        share = count / len(logs)
        explained = share * (1 - share) * (long - short) ** 2 / floored.var()
        # A few very short gaps, as of a song that was cut in two, do not make the rest long.
        distinct = share >= 1 / 3 and long - short >= math.log(_LONG_OVER_SHORT)
        if distinct and explained >= _EXPLAINED_BY_TWO_KINDS:
            return rounded(math.exp(floored[count - 1 : count + 1].mean()))
    low, middle, high = np.percentile(logs, [25, 50, 75])
    fence = max(high + 1.5 * (high - low), middle + math.log(_LONG_OVER_SHORT))
    return rounded(max(math.exp(fence), least_s))
