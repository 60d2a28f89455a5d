"""What clips have in common besides their name, and so must not be mistaken for it."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bioembed.clustering.labels import Labels, codes
from bioembed.tables.clip_table import values_of
from bioembed.tables.groups import events_of

# From the widest to the narrowest.
_OCCASIONS = ("site", "individual", "date", "recording", "event")
# A share of the clips that is too small to speak for the others.
_FEW = 0.2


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


@dataclass(frozen=True, eq=False)
class Difference:
    """How new clips differ from a catalogue's, as far as the catalogue can test it.

    word: the kind of occasion that trials hold out, or `clip` if there is none.
    ours, theirs: the catalogue's and the new clips' occasions, if the latter give them.
    untested: a kind of occasion in which they differ, but which the trials cannot hold out.
    """

    word: str
    ours: Labels
    theirs: Labels | None
    untested: str | None


def difference(known: pd.DataFrame, names: Labels, new: pd.DataFrame, own: bool) -> Difference:
    """The widest that new clips may have. Trials held out by it are as hard as they will be.

    own: each name is one individual's, so that another individual is simply a new sound.
    """
    untested = None
    for word in (each for each in _OCCASIONS if not (own and each == "individual")):
        ours, theirs = occasions_of(known, word), occasions_of(new, word)
        seen = set(filter(None, ours))
        familiar = np.mean([each in seen for each in theirs])
        silent = np.mean([not each for each in theirs])
        if not seen or familiar > 1 - _FEW:
            continue
        if len(seen) > 1 and _share_recurring(names, ours) > _FEW / 2:
            given = numbered(theirs) if silent < _FEW else None
            return Difference(word, numbered(ours), given, untested)
        # A bird keeps its site and its song, but names that go with dates may be of the dates.
        confounded = word in ("date", "recording") and len(seen) > 1
        if familiar + silent * (not confounded) < _FEW:
            untested = untested or word
    return Difference("clip", numbered(events_of(known)), None, untested or "recording")


def _share_recurring(names: Labels, values: Sequence[Hashable | None]) -> float:
    """The share of the clips that are from another occasion than their name's commonest."""
    cells = pd.DataFrame({"name": names, "value": values}).value_counts()
    return float(cells.sum() - cells.groupby(level="name").max().sum()) / len(names)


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
