"""Each clip's group as a number."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.intp]
NOISE = -1


def codes(values: Sequence[Hashable]) -> Labels:
    """Equal values get equal numbers, from 0 in the order of their first appearance."""
    seen: dict[Any, int] = {}
    return np.array([seen.setdefault(value, len(seen)) for value in values], dtype=np.intp)


def members_of(groups: Labels) -> list[Labels]:
    """The places of each group that occurs, in the order of their numbers."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
