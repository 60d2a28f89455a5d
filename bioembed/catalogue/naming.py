"""Give new clips a catalogue's names."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bioembed._util.arrays import Array, blocks
from bioembed.catalogue import calibration, occasions
from bioembed.catalogue.calibration import ExpectedRates, Flags
from bioembed.catalogue.centres import Catalogue, Examples
from bioembed.clustering.labels import NOISE, Labels, codes
from bioembed.errors import InputError
from bioembed.tables.clip_table import values_of
from bioembed.tables.groups import events_of
from bioembed.vectors.neighbours import most_alike

_MOST_OF_A_NAME = 300
_MOST_EXAMPLES = 30_000
_FEWEST_OF_A_NAME = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Naming:
    """For each new clip, the `best` name and the `second`, or -1, and the best one's score."""

    best: Labels
    second: Labels
    scores: NDArray[np.float64]
    expected: ExpectedRates | None
    held_out: str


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
    own_names_only: bool,
    threshold: float,
    fitted: bool = False,
) -> Naming:
    """`known` are the clips of `examples`, and `new` those of `unit`.

    rejected: vectors of what is no vocalization. A clip that is nearest to one of them scores 0.
    own_names_only: a clip that names its singer can have only a name that this singer has.
    fitted: the embedder has learnt from the known clips.
    """
    events = occasions.numbered(events_of(new))
    pooled = events.max() + 1 < len(new)
    held_out, apart = occasions.to_hold_out(known, examples.names, new)
    owners, names_of = _names_by_owner(examples, known, new, own_names_only)
    together = occasions.numbered(events_of(known)) if pooled else None
    trials = None
    if apart.max() > 0:
        trials = calibration.hold_out(examples, apart, names_of[owners[: len(known)]], together)
    if trials is None or not trials.right.any():
        raise InputError(
            "The catalogue is too small to tell a known sound from a new one. It needs a name "
            "with several clips from different events."
        )
    trials = replace(trials, fitted=fitted)
    judge = calibration.judge_of(trials, np.ones(len(trials.names), dtype=np.bool_))
    judge = judge or calibration.judge_of_one_name(trials)
    catalogue = Catalogue(examples)
    best, second = np.empty((2, len(new)), dtype=np.intp)
    scores = np.empty(len(new))
    for part in _whole_events(events, examples.count):
        likeness, allowed = catalogue.likeness(unit[part]), names_of[owners[len(known) + part]]
        found = calibration.evidence(likeness, catalogue.tightness, allowed, events[part])
        best[part], second[part], scores[part] = found.best, found.second, judge.scores(found)
    if len(rejected):
        to_rejected, to_named = (most_alike(unit, each, 1)[1] for each in (rejected, examples.unit))
        scores[(to_rejected > to_named)[:, 0]] = 0
    return Naming(
        best=best,
        second=second,
        scores=np.where(best == NOISE, 0, scores),
        expected=calibration.expected_rates(trials, threshold),
        held_out=held_out,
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
