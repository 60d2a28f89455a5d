"""When a clip is near enough to a name to be given it, judged on the catalogue's own clips.

Each clip is compared with a catalogue that lacks its occasion. As it is, it shows how a known
sound scores. With its own name struck out too, it shows how a new one does.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from bioembed._util.arrays import Array
from bioembed.catalogue.centres import Catalogue, Examples
from bioembed.clustering.labels import NOISE, Labels, codes

Flags = NDArray[np.bool_]

THRESHOLD = 0.5
_FOLDS = 5
_FOLDS_OF_NAMES = 20
_MOST_TRIALS = 4000
_DRAWS = 500
_REGULARISATION = 1.0
# An embedder that was fitted to the catalogue's clips draws them closer to their types than it
# will draw later ones. The trials cannot show that, so the odds of a known sound are raised.
_ODDS_AFTER_FITTING = 1.5


@dataclass(frozen=True)
class Rate:
    """A share from 0 to 1, with a 90% interval from drawing the catalogue's names again."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class ExpectedRates:
    """Of known sounds, the shares that get the `right` name, a `wrong` one, or are `missed` as
    unknown. Of new sounds, the share that is `refused` a name."""

    right: Rate
    wrong: Rate
    missed: Rate
    refused: Rate


@dataclass(frozen=True, eq=False)
class Evidence:
    """For each clip, its nearest name and the next (or -1), and what speaks for the nearest."""

    best: Labels
    second: Labels
    features: Array


def evidence(likeness: Array, tightness: Array, allowed: Flags, events: Labels | None) -> Evidence:
    """Clips with one number in `events` are one sound, and are judged together.

    Beside the best cosine stand the mean of the others, which is low for a faint clip and high
    for a bland one, and how alike that name's own clips are.
    """
    if events is not None:
        events = np.unique(events, return_inverse=True)[1]
        sums = np.zeros((events.max() + 1, likeness.shape[1]), dtype=np.float32)
        np.add.at(sums, events, likeness)
        likeness = (sums / np.bincount(events)[:, None]).astype(np.float32)[events]
    exists, rows = ~np.isnan(likeness), np.arange(len(likeness))
    open_ = np.where(exists & allowed, likeness, -np.inf)
    best = open_.argmax(axis=1)
    top = open_[rows, best].copy()
    open_[rows, best] = -np.inf
    second = np.where(np.isfinite(open_.max(axis=1)), open_.argmax(axis=1), NOISE)
    found, top = np.isfinite(top), np.maximum(top, -1)
    others = (np.nansum(likeness, axis=1) - top) / np.maximum(exists.sum(axis=1) - 1, 1)
    features = np.column_stack([top, others, tightness[best]]).astype(np.float32)
    if likeness.shape[1] < 3:  # with one name struck out there would be no others
        features[:, 1] = 0
    return Evidence(np.where(found, best, NOISE), second, features)


@dataclass(frozen=True, eq=False)
class Trials:
    """The same clips as `known` sounds and as `new` ones. `fair` marks those whose name had
    examples from another occasion. `fitted` says that the embedder has learnt from them."""

    names: Labels
    fair: Flags
    known: Evidence
    new: Evidence
    fitted: bool = False

    @property
    def right(self) -> Flags:
        right: Flags = self.known.best == self.names
        return right


def hold_out(
    examples: Examples, occasions: Labels, allowed: Flags, events: Labels | None
) -> Trials:
    """`allowed[i]` marks the names that example `i` may be given."""
    rng = np.random.default_rng(0)
    occasions = codes(occasions.tolist())
    ranks = rng.permutation(occasions.max() + 1)[occasions]
    units = np.arange(len(ranks)) if events is None else codes(events.tolist())
    tried = rng.random(units.max() + 1)[units] < _MOST_TRIALS / len(ranks)
    names, fair, known, new = [], [], [], []
    for fold in np.unique(ranks[tried] % _FOLDS):
        out = ranks % _FOLDS == fold
        catalogue, probes = Catalogue(examples.only(~out)), np.flatnonzero(out & tried)
        likeness, own = catalogue.likeness(examples.unit[probes]), examples.names[probes]
        together, may = None if events is None else events[probes], allowed[probes]
        known.append(evidence(likeness, catalogue.tightness, may, together))
        likeness[np.arange(len(own)), own] = np.nan
        # Where a singer has no other type, other singers' types stand in for one.
        may = may | ~(may & ~np.isnan(likeness)).any(axis=1, keepdims=True)
        new.append(evidence(likeness, catalogue.tightness, may, together))
        names.append(own)
        fair.append(catalogue.present[own])
    return Trials(np.concatenate(names), np.concatenate(fair), _joined(known), _joined(new))


