"""The error rates to expect of a batch of new clips, with prediction intervals."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv

from bioembed.catalogue.calibration import Flags, Judge, Trials
from bioembed.clustering.labels import Labels

_TAIL = 0.05
# A few groups can agree by luck, so they are taken to differ by this much of one more.
_UNSEEN = 0.1


@dataclass(frozen=True)
class Rate:
    """A share from 0 to 1, and the range in which it lies for 9 of 10 batches like this one."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class ExpectedRates:
    """Of known sounds, the shares that get the `right` name, a `wrong` one, or are `missed` as
    unknown. Of the clips of a new sound, the share that is `refused` a name."""

    right: Rate
    wrong: Rate
    missed: Rate
    refused: Rate


@dataclass(frozen=True)
class Batch:
    """How many clips, names and occasions of equal size some new clips are worth."""

    clips: float
    names: float
    occasions: float


def batch_of(names: Labels, occasions: Labels | None, trials: Trials) -> Batch:
    """Clips that do not give their occasions are taken to have as many on each as the trials."""
    clips = max(len(names), 1)
    guessed = max(clips * effective_count(trials.occasions) / len(trials.occasions), 1)
    return Batch(
        clips, effective_count(names), guessed if occasions is None else effective_count(occasions)
    )


def effective_count(groups: Labels) -> float:
    """Kish's: the number of equal groups that would give as steady a mean."""
    sizes = np.unique(groups, return_counts=True)[1]
    return float(sizes.sum() ** 2 / np.square(sizes).sum()) if len(groups) else 1.0


def expected_rates(
    trials: tuple[Trials, Trials], batches: tuple[Batch, Batch], judge: Judge, threshold: float
) -> ExpectedRates:
    """Each pair is of the known sounds, then of the new."""
    (known, new), (of_known, of_new) = trials, batches
    named, right = judge.scores(known.nearness) >= threshold, known.best == known.names
    refused = judge.scores(new.nearness) < threshold
    return ExpectedRates(
        right=_rate(named & right, known, of_known),
        wrong=_rate(named & ~right, known, of_known),
        missed=_rate(~named, known, of_known),
        # There is no telling how many new names a batch holds, and it may be just one.
        refused=_rate(refused, new, replace(of_new, names=1)),
    )


def _rate(hits: Flags, trials: Trials, batch: Batch) -> Rate:
    """Clips of one name or occasion fare alike, and both the trials and the batch have few."""
    by_name = _variance(hits, trials.names, batch.names)
    by_occasion = _variance(hits, trials.occasions, batch.occasions)
    size = 1 / (by_name + by_occasion + 1 / len(hits) + 1 / batch.clips)
    # Jeffreys' interval, for as many independent clips as would be that sure.
    value = float(hits.mean())
    low, high = betaincinv(size * value + 0.5, size * (1 - value) + 0.5, [_TAIL, 1 - _TAIL])
    # A share near an end is often at that very end.
    return Rate(
        value,
        0.0 if size * value < 1 else float(low),
        1.0 if size * (1 - value) < 1 else float(high),
    )


def _variance(hits: Flags, groups: Labels, in_batch: float) -> float:
    """What the groups add to the error of the promise, in units of one clip's variance."""
    groups, tried = np.unique(groups, return_inverse=True)[1], effective_count(groups)
    sizes, value = np.bincount(groups), hits.mean()
    between = np.average(np.square(np.bincount(groups, hits) / sizes - value), weights=sizes)
    share = between / max(value * (1 - value), 1e-9) + _UNSEEN / tried
    return float(min(share, 1) * (1 / tried + 1 / in_batch))
