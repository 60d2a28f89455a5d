"""The silence that ends a song or a bout, measured from the gaps between sounds."""

import math

import numpy as np
from numpy.typing import ArrayLike

from bioembed.segmentation.statistics import otsu_split, rounded

_FEWEST_GAPS_FOR_TWO_KINDS = 8
# Cutting one bell-shaped heap in two explains 64% of its variance, and a flat one 75%.
_EXPLAINED_BY_TWO_KINDS = 0.78
_LONG_OVER_SHORT = 4


def bout_gap(gaps_s: ArrayLike, least_s: float) -> float:
    """Where the logarithms of the gaps fall into two heaps, or else well beyond the usual gap.

    Gaps up to `least_s` count alike, since those within one song can form two heaps of their own.
    """
    logs = np.log(np.maximum(gaps_s, 1e-9))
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
    usual_s = math.exp(np.median(logs))
    rarest_s = rarest_gap(gaps_s, max(least_s, _LONG_OVER_SHORT * usual_s))
    return rounded(max(rarest_s, 2 * usual_s, least_s))


def rarest_gap(gaps_s: ArrayLike, expected_s: float) -> float:
    """A length of pause near `expected_s` that few pauses have, since pauses within songs are
    shorter and those between songs longer."""
    octaves = np.linspace(-3, 2, 41)
    seen = np.log2(np.maximum(gaps_s, 1e-9) / expected_s)
    crowd = np.exp(-0.5 * np.square((octaves[:, None] - seen) / 0.35)).sum(axis=1)
    return rounded(expected_s * 2 ** octaves[np.argmin(np.log1p(crowd) + 0.5 * octaves**2)])
