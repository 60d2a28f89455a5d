"""Songs in groups that are compared pair by pair: types, individuals or sites."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bioembed.clustering.labels import NOISE, Labels
from bioembed.tables.groups import in_order

MOST_COMPARED = 1000  # half a million pairs, which a spreadsheet still opens


@dataclass(frozen=True, eq=False)
class Groups:
    """`of_song` gives each song's place in `names`, or -1. `left_out` groups were too many."""

    level: str
    names: tuple[str, ...]
    of_song: Labels
    left_out: int

    def pairs(self, first: str, second: str, /, **matrices: np.ndarray) -> pd.DataFrame:
        """A row for each pair: their names, under these two headings, and each matrix's entry."""
        a, b = np.triu_indices(len(self.names), 1)
        names = np.array(self.names, dtype=object)
        entries = {name: matrix[a, b] for name, matrix in matrices.items()}
        return pd.DataFrame({first: names[a], second: names[b], **entries})


def groups_of(level: str, names: Sequence[str | None], types: Labels) -> Groups:
    """From each song's name and type. Songs that are noise belong to no group."""
    typed = [name if type_ != NOISE else None for name, type_ in zip(names, types, strict=True)]
    sizes = Counter(name for name in typed if name)
    kept = sorted((name for name, _ in sizes.most_common(MOST_COMPARED)), key=in_order)
    place: dict[str | None, int] = {name: index for index, name in enumerate(kept)}
    of_song = np.array([place.get(name, -1) for name in typed], dtype=np.intp)
    return Groups(level, tuple(kept), of_song, len(sizes) - len(kept))