def _joined(parts: list[Evidence]) -> Evidence:
    columns = zip(*((each.best, each.second, each.features) for each in parts), strict=True)
    return Evidence(*map(np.concatenate, columns))


@dataclass(frozen=True, eq=False)
class Judge:
    """Scores evidence from 0 to 1. At `THRESHOLD`, a known and a new sound are equally likely."""

    weights: NDArray[np.float64]
    offset: float

    def scores(self, found: Evidence) -> NDArray[np.float64]:
        chance = expit(found.features @ self.weights + self.offset)
        return np.where(found.best == NOISE, 0.0, chance)


def judge_of(trials: Trials, among: Flags) -> Judge | None:
    """None if those trials hold no known sound that found its name, or no new one."""
    known = trials.known.features[trials.right & among]
    new = trials.new.features[(trials.new.best != NOISE) & among]
    if not (len(known) and len(new)):
        return None
    features = np.concatenate([known, new]).astype(np.float64)
    # All are cosines, so one scale serves, and a feature that hardly varies gets little weight.
    mean, scale = features.mean(axis=0), features[:, 0].std() + 1e-9
    model = LogisticRegression(C=_REGULARISATION, class_weight="balanced")
    model.fit((features - mean) / scale, np.arange(len(features)) < len(known))
    weights = model.coef_[0] / scale
    allowance = np.log(_ODDS_AFTER_FITTING) * trials.fitted
    return Judge(weights, float(model.intercept_[0] - weights @ mean + allowance))


def judge_of_one_name(trials: Trials) -> Judge:
    """With nothing to stand for a new sound, the line is drawn where 95% of known ones pass."""
    cosines = trials.known.features[trials.right, 0]
    slope = 2 / (float(cosines.std()) + 1e-6)
    return Judge(np.array([slope, 0, 0]), -slope * float(np.quantile(cosines, 0.05)))


def expected_rates(trials: Trials, threshold: float) -> ExpectedRates | None:
    """Each name's trials are scored by a judge that has seen nothing of it, even as a rival."""
    named, refused = np.zeros((2, len(trials.names)), dtype=np.bool_)
    folds = codes(trials.names.tolist()) % _FOLDS_OF_NAMES
    for fold in np.unique(folds):
        own = folds == fold
        unrelated = ~own & ~np.isin(trials.new.best, trials.names[own])
        if (judge := judge_of(trials, unrelated) or judge_of(trials, ~own)) is None:
            return None
        named[own] = (judge.scores(trials.known) >= threshold)[own]
        refused[own] = (judge.scores(trials.new) < threshold)[own]
    fair, names = trials.fair, trials.names
    return ExpectedRates(
        right=_rate((named & trials.right)[fair], names[fair]),
        wrong=_rate((named & ~trials.right)[fair], names[fair]),
        missed=_rate(~named[fair], names[fair]),
        refused=_rate(refused, names),
    )


def _rate(hits: Flags, names: Labels) -> Rate:
    names = codes(names.tolist())
    good, all_ = np.bincount(names, hits), np.bincount(names)
    drawn = np.random.default_rng(0).integers(len(good), size=(_DRAWS, len(good)))
    low, high = np.quantile(good[drawn].sum(axis=1) / all_[drawn].sum(axis=1), [0.05, 0.95])
    return Rate(float(hits.mean()), float(low), float(high))
