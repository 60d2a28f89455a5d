"""Principal axes."""

from bioembed._util.arrays import Array


def principal_axes(centred: Array, count: int, *, iterations: int = 4) -> tuple[Array, Array]:
    """Up to `count` axes as (width, axes), strongest first, and the rows' sum of squares on each.

    More `iterations` of the randomized SVD make the weak axes more exact.
    """
    from sklearn.utils.extmath import randomized_svd

    _, lengths, axes = randomized_svd(
        centred, min(count, *centred.shape), n_iter=iterations, random_state=0
    )
    return axes.T, lengths**2
