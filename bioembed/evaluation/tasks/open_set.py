"""`open-set`: a third of the types have no examples, and the right answer for them is "unknown".

A clip gets the type of the nearest centre if it is near enough. The threshold comes from the
examples alone, as it must for a user.
"""

import numpy as np

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.labels import Labels, codes
from bioembed.errors import InputError
from bioembed.evaluation.intervals import Mask, Resampled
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
_EXAMPLES = 10
_FEWEST_TYPES = 3


def check(trial: Trial) -> list[str]:
    cells = np.unique(np.column_stack([trial.types, separate_groups(trial)]), axis=0)
    # One group is asked, and two more set the threshold.
    if (count := int((np.bincount(cells[:, 0]) >= 3).sum())) < _FEWEST_TYPES:
        raise InputError(
            f"Two known types and a new one are needed, each from three times that share no "
            f"{apart_words(trial)}, and there are {count} such types. Add clips or types."
        )
    return [
        f"Open-set: the harmonic mean of the known types' clips named right and the new types' "
        f"refused. A third of the types are new, and the others have up to {_EXAMPLES} examples "
        f"from another {apart_words(trial)}."
    ]


def score(vectors: Array, trial: Trial) -> dict[str, Resampled]:
    unit, types, groups = unit_rows(vectors), trial.types, separate_groups(trial)
    named, refused, rng = Tally(types), Tally(types), draws(trial)
    for pool, queries in folds(groups, _ROUNDS, rng):
        new = (rng.permutation(types.max() + 1) % 3 == 2)[types]
        examples = first_of_each(pool[~new[pool]], types, _EXAMPLES)
        known, classes = np.unique(types[examples], return_inverse=True)
        if len(known) < 2 or not answerable(classes, groups[examples]).any():
            continue
        cosines = unit[queries] @ unit_rows(sums_by(classes, unit[examples])).T
        near = cosines.max(axis=1) >= _threshold(unit[examples], classes, groups[examples])
        right = near & (known[cosines.argmax(axis=1)] == types[queries])
        has_examples = np.isin(types[queries], known)
        named.add(queries[has_examples], right[has_examples])
        refused.add(queries[~has_examples], ~near[~has_examples])

    def both(kept: Mask) -> float:
        first, second = named.accuracy(kept), refused.accuracy(kept)
        return 2 * first * second / max(first + second, 1e-12)

    return {
        "open_set": trial.resample(both),
        "open_set_known": trial.resample(named.accuracy),
        "open_set_unknown": trial.resample(refused.accuracy),
    }


def _threshold(examples: Array, classes: Labels, groups: Labels) -> float:
    """The cosine that best parts examples' own type, without their group, from the next type."""
    sums = sums_by(classes, examples)
    cells = codes(list(zip(classes.tolist(), groups.tolist(), strict=True)))
    rest = unit_rows(sums[classes] - sums_by(cells, examples)[cells])
    own = np.sort(np.einsum("ij,ij->i", examples, rest)[answerable(classes, groups)])
    cosines = examples @ unit_rows(sums).T
    cosines[np.arange(len(classes)), classes] = -np.inf
    rival = np.sort(cosines.max(axis=1))
    values = np.sort(np.concatenate([own, rival]))
    cuts = (values[1:] + values[:-1]) / 2
    gain = np.searchsorted(rival, cuts) / len(rival) - np.searchsorted(own, cuts) / len(own)
    return float(cuts[gain.argmax()])
