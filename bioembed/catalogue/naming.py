"""Give new clips a catalogue's names."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bioembed._util.arrays import Array, blocks
from bioembed.catalogue import occasions
from bioembed.catalogue.calibration import Flags, Floats, HeldOut, Judge, Trials, evidence, judge_of
from bioembed.catalogue.centres import Catalogue, Examples
from bioembed.catalogue.own_fit import OwnFit
from bioembed.catalogue.rates import ExpectedRates, batch_of, expected_rates
from bioembed.clustering.labels import Labels, codes
from bioembed.errors import InputError
from bioembed.tables.clip_table import values_of
from bioembed.tables.groups import events_of
from bioembed.vectors.neighbours import most_alike

_MOST_OF_A_NAME = 300
_MOST_EXAMPLES = 30_000
_FEWEST_OF_A_NAME = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Naming:
    """For each new clip, the `best` name and the `second`, or -1, and the best one's score.

    trials: of known and of new sounds, if they say how the new clips will fare.
    """

    best: Labels
    second: Labels
    scores: Floats
    difference: occasions.Difference
    judge: Judge
    trials: tuple[Trials, Trials] | None

    def expected(self, threshold: float) -> ExpectedRates | None:
        if self.trials is None:
            return None
        named, theirs = self.scores >= threshold, self.difference.theirs
        of_known, of_new = (
            batch_of(self.best[some], None if theirs is None else theirs[some], trials)
            for some, trials in zip((named, ~named), self.trials, strict=True)
        )
        return expected_rates(self.trials, (of_known, of_new), self.judge, threshold)


def sample(names: Labels, confirmed: Flags) -> Labels:
    """The places of enough clips of each name, the confirmed ones first."""
    sizes = np.bincount(names)
    most = np.clip(_MOST_EXAMPLES // len(sizes), _FEWEST_OF_A_NAME, _MOST_OF_A_NAME)
    order = np.lexsort((np.random.default_rng(0).random(len(names)), ~confirmed, names))
    ranks = np.arange(len(names)) - (np.cumsum(sizes) - sizes)[names[order]]
    return np.sort(order[ranks < most])


def name_clips(
    examples: Examples,
    known: pd.DataFrame,
    rejected: Array,
    unit: Array,
    new: pd.DataFrame,
    *,
    fit: OwnFit,
    own_names_only: bool,
    of_singers: bool,
) -> Naming:
    """`known` are the clips of `examples`, and `new` those of `unit`.

    rejected: vectors of what is no vocalization. A clip that is nearest to one of them scores 0.
    own_names_only: a clip that names its singer can have only a name that this singer has.
    of_singers: the names are individuals.
    """
    events = occasions.numbered(events_of(new))
    pooled = events.max() + 1 < len(new)
    difference = occasions.difference(known, examples.names, new, own_names_only or of_singers)
    owners, names_of = _names_by_owner(examples, known, new, own_names_only)
    together = occasions.numbered(events_of(known)) if pooled else np.arange(len(known))
    plain = replace(examples, unit=fit.undone(examples.unit))
    held_out = HeldOut(plain, difference.ours, names_of[owners[: len(known)]], together)
    as_known, as_new = held_out.as_known(), held_out.as_new()
    if as_known is None or not (as_known.best == as_known.names).any():
        raise InputError(
            "The catalogue is too small to tell a known sound from a new one. It needs a name "
            "with several clips from different events."
        )
    judge, catalogue = judge_of(as_known, as_new), Catalogue(plain)
    best, second = np.empty((2, len(new)), dtype=np.intp)
    scores = np.empty(len(new))
    for part in _whole_events(events, examples.count):
        allowed = names_of[owners[len(known) + part]]
        found = evidence(catalogue, fit.undone(unit[part]), allowed, events[part])
        best[part], second[part] = found.best, found.second
        scores[part] = judge.scores(found.nearness)
    if len(rejected):
        to_rejected, to_named = (most_alike(unit, each, 1)[1] for each in (rejected, examples.unit))
        scores[(to_rejected > to_named)[:, 0]] = 0
    return Naming(
        best=best,
        second=second,
        scores=scores,
        difference=difference,
        judge=judge,
        trials=None if as_new is None or difference.untested or fit.lasting else (as_known, as_new),
    )


def _names_by_owner(
    examples: Examples, known: pd.DataFrame, new: pd.DataFrame, own_names_only: bool
) -> tuple[Labels, Flags]:
    """Each known, then each new clip's row in a table of the names that it may have."""
    singers = [*values_of(known["individual"]), *values_of(new["individual"])]
    owners = codes([None, *singers])[1:] * own_names_only
    names_of = np.zeros((owners.max() + 1, examples.count), dtype=np.bool_)
    names_of[owners[: len(known)], examples.names] = True
    names_of[0] = True
    return owners, names_of


def _whole_events(events: Labels, width: int) -> list[Labels]:
    """The clips in parts of bounded size, with no event cut in two."""
    parts = len(blocks(len(events), 4 * width))
    return [part for n in range(parts) if len(part := np.flatnonzero(events % parts == n))]
