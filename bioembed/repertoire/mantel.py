"""Mantel's test of whether those that are further apart are less alike."""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import blocks
from bioembed.clustering.labels import Labels
from bioembed.inference.design import Design, Matrix, share_reaching

FEWEST_PLACES = 4  # three have only six orders
_MOST_TRIED_IN_FULL = 7


@dataclass(frozen=True)
class Mantel:
    """`r` is Pearson's, of dissimilarity with distance. `p` is one-sided, as in R's vegan."""

    places: int
    r: float
    p: float
    permutations: int


def mantel(
    dissimilarity: Matrix, distance: Matrix, seed: int, sites: Labels | None = None
) -> Mantel | None:
    """Those with NaN on either diagonal are left out. None if too few remain, or nothing varies.

    sites: only pairs from one site count, and members change places only within it.
    """
    sites = np.zeros(len(distance), np.intp) if sites is None else sites
    known = np.flatnonzero(np.isfinite(dissimilarity.diagonal() + distance.diagonal()))
    known = known[np.bincount(sites[known], minlength=1)[sites[known]] > 2]
    if len(known) < FEWEST_PLACES:
        return None
    count, sites = len(known), sites[known]
    first, second = (
        _standard(each[np.ix_(known, known)], sites) for each in (dissimilarity, distance)
    )
    if first is None or second is None:
        return None
    r, places = float(np.vdot(first, second)), np.arange(count)
    in_full = count <= _MOST_TRIED_IN_FULL and not np.ptp(sites)
    if in_full:
        orders = np.array(list(permutations(places)))[1:]
    else:
        orders = Design(places, places, sites).shuffled(np.random.default_rng(seed))
    permuted = [
        np.einsum("pij,ij->p", first[orders[some, :, None], orders[some, None, :]], second)
        for some in blocks(len(orders), 4 * count * count)
    ]
    return Mantel(
        count, r, share_reaching(r + 2, np.concatenate(permuted) + 2), len(orders) + in_full
    )


def _standard(matrix: Matrix, sites: Labels) -> NDArray[np.float64] | None:
    """The pairs, with mean 0 in each site and length 1, so that a dot product is a correlation."""
    centred = np.zeros_like(matrix)
    for site in np.unique(sites):
        pairs = np.outer(sites == site, sites == site) & ~np.eye(len(matrix), dtype=bool)
        centred[pairs] = matrix[pairs] - matrix[pairs].mean()
    length = math.sqrt(np.square(centred).sum())
    return centred / length if length > 1e-9 else None
