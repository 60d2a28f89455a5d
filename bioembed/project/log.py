"""The log of edits. Each holds its own difference, so it can be undone and redone at any time."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from bioembed.clustering.labels import Labels
from bioembed.project.state import CHANGE, Change, State
from bioembed.project.store import Store

_COLUMNS = f"number, kind, summary, time, undone, length(clips) / {CHANGE.itemsize}"


@dataclass(frozen=True)
class Edit:
    """One line of a project's history.

    kind: the method that made it, such as `merge`. time: in ISO 8601. clips: how many clips' types
    it changed or vouched for.
    """

    number: int
    kind: str
    summary: str
    time: str
    undone: bool
    clips: int


def record(
    store: Store, kind: str, summary: str, state: State, judged: Labels | None = None
) -> Edit | None:
    """Make `state` the project's. An edit that changes nothing is not logged.

    judged: the clips that an answer vouches for. With these, even with none, it is always logged.
    """
    state.drop_empty_types()
    change = Change.between(store.state, state, judged)
    if not change and judged is None:
        return None
    store.database.execute("DELETE FROM edits WHERE undone")
    time = datetime.now(UTC).isoformat(timespec="seconds")
    parts = json.dumps(change.types), change.clips.tobytes(), json.dumps(change.cells)
    query = "INSERT INTO edits VALUES (NULL, ?, ?, ?, 0, ?, ?, ?, NULL)"
    number = store.database.execute(query, (kind, json.dumps(summary), time, *parts)).lastrowid
    store.put_state(state)
    return Edit(number or 0, kind, summary, time, False, len(change.clips))


def step(store: Store, *, forwards: bool) -> Edit | None:
    """Redo the first edit that is undone, or undo the last that is not."""
    which = "undone ORDER BY number" if forwards else "NOT undone ORDER BY number DESC"
    query = f"SELECT {_COLUMNS}, types, clips, cells FROM edits WHERE {which} LIMIT 1"
    with store.editing() as state:
        if (row := store.database.execute(query).fetchone()) is None:
            return None
        number, kind, summary, time, _, clips, *change = row
        Change.stored(*change).apply(state, forwards=forwards)
        marking = "UPDATE edits SET undone = ? WHERE number = ?"
        store.database.execute(marking, (not forwards, number))
        store.put_state(state)
    return Edit(number, kind, json.loads(summary), time, not forwards, clips)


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


def history(store: Store) -> list[Edit]:
    rows = store.database.execute(f"SELECT {_COLUMNS} FROM edits ORDER BY number")
    return [
        Edit(number, kind, json.loads(summary), time, bool(undone), clips)
        for number, kind, summary, time, undone, clips in rows
    ]
