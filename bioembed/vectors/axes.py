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
    elif len(centred) > centred.shape[1]:
        values, vectors = np.linalg.eigh(centred.T @ centred)
        squares, axes = values[::-1].clip(0), vectors.T[::-1]
    else:
        values, vectors = np.linalg.eigh(centred.astype(np.float64) @ centred.T)
        spanning = centred.T @ vectors[:, ::-1][:, :count]
        # Where the rows have fewer directions than that, QR still gives orthonormal ones.
        squares = values[::-1].clip(0).astype(centred.dtype)
        axes = np.linalg.qr(spanning)[0].T.astype(centred.dtype)
    return axes[:count].T, squares[:count]
