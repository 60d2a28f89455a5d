"""Two-dimensional maps of a space. They are for looking at: no score or cluster uses them."""

import warnings

import numpy as np

from bioembed._util.arrays import Array, distinct_rows, unit_rows
from bioembed._util.memo import array_digest, remembered
from bioembed.clustering.labels import Labels
from bioembed.clustering.neighbours import principal_components
from bioembed.clustering.projection import FEWEST_CLIPS, project

MOST_FOR_TSNE = 3000
PERPLEXITY = 30
_COMPONENTS = 50
_ITERATIONS = 500


def sample_of(count: int, most: int, seed: int) -> Labels:
    """Places in rising order: all of them, or `most` at random."""
    return np.sort(np.random.RandomState(seed).permutation(count)[:most])


def map_of(vectors: Array, seed: int) -> tuple[str, Array]:
    """The name of the method, and a point for each row. t-SNE is too slow for many."""
    rows, place = distinct_rows(unit_rows(vectors))
    if len(rows) > MOST_FOR_TSNE:
        return "UMAP", project(rows, [seed], dimensions=2)[0].points[place]
    centred = rows - rows.mean(axis=0)
    if len(rows) < FEWEST_CLIPS or rows.shape[1] < 2:
        padded = np.pad(centred, ((0, max(2 - len(rows), 0)), (0, 2)))
        return "PCA", principal_components(padded, 2)[place]
    settings = array_digest(rows), seed, PERPLEXITY, _COMPONENTS, _ITERATIONS
    return "t-SNE", remembered(lambda: _tsne(centred, seed), "t-sne", settings)[place]


def _tsne(centred: Array, seed: int) -> Array:
    from sklearn.manifold import TSNE

    tsne = TSNE(
        perplexity=min(PERPLEXITY, (len(centred) - 1) / 3), max_iter=_ITERATIONS, random_state=seed
    )
    with warnings.catch_warnings(action="ignore"):
        points: Array = tsne.fit_transform(principal_components(centred, _COMPONENTS))
    return points
