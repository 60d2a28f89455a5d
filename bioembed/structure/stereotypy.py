"""How alike an individual's renditions of a type are."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from bioembed._util.arrays import Array
from bioembed.clustering.labels import Labels, members_of
from bioembed.inference.design import group_sums
from bioembed.inference.estimates import mean_interval

Pair = tuple[int, int]

CHECKS = ("dtw_cents", "cross_correlation")
_PAIRS = 6
_FEWEST_RECORDINGS = 5


def renditions(songs: pd.DataFrame) -> Iterator[tuple[object, object, pd.DataFrame]]:
    """Each individual's songs of each type, where there are two or more."""
    for (individual, type_), own in songs.dropna(subset="type").groupby(
        ["individual", "type"], dropna=False
    ):
        if len(own) > 1:
            yield individual, type_, own


def pairs_of(own: pd.DataFrame, seed: int) -> list[Pair]:
    """A few that share no song, so that they are independent."""
    some = np.random.default_rng(seed).permutation(own.index)[: 2 * min(len(own) // 2, _PAIRS)]
    return list(map(tuple, some.reshape(-1, 2).tolist()))


def stereotypy_table(
    songs: pd.DataFrame, unit: Array, check: Callable[[Pair], tuple[float, float]], seed: int
) -> pd.DataFrame:
    """`songs` are indexed by their rows of `unit`. `check` gives the `CHECKS` of a pair."""
    rows = []
    for individual, type_, own in renditions(songs):
        checks = np.array([check(pair) for pair in pairs_of(own, seed)]).T
        intervals = (mean_interval(each[np.isfinite(each)]) for each in checks)
        cosine = _mean_cosine(unit[own.index].astype(float), own["recording"].factorize()[0])
        pairs = int(np.isfinite(checks).any(axis=0).sum())
        rows.append(
            (individual, type_, len(own), *cosine, pairs, *(n for each in intervals for n in each))
        )
    ends = ("", "_low", "_high")
    header = ["individual", "type", "songs", *(f"stereotypy{end}" for end in ends), "pairs"]
    table = pd.DataFrame(rows, columns=[*header, *(f"{c}{end}" for c in CHECKS for end in ends)])
    table["dtw_cents_low"] = table["dtw_cents_low"].astype(float).clip(lower=0)
    shares = ["cross_correlation_low", "cross_correlation_high"]
    table[shares] = table[shares].astype(float).clip(0, 1)
    return table


def likeness_to_others(unit: Array, classes: Labels) -> NDArray[np.float64]:
    """Each row's mean cosine with the others of its class. NaN alone, or in class -1."""
    cosines = np.full(len(unit), np.nan)
    for own in members_of(classes):
        if len(own) > 1 and classes[own[0]] >= 0:
            rows = unit[own].astype(float)
            cosines[own] = (rows @ rows.sum(axis=0) - np.square(rows).sum(axis=1)) / (len(own) - 1)
    return cosines


def _mean_cosine(rows: NDArray[np.float64], recordings: Labels) -> tuple[float, float, float]:
    """Over all pairs, with a jackknife's 95% interval: over recordings if there are enough."""
    if recordings.min() < 0 or recordings.max() + 1 < _FEWEST_RECORDINGS:
        recordings = np.arange(len(rows))
    count, sizes = int(recordings.max()) + 1, np.bincount(recordings)
    total, squares = rows.sum(axis=0), np.square(rows).sum(axis=1)
    mean = float(total @ total - squares.sum()) / (len(rows) * (len(rows) - 1))
    if count < 3:
        return mean, math.nan, math.nan
    rest, left = total - group_sums(recordings[None], rows, count)[0], len(rows) - sizes
    means = (np.square(rest).sum(axis=1) - squares.sum() + np.bincount(recordings, squares)) / (
        left * (left - 1)
    )
    margin = float(stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * means.var()))
    return mean, max(mean - margin, -1), min(mean + margin, 1)
