"""`few-shot`: each clip is given the type whose few examples have the nearest centre."""

import numpy as np

from bioembed._util.arrays import Array, unit_rows
from bioembed.errors import InputError
from bioembed.evaluation.intervals import Resampled
from bioembed.evaluation.tasks import SHOTS
from bioembed.evaluation.tasks.examples import (
    Tally,
    apart_words,
    draws,
    first_of_each,
    folds,
    separate_groups,
    sums_by,
)
from bioembed.evaluation.tasks.retrieval import answerable
from bioembed.evaluation.trial import Trial

_ROUNDS = 20


def check(trial: Trial) -> list[str]:
    asked = np.unique(trial.types[answerable(trial.types, separate_groups(trial))])
    if len(asked) < 2:
        raise InputError(
            f"Examples must come from another {apart_words(trial)} than the clips that they name, "
            f"and {len(asked)} of the types are heard in two. Add clips, so that at least 2 are."
        )
    sizes = np.bincount(trial.types)
    notes = [
        f"Few-shot: the share named right, averaged over types, where chance is "
        f"{1 / len(sizes):.2f}. Examples come from another {apart_words(trial)}."
    ]
    if scarce := int((sizes <= max(SHOTS)).sum()):
        notes.append(
            f"{scarce} of the {len(sizes)} types have too few clips for {max(SHOTS)} examples, "
            "and give what they have."
        )
    return notes


def score(vectors: Array, trial: Trial) -> dict[str, Resampled]:
    unit, types = unit_rows(vectors), trial.types
    tallies = {count: Tally(types) for count in SHOTS}
    for pool, others in folds(separate_groups(trial), _ROUNDS, draws(trial)):
        queries = others[np.isin(types[others], types[pool])]
        for count, tally in tallies.items():
            examples = first_of_each(pool, types, count)
            known, classes = np.unique(types[examples], return_inverse=True)
            centres = unit_rows(sums_by(classes, unit[examples]))
            tally.add(queries, known[(unit[queries] @ centres.T).argmax(axis=1)] == types[queries])
    return {f"few_shot_{count}": trial.resample(each.accuracy) for count, each in tallies.items()}
