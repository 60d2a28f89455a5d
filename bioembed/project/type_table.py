"""The names and notes that a person has typed into types.csv."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from bioembed._util.text import some_of
from bioembed.errors import InputError
from bioembed.project.corrections import ThreeWayMerge
from bioembed.project.state import State
from bioembed.project.written_tables import as_known, commonest, is_respelling
from bioembed.tables.readers.table import read_table

log = logging.getLogger("bioembed")

_EXPORTED = ("cluster", "clips", "confirmed", "stability", "note", "exportid")


@dataclass(frozen=True)
class TypeTable:
    """Each row's cells by the `key` of their heading, with the words that name the row."""

    rows: list[tuple[str, dict[str, str]]]
    export_id: str


def is_type_table(keys: set[str]) -> bool:
    return "cluster" in keys and keys.isdisjoint(("path", "clipid", "onsets"))


def read_type_table(path: Path) -> TypeTable:
    table = read_table(path, {"label": "cluster"})
    if "cluster" not in table.keys:
        raise InputError(f"{path} has no column 'cluster'. Put it back, or move the file away.")
    headings = zip(table.header, table.keys, strict=True)
    if others := [heading for heading, name in headings if name and name not in _EXPORTED]:
        log.warning(
            "A type has only a name and a note, so %s's %s stays in its copy in imported/.",
            *(path.name, some_of(others)),
        )
    rows = [(where, dict(zip(table.keys, cells, strict=True))) for where, cells in table.rows]
    return TypeTable(rows, commonest(row.get("exportid", "") for _, row in rows))


def likeliest_state(table: TypeTable, states: Iterable[State]) -> State:
    """The first of those that it differs least from."""
    return max(states, key=lambda state: _pairs(table, state)[1])


def apply_type_table(table: TypeTable, base: State, merge: ThreeWayMerge) -> None:
    pairs, names = _pairs(table, base)[0], {}
    for index, (where, row) in enumerate(table.rows):
        if index not in pairs:
            raise InputError(
                f"{where}: there is no type {row['cluster']}. Delete the row, and make a type by "
                "giving clips its name."
            )
        old = base.types[pairs[index]]
        if not is_respelling(old.note, note := row.get("note", old.note)):
            merge.set_note(pairs[index], where, note)
        if not is_respelling(old.name, row["cluster"]):
            names[pairs[index]] = where, as_known(row["cluster"], base.names())
    merge.rename(names)


def _pairs(table: TypeTable, state: State) -> tuple[dict[int, int], int]:
    """The type that each row stands for, and how much they agree. Any cell may have changed."""
    numbers, sizes = sorted(state.types), state.sizes()
    confirmed = np.bincount(state.numbers[state.confirmed & (state.numbers >= 0)], None, len(sizes))
    types = [state.types[number] for number in numbers]
    exported = {
        "cluster": [each.name for each in types],
        "clips": [str(sizes[number]) for number in numbers],
        "confirmed": [str(confirmed[number]) for number in numbers],
        "stability": ["" if t.stability is None else str(round(t.stability, 3)) for t in types],
        "note": [each.note for each in types],
    }
    # A row's place counts for less than any of its cells, since the table may have been sorted.
    scores = np.eye(len(table.rows), len(numbers), dtype=np.intp)
    for column, cells in exported.items():
        written = np.array([row.get(column) for _, row in table.rows], dtype=object)
        scores += 3 * (written[:, None] == np.array(cells, dtype=object))
    rows, columns = linear_sum_assignment(scores, maximize=True)
    pairs = {row: numbers[column] for row, column in zip(rows.tolist(), columns, strict=True)}
    return pairs, int(scores[rows, columns].sum())
