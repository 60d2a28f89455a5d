"""The state that each export showed, so that an edited table can be compared with its own."""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np

from bioembed.project import schema
from bioembed.project.state import Change, State, StoredType

# Format 1 did not record which of its states were exported, so this many recent ones stand in.
_MOST_RECALLED = 500


def export_id(state: State) -> str:
    """It follows from the state alone. The letter stops spreadsheets from reading a number."""
    return "e" + hashlib.sha256(b"".join(_packed(state))).hexdigest()[:10]


def save(database: sqlite3.Connection, state: State) -> None:
    parts = (zlib.compress(part, 1) for part in _packed(state))
    database.execute("REPLACE INTO exports VALUES (?, ?, ?, ?)", (export_id(state), *parts))


def find(database: sqlite3.Connection, id_: str) -> State | None:
    query = "SELECT numbers, confirmed, rest FROM exports WHERE id = ?"
    row = database.execute(query, (id_.encode(errors="replace").decode(),)).fetchone()
    return None if row is None else _unpacked(*row)


def newest_first(database: sqlite3.Connection) -> Iterator[State]:
    query = "SELECT numbers, confirmed, rest FROM exports ORDER BY rowid DESC"
    return (_unpacked(*row) for row in database.execute(query).fetchall())


def upgrade_format_1(database: sqlite3.Connection, present: State) -> None:
    """Format 1 had no edits of cells and no reviewers, and kept only its last export's state."""
    database.execute("ALTER TABLE edits ADD COLUMN cells TEXT NOT NULL DEFAULT '{}'")
    database.execute("ALTER TABLE edits ADD COLUMN reviewer TEXT")
    database.execute(f"CREATE TABLE exports ({schema.TABLES['exports']})")
    rows = database.execute("SELECT undone, types, clips FROM edits ORDER BY number").fetchall()
    state = present.copy()
    for undone, *change in reversed(rows):
        if not undone:
            Change.stored(*change).apply(state, forwards=False)
    save(database, state)
    for left, (_, *change) in zip(range(len(rows), 0, -1), rows, strict=True):
        Change.stored(*change).apply(state, forwards=True)
        if left <= _MOST_RECALLED:
            save(database, state)
    exported = schema.read_meta(database, "exported")
    names = {int(number): name for number, name in exported["names"].items()}
    last = State(
        np.array(schema.read_array(database, "exported_types", "<i4")),
        np.array(schema.read_array(database, "exported_confirmed", "?")),
        {n: replace(present.types.get(n, StoredType("")), name=names[n]) for n in names},
    )
    save(database, last)
    database.execute("DELETE FROM arrays WHERE name LIKE 'exported_%'")
    database.execute("PRAGMA user_version = 2")


def _packed(state: State) -> tuple[bytes, bytes, bytes]:
    types = {number: asdict(each) for number, each in state.types.items()}
    rest = json.dumps([types, state.cells], sort_keys=True).encode()
    return state.numbers.astype("<i4").tobytes(), state.confirmed.tobytes(), rest


def _unpacked(numbers: bytes, confirmed: bytes, rest: bytes) -> State:
    types, cells = json.loads(zlib.decompress(rest))
    return State(
        np.frombuffer(zlib.decompress(numbers), "<i4").copy(),
        np.frombuffer(zlib.decompress(confirmed), "?").copy(),
        {int(number): StoredType(**each) for number, each in types.items()},
        {int(place): each for place, each in cells.items()},
    )
