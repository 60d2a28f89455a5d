"""Which means are compared, and which of them may change places."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bioembed.clustering.labels import Labels

Matrix = NDArray[np.float64]

_MOST_FOR_MANY_ORDERS = 150


@dataclass(frozen=True, eq=False)
class Design:
    """A cell is one unit's clips in one group. Cells change groups only within their block.

    A unit that has one group shares a block with the others of its stratum, and one that has
    several is a block by itself. All three arrays number from 0, and have a value for each cell.
    """

    units: Labels
    groups: Labels
    blocks: Labels

    @property
    def group_count(self) -> int:
        return int(self.groups.max(initial=-1)) + 1

    @property
    def permutations(self) -> int:
        return 9999 if len(self.groups) <= _MOST_FOR_MANY_ORDERS else 999

    def informative(self, wanted: NDArray[np.bool_]) -> tuple["Design", Labels]:
        """The wanted cells whose block holds several groups, and their places."""
        pairs = np.unique(np.c_[self.blocks, self.groups][wanted], axis=0)
        mixed = np.bincount(pairs[:, 0], minlength=self.blocks.max(initial=0) + 1) > 1
        places = np.flatnonzero(wanted & mixed[self.blocks])
        parts = (self.units, self.groups, self.blocks)
        return Design(*(np.unique(each[places], return_inverse=True)[1] for each in parts)), places

    def shuffled(self, rng: np.random.Generator) -> Labels:
        """A row of groups for each permutation."""
        by_block = np.argsort(self.blocks, kind="stable")
        order = np.argsort(self.blocks + rng.random((self.permutations, len(self.blocks))), axis=1)
        groups = np.empty_like(order)
        groups[:, by_block] = self.groups[order]
        return groups

    def least_p(self) -> float:
        """Groups that are alike in number in every block can swap names with no effect."""
        counts = np.zeros((self.blocks.max() + 1, self.group_count), dtype=int)
        np.add.at(counts, (self.blocks, self.groups), 1)
        alike = Counter(map(tuple, counts.T.tolist())).values()
        orders = _log_factorials(counts.sum(axis=1)) - _log_factorials(counts.ravel())
        return min(math.exp(_log_factorials(np.array([*alike])) - orders), 1)


def design_of(rows: pd.DataFrame) -> tuple[Design, Labels]:
    """From each clip's `unit`, `group` and `stratum`, as numbers. Also each clip's cell."""
    by_unit = rows.groupby("unit")
    varies = by_unit["group"].transform("nunique") > 1
    # One that keeps its group through several strata can be swapped only with another of those.
    strata = rows["unit"].map(by_unit["stratum"].agg(lambda each: str(sorted(set(each)))))
    own = rows["unit"].astype(str) + " in " + rows["stratum"].astype(str)
    rows = rows.assign(block=own.where(varies, strata).factorize()[0])
    by_cell = rows.groupby(["unit", "group", "block"])
    cells = by_cell.size().index.to_frame().to_numpy(np.intp)
    return Design(*cells.T), np.asarray(by_cell.ngroup(), np.intp)


def cell_means(values: NDArray[np.floating], cells: Labels, weights: Matrix, count: int) -> Matrix:
    """`values` has a row for each of `cells`, where -1 is none. A cell with no value is NaN."""
    rows = np.flatnonzero((cells >= 0) & np.isfinite(values.sum(axis=1)))
    totals = np.bincount(cells[rows], weights[rows], count)
    shares = (weights[rows] / totals[cells[rows]]).astype(values.dtype)
    means = csr_array((shares, (cells[rows], rows)), (count, len(values))) @ values
    return np.where(totals[:, None] > 0, means, np.nan).astype(np.float64)


def group_sums(groups: Labels, values: Matrix, count: int) -> Matrix:
    """(permutations, groups, columns), for a row of `groups` for each permutation."""
    orders, cells = groups.shape
    rows = (groups + count * np.arange(orders)[:, None]).T.ravel()
    members = csr_array(
        (np.ones(groups.size), rows, orders * np.arange(cells + 1)), (cells, orders * count)
    )
    return np.asarray(members.T @ values).reshape(orders, count, -1)


def centred(values: Matrix, classes: Labels) -> Matrix:
    sizes = np.bincount(classes)
    means = group_sums(classes[None], values, len(sizes))[0] / sizes[:, None]
    return np.asarray(values - means[classes])


def share_reaching(observed: float, permuted: Matrix) -> float:
    """A permutation test's p. Orders that tie in truth may differ in their last digits."""
    reaching = np.count_nonzero(permuted >= observed * (1 - 1e-9))
    return (int(reaching) + 1) / (len(permuted) + 1)


def _log_factorials(counts: NDArray[np.integer]) -> float:
    return sum(math.lgamma(count + 1) for count in counts[counts > 1].tolist())
