"""When a clip is near enough to a name to be given it, judged on the catalogue's own clips.

Each clip is compared with a catalogue that was built without its occasion, which shows how a known
sound scores. One that was built without its name too shows how a new sound does.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from bioembed._util.arrays import Array
from bioembed.catalogue.centres import Catalogue, Examples
from bioembed.clustering.labels import NOISE, Labels, codes

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]

THRESHOLD = 0.5
# With fewer, what is left when one is held out has no differences between names to go by.
FEWEST_NAMES = 3
_FOLDS = 10
_FOLDS_FOR_NEW = 3
_MOST_TRIALS = 4000
# A clip of a name whose clips are all alike should be nearer, by this share of the difference.
_TIGHTNESS = 0.4
# In log odds per standard deviation. However poor the trials, a nearer clip must score higher.
_LEAST_SLOPE = 0.1


@dataclass(frozen=True, eq=False)
class Evidence:
    """For each clip, its nearest name and the next (or -1), and how near the first is."""

    best: Labels
    second: Labels
    nearness: Floats


def evidence(catalogue: Catalogue, unit: Array, allowed: Flags, events: Labels) -> Evidence:
    """Clips with one number in `events` are one sound, and are judged together."""
    events = np.unique(events, return_inverse=True)[1]
    sums = np.zeros((events.max() + 1, len(catalogue.present)), dtype=np.float32)
    np.add.at(sums, events, catalogue.likeness(unit))
    likeness = sums[events] / np.bincount(events)[events, None].astype(np.float32)
    likeness[~(allowed & catalogue.present)] = -np.inf
    rows, best = np.arange(len(unit)), likeness.argmax(axis=1)
    top = likeness[rows, best]
    likeness[rows, best] = -np.inf
    second = np.where(np.isfinite(likeness.max(axis=1)), likeness.argmax(axis=1), NOISE)
    tighter = catalogue.tightness[best] - catalogue.tightness[catalogue.present].mean()
    return Evidence(np.where(np.isfinite(top), best, NOISE), second, top - _TIGHTNESS * tighter)


@dataclass(frozen=True, eq=False)
class Trials:
    """For each example that was tried, its name and occasion, and what was found for it."""

    names: Labels
    occasions: Labels
    best: Labels
    nearness: Floats


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`allowed[i]` marks the names that example `i` may be given."""

    examples: Examples
    occasions: Labels
    allowed: Flags
    events: Labels

    def as_known(self) -> Trials | None:
        """Only examples whose name is left on another occasion."""
        names = self.examples.names
        folds = _folds(self.occasions, _FOLDS)
        return self._tried((~out, out & np.isin(names, names[~out])) for out in folds)

    def as_new(self) -> Trials | None:
        if self.examples.count < FEWEST_NAMES:
            return None
        return self._tried(
            (~name & ~occasion, name & occasion)
            for name in _folds(self.examples.names, _FOLDS)
            for occasion in _folds(self.occasions, _FOLDS_FOR_NEW)
        )

    def _tried(self, splits: Iterable[tuple[Flags, Flags]]) -> Trials | None:
        examples, columns = self.examples, []
        draws = np.random.default_rng(0).random(self.events.max() + 1)[self.events]
        for kept, out in splits:
            probes = np.flatnonzero(out & (draws < _MOST_TRIALS / len(draws)))
            if len(probes) and kept.any():
                catalogue, may = Catalogue(examples.only(kept)), self.allowed[probes]
                # Where a singer has no other type, other singers' types stand in for one.
                may |= ~(may & catalogue.present).any(axis=1, keepdims=True)
                found = evidence(catalogue, examples.unit[probes], may, self.events[probes])
                own = examples.names[probes], self.occasions[probes]
                columns.append((*own, found.best, found.nearness))
        return Trials(*map(np.concatenate, zip(*columns, strict=True))) if columns else None


def _folds(groups: Labels, most: int) -> Iterator[Flags]:
    groups = codes(groups.tolist())
    folds = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % most
    return (folds == fold for fold in np.unique(folds))


@dataclass(frozen=True)
class Judge:
    """Scores from 0 to 1. At `THRESHOLD`, a known and a new sound are equally likely."""

    slope: float
    offset: float

    def scores(self, nearness: Floats) -> Floats:
        chances: Floats = expit(self.slope * nearness + self.offset)
        return chances


def judge_of(known: Trials, new: Trials | None) -> Judge:
    """With nothing to stand for a new sound, the line is drawn where 95% of known ones pass."""
    from sklearn.linear_model import LogisticRegression

    if new is None:
        slope = 2 / (float(known.nearness.std()) + 1e-6)
        return Judge(slope, -slope * float(np.quantile(known.nearness, 0.05, method="lower")))
    nearness = np.concatenate([known.nearness, new.nearness])
    middle, scale = (known.nearness.mean() + new.nearness.mean()) / 2, nearness.std() + 1e-9
    model = LogisticRegression(class_weight="balanced")
    model.fit((nearness[:, None] - middle) / scale, np.arange(len(nearness)) < len(known.names))
    slope = max(model.coef_.item(), _LEAST_SLOPE) / scale
    return Judge(float(slope), float(model.intercept_.item() - slope * middle))
