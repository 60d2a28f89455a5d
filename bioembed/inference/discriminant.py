"""Mundry and Sommer's permuted discriminant analysis: songs are classified, and cells permuted."""

import numpy as np

from bioembed._util.arrays import blocks
from bioembed.clustering.labels import Labels
from bioembed.inference.design import Design, Matrix, centred, group_sums, share_reaching

_FOLDS = 10
_ORDERS = 999
_MOST_AXES = 32


def permuted_discriminant(
    design: Design, means: Matrix, songs: Matrix, cells: Labels, shuffled: Labels
) -> tuple[float, float, float]:
    """The share of songs that are put in the right group, its mean over orders, and p.

    A song's own unit is never among those that the groups are learnt from. Each group counts
    alike, and so does each cell within it.
    """
    within = centred(means, design.blocks)
    songs = songs - (means - within)[cells]
    whitening = _whitening(songs)
    within, songs = within @ whitening, songs @ whitening
    orders = np.vstack([design.groups, shuffled[:_ORDERS]])
    right = np.zeros((len(orders), len(songs)), dtype=bool)
    count, folds = design.group_count, design.units % _FOLDS
    with_count = np.c_[within, np.ones(len(within))]
    for fold in np.unique(folds):
        learnt, held = folds != fold, np.flatnonzero(folds[cells] == fold)
        for some in blocks(len(orders), 4 * count * (len(held) + songs.shape[1])):
            sums = group_sums(orders[some][:, learnt], with_count[learnt], count)
            centres = sums[..., :-1] / sums[..., -1:].clip(1)
            cost = np.where(sums[..., -1] > 0, np.square(centres).sum(axis=2) / 2, np.inf)
            nearest = (centres @ songs[held].T - cost[..., None]).argmax(axis=1)
            right[some, held] = nearest == orders[some][:, cells[held]]
    weights = 1 / (np.bincount(cells)[cells] * np.bincount(design.groups)[orders[:, cells]] * count)
    shares = (right * weights).sum(axis=1)
    return float(shares[0]), float(shares[1:].mean()), share_reaching(shares[0], shares[1:])


def _whitening(songs: Matrix) -> Matrix:
    """By the total covariance, which gives Fisher's directions and is the same for every order.

    It is shrunk, or the weakest axes would be as loud as the strongest.
    """
    values, axes = np.linalg.eigh(songs.T @ songs / len(songs))
    values, axes = values[-_MOST_AXES:].clip(0), axes[:, -_MOST_AXES:]
    return np.asarray(axes / np.sqrt(values + values.mean() + 1e-300))
