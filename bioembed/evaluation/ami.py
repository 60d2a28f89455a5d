"""Adjusted mutual information, as scikit-learn defines it.

Its own takes seconds for hundreds of types, and intervals need hundreds of calls. The expectation
depends on the groups' sizes alone, so here each pair of sizes is worked out once.
"""

import numpy as np
from scipy.special import gammaln

from bioembed.clustering.labels import Labels


def adjusted_mutual_information(first: Labels, second: Labels) -> float:
    total = len(first)
    (_, rows, row_sizes), (_, columns, column_sizes) = (
        np.unique(labels, return_inverse=True, return_counts=True) for labels in (first, second)
    )
    if min(len(row_sizes), len(column_sizes)) == 1:
        return float(len(row_sizes) == len(column_sizes))
    _, cells = np.unique(rows * len(column_sizes) + columns, return_counts=True)
    entropies = _entropy(row_sizes) + _entropy(column_sizes)
    expected = _expected(row_sizes, column_sizes, total)
    room = entropies / 2 - expected
    return 1.0 if abs(room) < 1e-12 else (entropies - _entropy(cells) - expected) / room


def _entropy(sizes: Labels) -> float:
    shares = sizes / sizes.sum()
    return float(-(shares * np.log(shares)).sum())


def _expected(row_sizes: Labels, column_sizes: Labels, total: int) -> float:
    """The mean mutual information over shuffles, in which a cell's count is hypergeometric."""
    log_factorial = gammaln(np.arange(total + 1) + 1)
    sizes, repeats = (part[:, None] for part in np.unique(column_sizes, return_counts=True))
    expected = 0.0
    for size, count in zip(*np.unique(row_sizes, return_counts=True), strict=True):
        shared = np.arange(1, min(size, sizes.max()) + 1)
        only_column, neither = sizes - shared, total - size - sizes + shared
        margins = log_factorial[[size, total - size]].sum() - log_factorial[total]
        log_chance = margins + log_factorial[sizes] + log_factorial[total - sizes]
        log_chance = log_chance - log_factorial[shared] - log_factorial[size - shared]
        log_chance -= log_factorial[only_column.clip(0)] + log_factorial[neither.clip(0)]
        chance = np.exp(np.where((only_column >= 0) & (neither >= 0), log_chance, -np.inf))
        information = shared / total * np.log(total * shared / (size * sizes))
        expected += float(count * (repeats * chance * information).sum())
    return expected
