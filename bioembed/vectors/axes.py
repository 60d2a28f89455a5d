"""Principal axes."""

import numpy as np

from bioembed._util.arrays import Array

_MOST_SOLVED_EXACTLY = 1300


def principal_axes(centred: Array, count: int, *, iterations: int = 4) -> tuple[Array, Array]:
    """Up to `count` axes as (width, axes), strongest first, and the rows' sum of squares on each.

    They are exact unless both sides exceed 1,300. More `iterations` of the randomized SVD then
    make the weak axes more exact.
    """
    if min(centred.shape) > _MOST_SOLVED_EXACTLY:
        from sklearn.utils.extmath import randomized_svd

        count = min(count, *centred.shape)
        _, lengths, axes = randomized_svd(centred, count, n_iter=iterations, random_state=0)
        squares = lengths**2
    elif 2 * len(centred) > centred.shape[1]:
        values, vectors = np.linalg.eigh(centred.T @ centred)
        squares, axes = values[::-1][: len(centred)].clip(0), vectors.T[::-1][: len(centred)]
    else:
        _, lengths, axes = np.linalg.svd(centred, full_matrices=False)
        squares = lengths**2
    return axes[:count].T, squares[:count]
