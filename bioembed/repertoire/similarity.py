"""How alike types or individuals sound to the embedder, and their dendrogram."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.labels import Labels
from bioembed.repertoire.groups import Groups
from bioembed.repertoire.songs import NO_SONG, Songs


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


def similarity_of(groups: Groups, songs: Songs, types: Labels, unit: Array) -> Similarity:
    """For two groups or more. `types` and `unit` have a row for each clip.

    A centre is the mean of its songs, and a song the mean of those of its clips that have its type.
    """
    clips = np.flatnonzero(songs.of_clip != NO_SONG)
    song = songs.of_clip[clips]
    counts = (groups.of_song[song] >= 0) & (types[clips] == songs.types[song])
    clips, song = clips[counts], song[counts]
    shares = (1 / np.bincount(song)[song]).astype(np.float32)
    weights = csr_array((shares, (groups.of_song[song], clips)), (len(groups.names), len(unit)))
    centres = unit_rows(weights @ unit).astype(np.float64)
    cosine = (centres @ centres.T).clip(-1, 1)
    return Similarity(groups, cosine, linkage(squareform(1 - cosine, checks=False), "average"))
