"""Agreement between observers: Cohen's kappa with its interval, and the types that are confused."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bioembed.clustering.labels import NOISE, Labels

EXAMPLES = 3


@dataclass(frozen=True, kw_only=True)
class ObserverAgreement:
    """The result of a blind check. Its intervals are 95% ones, and take clips to be independent.

    reviewer: who named the sample. had_edited: whether that person had edited the project before.
    ids, first, second: the clips, their types when they were drawn, and the reviewer's names.
        Those may also be `noise`, for none of the types, and `rejected`.
    types: how many the catalogue held.
    """

    reviewer: str
    had_edited: bool
    seed: int
    types: int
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
        """Wilson's. Unlike the usual one, it does not shrink to nothing where all clips agree."""
        from scipy.stats import binomtest

        low, high = binomtest(self.agreed, len(self.first)).proportion_ci(method="wilson")
        return float(low), float(high)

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

    def _beyond_chance(self, share: float) -> float:
        second = Counter(self.second)
        chance = sum(second[name] for name in self.first) / len(self.first) ** 2
        return (share - chance) / (1 - chance) if chance < 1 else math.nan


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
    totals, confused, named = [], [], []
    for number, each in enumerate(checks, 1):
        who = number, each.reviewer
        shares = np.round([each.share, *each.share_interval, each.kappa, *each.kappa_interval], 6)
        totals.append((*who, each.seed, each.types, len(each.ids), each.agreed, *shares))
        confused += [(*who, *row) for row in each.confusions()]
        named += [(*who, *row) for row in zip(each.ids, each.first, each.second, strict=True)]
    figures = [f"{name}{end}" for name in ("agreement", "kappa") for end in ("", "_low", "_high")]
    tables = (
        ("agreement", "Agreement between reviewers", totals),
        ("confusions", "Types that a blind reviewer confused", confused),
        ("blind_names", "The blind reviewers' names", named),
    )
    headings = (
        ["seed", "types", "clips", "agreed", *figures],
        ["type", "named", "clips", "of"],
        ["clip_id", "type", "named"],
    )
    return [
        (f"{stem}.csv", title, pd.DataFrame(rows, columns=["check", "reviewer", *columns]))
        for (stem, title, rows), columns in zip(tables, headings, strict=True)
        if checks
    ]
