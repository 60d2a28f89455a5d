"""What the tasks with labelled examples share: drawing them, and counting right answers."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from bioembed._util.arrays import Array
from bioembed.clustering.labels import Labels, codes
from bioembed.evaluation.intervals import Mask
from bioembed.evaluation.trial import Trial
from bioembed.tables.groups import linked

_FOLDS = 5


class Tally:
    """Each clip's questions and right answers, over many draws of the examples."""

    def __init__(self, classes: Labels) -> None:
        self._classes = classes
        self._asked, self._right = np.zeros((2, len(classes)))

    def add(self, queries: Labels, right: Mask) -> None:
        self._asked[queries] += 1
        self._right[queries] += right

    def accuracy(self, kept: Mask) -> float:
        """The mean over classes, so that a rare one counts as much as a common one."""
        asked = np.bincount(self._classes[kept], self._asked[kept])
        right = np.bincount(self._classes[kept], self._right[kept])
        return float((right[asked > 0] / asked[asked > 0]).mean()) if asked.any() else math.nan


def separate_groups(trial: Trial) -> Labels:
    """Clips of different groups share no event, no recording and no value of the task's column."""
    return codes(linked(trial.groups.tolist(), trial.occasions.tolist()))


def apart_words(trial: Trial) -> str:
    return f"{trial.apart}, event or recording" if trial.apart else "event or recording"


def draws(trial: Trial) -> np.random.RandomState:
    """The same for every embedder, so that their scores pair, and with every release of numpy."""
    return np.random.RandomState(trial.seed)


def folds(
    groups: Labels, rounds: int, rng: np.random.RandomState
) -> Iterator[tuple[Labels, Labels]]:
    """Clips to take examples from, shuffled, and the queries. Each clip is asked once a round."""
    for _ in range(rounds):
        fold = (rng.permutation(groups.max() + 1) % _FOLDS)[groups]
        for number in np.unique(fold):
            yield rng.permutation(np.flatnonzero(fold != number)), np.flatnonzero(fold == number)


def first_of_each(pool: Labels, types: Labels, count: int) -> Labels:
    """The first `count` clips of each type in `pool`, or all that it has."""
    ranked = pool[np.argsort(types[pool], kind="stable")]
    place = np.arange(len(ranked)) - np.searchsorted(types[ranked], types[ranked])
    return ranked[place < count]


def sums_by(classes: Labels, rows: Array) -> Array:
    """The sum of the rows of each class, from 0."""
    members = csr_array((np.ones(len(rows), np.float32), (classes, np.arange(len(rows)))))
    sums: Array = members @ rows
    return sums
