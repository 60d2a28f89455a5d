"""What clips have in common besides their name, and so must not be mistaken for it."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from bioembed.clustering.labels import Labels, codes
from bioembed.tables.clip_table import values_of
from bioembed.tables.groups import events_of

# From the widest to the narrowest.
_OCCASIONS = ("individual", "date", "recording", "event")


def occasions_of(table: pd.DataFrame, column: str) -> list[Hashable | None]:
    """Each clip's value, or None where it does not say."""
    if column == "event":
        return events_of(table)
    if column != "recording":
        return values_of(table[column])
    # Two seasons' tables may each name a dawn.wav, so a file goes by its whole path.
    rows = zip(*(values_of(table[n]) for n in (column, "name", "path", "member")), strict=True)
    return [(path, member) if own and own == name else own for own, name, path, member in rows]


def numbered(values: Sequence[Hashable | None]) -> Labels:
    """Equal numbers for equal values, and one of its own for a clip that has none."""
    return codes([value or place for place, value in enumerate(values)])


def to_hold_out(known: pd.DataFrame, names: Labels, new: pd.DataFrame) -> tuple[str, Labels]:
    """The widest occasion in which new clips differ from the catalogue's, and most names recur.

    Trials that are held out by it are as hard as the new clips will be.
    """
    for word in _OCCASIONS:
        ours, theirs = occasions_of(known, word), occasions_of(new, word)
        seen = set(filter(None, ours))
        # A clip that does not name its singer is no stranger for that, but is of another day.
        strangers = sum(each not in seen and bool(each or word != "individual") for each in theirs)
        if len(seen) < 2 or 2 * strangers < len(new):
            continue
        occasions = numbered(ours)
        pairs = np.unique(np.column_stack([names, occasions]), axis=0)
        if (np.bincount(pairs[:, 0])[names] > 1).mean() > 0.5:
            return word, occasions
    return "clip", numbered(events_of(known))


def confounds(table: pd.DataFrame) -> dict[str, tuple[int, int]]:
    """Where most individuals were heard at one site, on one date or in one recording: how many
    of how many. It is no confound if all share the same one."""
    found, individuals = {}, values_of(table["individual"])
    for word in ("site", "date", "recording"):
        values = defaultdict(set)
        for individual, own in zip(individuals, occasions_of(table, word), strict=True):
            if own:
                values[individual].add(own)
        single = sum(len(each) == 1 for each in values.values())
        if len(set().union(*values.values())) > 1 and 2 * single >= len(values):
            found[word] = single, len(values)
    return found
