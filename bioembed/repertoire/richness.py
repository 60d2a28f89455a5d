"""Estimates of what has not been heard, from the number of songs of each type that has."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import betaincinv, gammaln, ndtri

_Z = float(ndtri(0.975))


def chao1(counts: Sequence[int]) -> tuple[float, float, float]:
    """The number of types, heard or not, and its 95% interval, as R's iNEXT gives them."""
    songs, seen = sum(counts), len(counts)
    once, twice = counts.count(1), counts.count(2)
    k = (songs - 1) / songs
    if once and twice:
        ratio = once / twice
        unseen = k * once * ratio / 2
        variance = twice * (k * ratio**2 / 2 + k**2 * ratio**3 + k**2 * ratio**4 / 4)
    elif once > 1:
        unseen = k * once * (once - 1) / 2
        variance = unseen + k**2 * (once * (2 * once - 1) ** 2 - once**4 / (seen + unseen)) / 4
    else:
        return seen, *_interval_with_none_unseen(counts)
    factor = math.exp(_Z * math.sqrt(math.log1p(variance / unseen**2)))
    return seen + unseen, seen + unseen / factor, seen + unseen * factor


def _interval_with_none_unseen(counts: Sequence[int]) -> tuple[float, float]:
    """From each type's chance of being missed, were its count to be drawn again."""
    missed = np.exp(-np.array(counts, dtype=float))
    variance = (missed - missed**2).sum() - (missed @ counts) ** 2 / sum(counts)
    seen, margin, found = len(counts), _Z * math.sqrt(max(variance, 0)), 1 - float(missed.mean())
    return max(seen, (seen - margin) / found), (seen + margin) / found


def least_coverage(counts: Sequence[int]) -> float:
    """A one-sided 95% lower bound on the share of songs whose types have been heard.

    It is Clopper and Pearson's, for fewer songs than there are: the error of Good and Turing's
    estimate has a variance in proportion to `once + 2 * twice`, where a binomial's has `once`.
    """
    once, twice = counts.count(1), counts.count(2)
    worth = (once + 2) / (once + 2 * twice + 2)
    known = sum(counts) - once
    return float(betaincinv(worth * known, worth * once + 1, 0.05)) if known else 0.0


def expected_types(counts: Sequence[int], drawn: int) -> float:
    """Rarefaction: all types, less each one's chance of being missed in the draw."""
    total = sum(counts)
    others = total - np.array(counts)
    others = others[others >= drawn]
    ways = gammaln(others + 1) - gammaln(others - drawn + 1)
    missed = np.exp(ways - gammaln(total + 1) + gammaln(total - drawn + 1))
    return len(counts) - float(missed.sum())
