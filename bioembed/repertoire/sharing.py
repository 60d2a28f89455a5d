"""The types that two individuals, or two sites, have in common."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bioembed.clustering.labels import Labels
from bioembed.repertoire.groups import Groups


@dataclass(frozen=True, eq=False)
class Sharing:
    """`shared[a, b]` counts the types of both groups, so its diagonal has each group's own.

    on_one_song: how often a group has a shared type on the strength of a single song.
    """

    groups: Groups
    shared: NDArray[np.int64]
    on_one_song: int

    @property
    def dice(self) -> NDArray[np.float64]:
        """The usual index of song sharing: 2 * shared / (types of a + types of b)."""
        return self._over(self._both() / 2)

    @property
    def jaccard(self) -> NDArray[np.float64]:
        return self._over(self._both() - self.shared)

    def _both(self) -> NDArray[np.float64]:
        """NaN where either has no type, since nothing is known of what it shares."""
        own = np.where(self.shared.diagonal() > 0, self.shared.diagonal(), np.nan)
        return np.add.outer(own, own)

    def _over(self, divisor: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.shared / divisor


def sharing_of(groups: Groups, types: Labels, min_songs: int = 1) -> Sharing:
    """A group has a type if at least `min_songs` of its songs are of it."""
    songs = np.flatnonzero(groups.of_song >= 0)
    counts = csr_array(
        (np.ones(len(songs), dtype=np.int64), (groups.of_song[songs], types[songs])),
        shape=(len(groups.names), int(types.max(initial=0)) + 1),
    )
    has = (counts >= min_songs).astype(np.int64)
    is_shared = has.sum(axis=0) > 1
    on_one_song = (has * (counts == 1)).sum(axis=0) @ is_shared
    return Sharing(groups, (has @ has.T).toarray(), int(on_one_song))
