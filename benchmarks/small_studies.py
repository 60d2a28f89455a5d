"""`cluster` on small studies: seeded draws of a few types from each set that may shape a design.

    python benchmarks/small_studies.py RECORDINGS [--repeats 2] [--seed 0] [--embedder blend]

A study has 1, 2, 3, 6, 12 or all of a set's types. An even one has 5 to 100 clips of each, and in a
skewed one the sizes fall from the largest to 5. Each study is sorted as a user's would be, from
paths and times alone, so its species and its embedder are fitted on it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from bioembed.clustering.labels import Labels

TYPES = (1, 2, 3, 6, 12, None)
SIZES = (5, 10, 20, 50, 100)


def draws(labels: Sequence[str], repeats: int, seed: int) -> Iterator[Labels]:
    """The places of each study's clips. A type with too few clips gives all that it has."""
    rng, named = np.random.RandomState(seed), np.array(labels)
    kinds = sorted(kind for kind, clips in Counter(labels).items() if clips >= SIZES[0])
    for count in sorted({min(count or len(kinds), len(kinds)) for count in TYPES}):
        for skewed in (False, True) * repeats:
            largest = rng.choice(SIZES[1:] if skewed or count == 1 else SIZES)
            sizes = np.geomspace(largest, SIZES[0] if skewed else largest, count).round()
            chosen = (np.flatnonzero(named == kind) for kind in rng.permutation(kinds))
            each = zip(chosen, sizes.astype(int), strict=False)
            places = np.concatenate([rng.permutation(own)[:size] for own, size in each])
            if len(places) > SIZES[0]:
                yield np.sort(places)
