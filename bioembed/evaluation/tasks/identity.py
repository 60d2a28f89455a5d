"""`identity`: enrol each individual on some dates, and name it on the others.

The same enrolment also names the clips that were left over on its own dates. The gap between the
two scores is how much of the second is the recording, and not the voice. A clip gets the name of
its nearest enrolled clip, since an individual may have several types.
"""

import numpy as np

from bioembed._util.arrays import Array, blocks, unit_rows
from bioembed.clustering.labels import Labels
from bioembed.errors import InputError
from bioembed.evaluation.intervals import Mask, Resampled
from bioembed.evaluation.tasks.examples import Tally, draws
from bioembed.evaluation.tasks.retrieval import answerable
from bioembed.evaluation.trial import Trial

_ROUNDS = 100


def check(trial: Trial) -> list[str]:
    for clip in (clip for clip in trial.clips if not clip.individual):
        raise InputError(
            f"{clip.origin or clip.id} has no individual to be named. Fill in an 'individual' "
            "column for every clip."
        )
    count = trial.individuals.max() + 1
    asked = len(np.unique(trial.individuals[answerable(trial.individuals, trial.groups)]))
    if asked < 2:
        raise InputError(
            f"At least 2 individuals must be heard with more than one {trial.apart}, and {asked} "
            f"of the {count} scored are. Add clips, or score everyone with --split-by none."
        )
    notes = [
        f"Identity: the share named right among {count} individuals, where chance is "
        f"{1 / count:.2f}. 'across' asks clips whose {trial.apart} was not enrolled, and 'within' "
        "clips whose was. The gap between them is the recording's part."
    ]
    if asked < count:
        notes.append(f"{count - asked} with a single {trial.apart} are enrolled, but never asked.")
    return notes


def score(vectors: Array, trial: Trial) -> dict[str, Resampled]:
    unit, who, rng = unit_rows(vectors), trial.individuals, draws(trial)
    across, within = Tally(who), Tally(who)
    asked = answerable(who, trial.groups)
    for _ in range(_ROUNDS):
        on_dates, enrolled = _enrolment(trial, rng)
        gallery, names = unit[enrolled], who[enrolled]
        queries = np.flatnonzero(asked & ~enrolled)
        parts = (queries[block] for block in blocks(len(queries), len(gallery)))
        nearest = np.concatenate([(unit[part] @ gallery.T).argmax(axis=1) for part in parts])
        right = names[nearest] == who[queries]
        # A recording may run past midnight.
        heard = who[queries] * len(who) + trial.occasions[queries]
        fresh = ~np.isin(heard, names * len(who) + trial.occasions[enrolled])
        for tally, own in ((within, on_dates[queries]), (across, ~on_dates[queries] & fresh)):
            tally.add(queries[own], right[own])
    return {
        "identity_across": trial.resample(across.accuracy),
        "identity_within": trial.resample(within.accuracy),
    }


def _enrolment(trial: Trial, rng: np.random.RandomState) -> tuple[Mask, Mask]:
    """The clips of half of each individual's dates, and those of half of the events on them."""
    on_dates, enrolled = np.zeros((2, len(trial.clips)), dtype=bool)
    for individual in range(trial.individuals.max() + 1):
        own = np.flatnonzero(trial.individuals == individual)
        own = own[_half(trial.groups[own], rng)]
        on_dates[own] = True
        enrolled[own[_half(trial.events[own], rng)]] = True
    return on_dates, enrolled


def _half(values: Labels, rng: np.random.RandomState) -> Mask:
    """Where `values` holds one of a random half of its distinct values, rounded up."""
    distinct, place = np.unique(values, return_inverse=True)
    chosen: Mask = (rng.permutation(len(distinct)) % 2 == 0)[place]
    return chosen
