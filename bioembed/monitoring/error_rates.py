"""A detector's precision and recall at each score, with 95% intervals."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betaincinv, stdtrit

Floats = NDArray[np.float64]

SCORES = (*(percent / 100 for percent in range(0, 100, 5)), 0.98)
SAMPLE_SIZE = 100
_STRATA = 5


def share_interval(hits: Floats, tries: Floats) -> tuple[float, float, float]:
    """From the counts of each recording, whose boxes tend to be right or wrong together.

    It is Korn and Graubard's: Clopper and Pearson's, for as many boxes as the recordings are worth.
    """
    count, total = np.count_nonzero(tries), float(tries.sum())
    share = float(hits.sum()) / total if total else math.nan
    if count < 2:
        return share, math.nan, math.nan
    variance = count / (count - 1) * np.square(hits - share * tries).sum() / total**2
    worth = min(share * (1 - share) / variance, total) if variance > 1e-15 else total
    worth *= (stdtrit(total - 1, 0.975) / stdtrit(count - 1, 0.975)) ** 2
    return share, *_clopper_pearson(share, worth)


def curve_from_truth(true: Floats, counts: Mapping[float, tuple[Floats, Floats]]) -> pd.DataFrame:
    """`counts` has, for each least score, every checked recording's found and matched boxes."""
    rows = [
        (
            *(score, int(found.sum()), int(matched.sum())),
            *share_interval(matched, found),
            *share_interval(matched, true),
        )
        for score, (found, matched) in sorted(counts.items())
    ]
    shares = [f"{name}{end}" for name in ("precision", "recall") for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["min_score", "found", "matched", *shares]).round(4)


def score_sample(scores: Floats, size: int = SAMPLE_SIZE) -> NDArray[np.intp]:
    """Places to check, from each fifth of the scores in turn, so that any start of it is fair."""
    order = np.random.default_rng(0).permutation(len(scores))
    strata = _strata(scores)[order]
    turn = pd.Series(strata).groupby(strata).cumcount().to_numpy()
    return order[np.argsort(turn, kind="stable")][:size]


def curve_from_sample(scores: Floats, right: Floats) -> pd.DataFrame:
    """`right` is 1 or 0 for the boxes that were checked, and NaN for the others.

    Each checked box stands for its fifth of the scores. A fifth with none ends the curve.
    """
    strata, checked = _strata(scores), np.isfinite(right)
    rows = []
    for least in np.unique(np.floor(np.quantile(scores, np.arange(10) / 10) * 1000) / 1000):
        above = scores >= least
        sizes = np.bincount(strata[above], minlength=_STRATA)
        seen = np.bincount(strata[above & checked], minlength=_STRATA)
        if (seen[sizes > sizes.sum() / 20] == 0).any() or not seen.any():
            continue
        weights = (sizes / seen.clip(1))[strata[above & checked]]
        share = float(np.average(right[above & checked], weights=weights))
        worth = weights.sum() ** 2 / np.square(weights).sum()
        interval = (share, share) if seen.sum() == sizes.sum() else _clopper_pearson(share, worth)
        rows.append((least, int(sizes.sum()), int(seen.sum()), share, *interval))
    header = ["min_score", "found", "checked", "precision", "precision_low", "precision_high"]
    return pd.DataFrame(rows, columns=header).round(4)


def reaching(curve: pd.DataFrame, precision: float) -> pd.Series | None:
    """The row of the lowest score with that precision."""
    rows = curve[curve["precision"] >= precision]
    return rows.iloc[0] if len(rows) else None


def _strata(scores: Floats) -> NDArray[np.intp]:
    return np.searchsorted(np.quantile(scores, np.arange(1, _STRATA) / _STRATA), scores, "right")


def _clopper_pearson(share: float, size: float) -> tuple[float, float]:
    hits, misses = share * size, (1 - share) * size
    low = float(betaincinv(hits, misses + 1, 0.025)) if hits > 1e-9 else 0.0
    return low, float(betaincinv(hits + 1, misses, 0.975)) if misses > 1e-9 else 1.0
