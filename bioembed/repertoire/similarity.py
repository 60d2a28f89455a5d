"""How alike types or individuals sound to the embedder, and their dendrogram."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from bioembed._util.arrays import Array, unit_rows
from bioembed.repertoire.groups import Groups
from bioembed.repertoire.songs import NO_SONG


@dataclass(frozen=True, eq=False)
class Similarity:
    """`cosine` is between the groups' centres. `tree` is SciPy's linkage of 1 minus it."""

    groups: Groups
    cosine: NDArray[np.float64]
    tree: NDArray[np.float64]

    @property
    def order(self) -> list[int]:
        """The groups as the dendrogram's leaves stand."""
        return list(leaves_list(self.tree))


def similarity_of(groups: Groups, clips: pd.DataFrame, unit: Array) -> Similarity:
    """For two groups or more. `clips` have songs, and `unit` has a row for each.

    A centre is the mean of its songs, and a song the mean of those of its clips that have its type.
    """
    of_its_type = np.flatnonzero(
        (clips["song"] != NO_SONG) & (clips["cluster"] == clips["song_cluster"])
    )
    song = clips["song"].to_numpy()[of_its_type]
    grouped = groups.of_song[song] >= 0
    rows, song = of_its_type[grouped], song[grouped]
    shares = (1 / np.bincount(song)[song]).astype(np.float32)
    weights = csr_array((shares, (groups.of_song[song], rows)), (len(groups.names), len(unit)))
    centres = unit_rows(weights @ unit).astype(np.float64)
    cosine = (centres @ centres.T).clip(-1, 1)
    return Similarity(groups, cosine, linkage(squareform(1 - cosine, checks=False), "average"))
