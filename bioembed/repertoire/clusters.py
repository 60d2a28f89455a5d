"""What `cluster` found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bioembed.repertoire.accumulation import Repertoire
from bioembed.tables.clips import Clip, Skipped


def _no_flags() -> NDArray[np.bool_]:
    return np.empty(0, dtype=np.bool_)


@dataclass(frozen=True, kw_only=True, eq=False)
class Clusters:
    """`clips[i]` is in `clusters[i]`, where -1 is noise, with `confidence[i]` from 0 to 1.

    names: what the files call each cluster: its number, or the label that was kept.
    typical: for each cluster, the places in `clips` of its most typical ones.
    about: the embedder, the species and the settings.
    ids: each clip's id in the project and in every table.
    confirmed, rejected: whether a person has checked each clip, and found it no vocalization.
    stability, notes: for each cluster. A stability is None where the clusterer gave none.
    """

    clips: tuple[Clip, ...] = field(repr=False)
    clusters: NDArray[np.intp] = field(repr=False)
    confidence: NDArray[np.float32] = field(repr=False)
    names: tuple[str, ...]
    typical: tuple[tuple[int, ...], ...] = field(repr=False)
    repertoires: tuple[Repertoire, ...] = field(repr=False)
    skipped: tuple[Skipped, ...] = field(repr=False)
    about: Mapping[str, Any] = field(repr=False)
    ids: tuple[str, ...] = field(default=(), repr=False)
    confirmed: NDArray[np.bool_] = field(default_factory=_no_flags, repr=False)
    rejected: NDArray[np.bool_] = field(default_factory=_no_flags, repr=False)
    stability: tuple[float | None, ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)
