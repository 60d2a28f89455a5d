"""The log of edits. Each holds its own difference, so it can be undone and redone at any time."""

import getpass
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from bioembed.clustering.labels import Labels
from bioembed.errors import InputError
from bioembed.project.state import CHANGE, Change, State
from bioembed.project.store import Store

BY_MACHINE = ("cut", "recluster", "assign")
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Edit:
    """One line of a project's history.

    kind: the method that made it, such as `merge`. time: in ISO 8601. clips: how many clips' types
    it changed or vouched for. reviewer: who made it, which format 1 did not record.
    """

    number: int
    kind: str
    summary: str
    time: str
    undone: bool
    clips: int
    reviewer: str | None


def reviewer_name(name: str | None) -> str:
    """On one line. By default it is the login name."""
    if name is None:
        try:
            return getpass.getuser()
        except (KeyError, OSError):  # as in a container whose user has no account
            return "unnamed"
    if not 0 < len(name := " ".join(name.split())) <= _LONGEST_NAME:
        raise InputError(f"A reviewer's name must have from 1 to {_LONGEST_NAME} characters.")
    return name


def record(
    store: Store, kind: str, summary: str, state: State, judged: Labels | None = None
) -> Edit | None:
    """Make `state` the project's. An edit that changes nothing is not logged.

    judged: the clips that an answer vouches for. With these, even with none, it is always logged.
    """
    state.drop_empty_types()
    state.drop_outdated_stability(store.state)
    change = Change.between(store.state, state, judged)
    if not change and judged is None:
        return None
    store.database.execute("DELETE FROM edits WHERE undone")
    time = datetime.now(UTC).isoformat(timespec="seconds")
    parts = json.dumps(change.types), change.clips.tobytes(), json.dumps(change.cells)
    query = "INSERT INTO edits VALUES (NULL, ?, ?, ?, 0, ?, ?, ?, ?)"
    reviewer = reviewer_name(store.reviewer)
    row = kind, json.dumps(summary), time, *parts, json.dumps(reviewer)
    number = store.database.execute(query, row).lastrowid
    store.put_state(state)
    return Edit(number or 0, kind, summary, time, False, len(change.clips), reviewer)


def step(store: Store, *, forwards: bool) -> Edit | None:
    """Redo the first edit that is undone, or undo the last that is not."""
    which = "undone ORDER BY number" if forwards else "NOT undone ORDER BY number DESC"
    with store.editing() as state:
        query = f"SELECT types, clips, cells, {_columns(store)} FROM edits WHERE {which} LIMIT 1"
        if (row := store.database.execute(query).fetchone()) is None:
            return None
        edit = replace(_edit(*row[3:]), undone=not forwards)
        Change.stored(*row[:3]).apply(state, forwards=forwards)
        marking = "UPDATE edits SET undone = ? WHERE number = ?"
        store.database.execute(marking, (edit.undone, edit.number))
        store.put_state(state)
    return edit


def standing_changes(store: Store) -> Iterator[tuple[str, Change]]:
    """The kind of each edit that is not undone, oldest first, and its change of types."""
    query = "SELECT kind, types, clips FROM edits WHERE NOT undone ORDER BY number"
    return ((kind, Change.stored(*change)) for kind, *change in store.database.execute(query))


def edited_places(store: Store) -> NDArray[np.bool_]:
    """Whether each clip has been changed by an edit that stands."""
    edited = np.zeros(len(store.ids), dtype=np.bool_)
    for _, change in standing_changes(store):
        edited[change.clips["place"]] = True
    return edited


def provenance(store: Store) -> tuple[NDArray[np.object_], NDArray[np.bool_]]:
    """For each clip, who last decided on it, if anyone did, and whether `assign` added it."""
    reviewers, assigned = np.full(len(store.ids), None), np.zeros(len(store.ids), dtype=np.bool_)
    standing = [edit for edit in history(store) if not edit.undone]
    for edit, (kind, change) in zip(standing, standing_changes(store), strict=True):
        places = change.clips["place"]
        reviewers[places] = None if kind in BY_MACHINE else edit.reviewer
        assigned[places] |= kind == "assign"
    return reviewers, assigned


def history(store: Store) -> list[Edit]:
    rows = store.database.execute(f"SELECT {_columns(store)} FROM edits ORDER BY number")
    return [_edit(*row) for row in rows]


def _columns(store: Store) -> str:
    """A file of format 1 gains the column `reviewer` only when it is first written to."""
    is_old = store.database.execute("PRAGMA user_version").fetchone()[0] == 1
    reviewer = "NULL" if is_old else "reviewer"
    return f"number, kind, summary, time, undone, length(clips) / {CHANGE.itemsize}, {reviewer}"


def _edit(
    number: int, kind: str, summary: str, time: str, undone: int, clips: int, reviewer: str | None
) -> Edit:
    who = json.loads(reviewer or "null")
    return Edit(number, kind, json.loads(summary), time, bool(undone), clips, who)
