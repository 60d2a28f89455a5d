"""Agreement between observers: Cohen's kappa with its interval, and the types that are confused."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bioembed._util.arrays import Array
from bioembed.clustering.labels import NOISE, Labels

EXAMPLES = 3
_Z = 1.959964  # for 95%
_Row = tuple[object, ...]


@dataclass(frozen=True, kw_only=True)
class ObserverAgreement:
    """The result of a blind check. Its intervals are 95% ones, and take clips to be independent.

    The sample takes equally many clips from each type, so `share` and `kappa` weigh all types
    alike. `weighted_share` estimates the share among all clips of the sampled types.

    reviewer: who named the sample. had_edited: whether that person had edited the project before.
    ids, first, second: the clips, their types when they were drawn, and the reviewer's names.
        Those may also be `noise`, for none of the types, and `rejected`.
    sizes: the clips of each type of the catalogue at that time.
    unsettled: how many of the disagreements no later edit has ended.
    """

    reviewer: str
    had_edited: bool
    seed: int
    unsettled: int
    sizes: Mapping[str, int] = field(repr=False)
    ids: tuple[str, ...] = field(repr=False)
    first: tuple[str, ...] = field(repr=False)
    second: tuple[str, ...] = field(repr=False)

    @property
    def agreed(self) -> int:
        return sum(a == b for a, b in zip(self.first, self.second, strict=True))

    @property
    def share(self) -> float:
        return self.agreed / len(self.first)

    @property
    def share_interval(self) -> tuple[float, float]:
        return _wilson(self.share, len(self.first))

    @property
    def weighted_share(self) -> float:
        return float(np.average(np.equal(self.first, self.second), weights=self._weights()))

    @property
    def weighted_interval(self) -> tuple[float, float]:
        """Unequal weights make the sample worth fewer clips, by Kish's formula."""
        weights = self._weights()
        return _wilson(self.weighted_share, weights.sum() ** 2 / np.square(weights).sum())

    @property
    def sampled_types(self) -> int:
        """A type of one clip is never drawn, and a small sample misses others."""
        return len(set(self.first))

    @property
    def kappa(self) -> float:
        return self._beyond_chance(self.share)

    @property
    def kappa_interval(self) -> tuple[float, float]:
        """That of the share. With as many clips of each type, the chance agreement is fixed."""
        low, high = map(self._beyond_chance, self.share_interval)
        return max(low, -1.0), high

    def confusions(self) -> list[tuple[str, str, int, int]]:
        """A type, another name that it got, how often, and its clips in the sample. Most first."""
        sampled = Counter(self.first)
        pairs = Counter((a, b) for a, b in zip(self.first, self.second, strict=True) if a != b)
        ranked = sorted(pairs.items(), key=lambda pair: (-pair[1], pair[0]))
        return [(first, second, count, sampled[first]) for (first, second), count in ranked]

    def _weights(self) -> Array:
        """How many clips of its type each clip of the sample stands for."""
        sampled = Counter(self.first)
        return np.array([self.sizes[name] / sampled[name] for name in self.first])

    def _beyond_chance(self, share: float) -> float:
        second = Counter(self.second)
        chance = sum(second[name] for name in self.first) / len(self.first) ** 2
        return (share - chance) / (1 - chance) if chance < 1 else math.nan


def _wilson(share: float, clips: float) -> tuple[float, float]:
    """It does not shrink to nothing where all agree. scipy's takes only whole numbers of clips."""
    pull = _Z**2 / clips
    spread = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * spread) / (1 + pull) for side in (-1, 1))
    return max(float(low), 0.0), min(float(high), 1.0)


def stratified_sample(clusters: Labels, size: int, seed: int) -> Labels:
    """Up to `size` places in random order, with as many from each cluster as its size allows.

    Each cluster keeps some clips back, as examples for the catalogue.
    """
    rng = np.random.RandomState(seed)
    order = rng.permutation(np.flatnonzero(clusters != NOISE))
    members = pd.Series(clusters[order]).groupby(clusters[order])
    ranks, sizes = members.cumcount().to_numpy(), members.transform("size").to_numpy()
    spare = ranks < sizes - np.minimum(EXAMPLES, (sizes + 1) // 2)
    # In the last round, a large cluster must have no better chance than a small one.
    turns = rng.permutation(clusters.max(initial=0) + 1)[clusters[order]]
    return rng.permutation(order[spare][np.lexsort((turns[spare], ranks[spare]))][:size])


def agreement_tables(checks: Sequence[ObserverAgreement]) -> list[tuple[str, str, pd.DataFrame]]:
    """Each with the name of its file and its title. There are none without a check."""
    totals: list[_Row] = []
    confused: list[_Row] = []
    named: list[_Row] = []
    for number, each in enumerate(checks, 1):
        who = number, each.reviewer
        counts = each.seed, len(each.sizes), each.sampled_types, len(each.ids), each.agreed
        estimates = (
            *(each.share, *each.share_interval),
            *(each.kappa, *each.kappa_interval),
            *(each.weighted_share, *each.weighted_interval),
        )
        totals.append((*who, *counts, *np.round(estimates, 6)))
        confused += [(*who, *row) for row in each.confusions()]
        named += [(*who, *row) for row in zip(each.ids, each.first, each.second, strict=True)]
    names = "agreement", "kappa", "weighted_agreement"
    figures = [f"{name}{end}" for name in names for end in ("", "_low", "_high")]
    tables = (
        ("agreement", "Agreement between reviewers", totals),
        ("confusions", "Types that a blind reviewer confused", confused),
        ("blind_names", "The blind reviewers' names", named),
    )
    headings = (
        ["seed", "types", "sampled_types", "clips", "agreed", *figures],
        ["type", "named", "clips", "of"],
        ["clip_id", "type", "named"],
    )
    return [
        (f"{stem}.csv", title, pd.DataFrame(rows, columns=["check", "reviewer", *columns]))
        for (stem, title, rows), columns in zip(tables, headings, strict=True)
        if checks
    ]
