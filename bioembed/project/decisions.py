"""What people have decided in a project, as its history tells. The rest is the machine's guess."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bioembed.project.answers import read_answers
from bioembed.project.log import BY_MACHINE, standing_changes
from bioembed.project.schema import DELETED, UNSORTED
from bioembed.project.state import Change
from bioembed.project.store import Store


@dataclass(frozen=True, eq=False)
class Decisions:
    """placed: each clip that a person has confirmed, rejected, deleted, moved or answered for.

    types: the numbers of those that a person has made, named, described, merged or split.
    revised: each clip that a person has changed since an import last did.
    """

    placed: NDArray[np.bool_]
    types: frozenset[int]
    revised: NDArray[np.bool_]


def decisions(store: Store) -> Decisions:
    state = store.state.copy(len(store.ids))
    placed = np.zeros(len(store.ids), dtype=np.bool_)
    given = np.full(len(store.ids), store.about["kept_labels"])
    imported, revised = np.zeros_like(placed), np.zeros_like(placed)
    types: set[int] = set()
    for kind, change in standing_changes(store):
        places, (before, after) = change.clips["place"], change.clips["type"].T
        given[places] = False
        imported[places] |= kind == "import"
        revised[places] = imported[places] & (kind not in ("import", *BY_MACHINE))
        # A type's number is used again once it has gone.
        types -= {int(number) for number, both in change.types.items() if None in both}
        if kind in BY_MACHINE:
            placed[places] = False
        elif kind == "resize":
            placed[places[after != DELETED]] = placed[places[after == DELETED]].any()
            placed[places[after == DELETED]] = True
        else:
            untyped_box = (before == DELETED) & (after == UNSORTED)
            placed[places[((before != after) & ~untyped_box) | (kind == "answer")]] = True
            types |= _shaped(kind, change)
    for answer in read_answers(store):
        if answer.verdict in ("keep", "new"):
            placed[[store.places[id_] for id_ in (*answer.some, *answer.unlike)]] = True
    placed |= state.confirmed | (given & (state.numbers >= 0))
    return Decisions(placed, frozenset(types & state.types.keys()), revised)


def _shaped(kind: str, change: Change) -> set[int]:
    """The types that it changed, that took in all of another, or that it split."""
    before, after = change.clips["type"].T
    gone = [int(number) for number, (_, new) in change.types.items() if new is None]
    # A stability lapses with any clip that comes or goes, which is no decision on the type.
    changed = {
        int(number)
        for number, (old, new) in change.types.items()
        if new is not None and (old is None or {**old, "stability": new["stability"]} != new)
    }
    split = before if kind == "split" else before[:0]
    return {*changed, *np.unique(after[np.isin(before, gone)]).tolist(), *np.unique(split).tolist()}
