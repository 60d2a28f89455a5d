"""What clips tell a clustering: who sang, which are one event, and which are plain background."""

import logging
from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd

from bioembed._util.arrays import Array, unit_rows
from bioembed._util.text import counted
from bioembed._util.threads import ahead
from bioembed.audio.background import is_plain_background
from bioembed.clustering.centres import typical_first
from bioembed.clustering.labels import NOISE, codes
from bioembed.clustering.protocol import Grouping, Hints
from bioembed.core.species import Species
from bioembed.tables.clip_table import clips_of, values_of
from bioembed.tables.groups import events_of

log = logging.getLogger("bioembed")

# Of a cluster's most typical clips: those that can acquit it at once, and those that vote.
_CLIPS_TRIED, _CLIPS_JUDGED = 3, 15


def hints_of(table: pd.DataFrame, per_individual: bool, unwhitened: bool = False) -> Hints:
    return Hints(
        apart=codes(values_of(table["individual"])) if per_individual else None,
        events=codes([event or row for row, event in enumerate(events_of(table))]),
        unwhitened=unwhitened,
    )


def without_background(
    grouping: Grouping, table: pd.DataFrame, vectors: Array, species: Species
) -> Grouping:
    """Clips of wind or hiss are much alike, but they are no type. Each cluster's best decide."""

    audios = table["audio"].tolist()

    def is_background(members: Sequence[int]) -> bool:
        judged = [audios[place] for place in members[:_CLIPS_JUDGED]]
        votes = (is_plain_background(each, species) for each in judged)
        first = sum(islice(votes, _CLIPS_TRIED))
        return first > 0 and 2 * (first + sum(votes)) > len(judged)

    typical = (each.tolist() for each in typical_first(unit_rows(vectors), grouping.clusters))
    plain = np.array([*ahead(is_background, typical, 2)], dtype=bool)
    if not plain.any():
        return grouping
    dropped = np.append(plain, False)[grouping.clusters]
    log.warning(
        "%s are left as noise: nothing in them rises above the steady background, as in %s. "
        "If that is the animal's sound, run `cluster` with --keep-background.",
        *(counted(int(dropped.sum()), "clip"), clips_of(table[dropped].head(1))[0].id),
    )
    numbers = np.append(np.where(plain, NOISE, np.cumsum(~plain) - 1), NOISE)
    counts, fewer = grouping.count_range, int(plain.sum())
    return Grouping(
        numbers[grouping.clusters],
        None if grouping.stability is None else grouping.stability[~plain],
        grouping.hierarchy and grouping.hierarchy.without(dropped),
        counts and (max(counts[0] - fewer, 0), counts[1] - fewer),
    )
