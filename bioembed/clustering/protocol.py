"""What every clusterer is given and returns. `bench` and `cluster` both work through this."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from bioembed._util.arrays import Array
from bioembed.clustering.hierarchy import Hierarchy
from bioembed.clustering.labels import Labels, members_of


@dataclass(frozen=True, kw_only=True, eq=False)
class Hints:
    """What is known of the clips without labelling them. The arrays number the clips.

    apart: clips with different numbers must not share a cluster, as with `--per-individual`.
    events: clips with one number are one vocalization, heard on several microphones.
    unwhitened: the vectors have had no label-free fit that was learnt on these very clips.
    """

    apart: Labels | None = None
    events: Labels | None = None
    unwhitened: bool = False

    def parts(self, count: int) -> list[Labels]:
        """The places of the clips that are sorted together, out of `count` clips."""
        return [np.arange(count)] if self.apart is None else members_of(self.apart)


@dataclass(frozen=True, eq=False)
class Grouping:
    """Each clip's cluster, from 0, or -1 for noise. The others are optional.

    stability: for each cluster, from 0 to 1, how well it recurs when the clips are drawn again.
    hierarchy: coarser and finer clusterings of the same clips.
    count_range: the fewest and the most clusters that such draws give.
    """

    clusters: Labels
    stability: Array | None = None
    hierarchy: Hierarchy | None = None
    count_range: tuple[int, int] | None = None


@runtime_checkable
class Clusterer(Protocol):
    """Sorts vectors into clusters, with no labels."""

    def describe(self) -> dict[str, Any]:
        """Its `name` and its settings, ready for JSON. Results record them."""
        ...

    def sort(self, vectors: Array, seed: int, hints: Hints) -> Grouping:
        """`vectors` has a row for each clip, and must not be changed."""
        ...
