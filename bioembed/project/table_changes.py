"""What a person has changed in a table, against the state that it was exported from."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from bioembed.errors import InputError
from bioembed.project.matching import Matches, Row
from bioembed.project.schema import DELETED, REJECTED, UNSORTED
from bioembed.project.state import NOISE_NAME, REJECTED_NAME, CellEdits, State, cell_of
from bioembed.project.store import Store
from bioembed.project.written_tables import WrittenTable, as_known, is_respelling
from bioembed.tables.clips import Clip
from bioembed.tables.readers.exports import has_type, own_cell
from bioembed.tables.schema import OWN, TEXT_FIELDS, key

_YES = ("confirmed", "yes", "y", "x", "true", "1", "1.0", "ok")
_NO = ("", "no", "n", "false", "0", "0.0", "na", "nan", REJECTED_NAME)
_NOT_THE_USERS = {"confidence", "checked", "clipid", "exportid", "reviewer"}
BOX_KEYS = ("lowfreqhz", "highfreqhz")

NamedRow = tuple[Clip, str]


@dataclass(frozen=True)
class CellChange:
    """`column` is a field of `Clip`, or `own:` and a heading."""

    row: Clip
    place: int
    column: str
    old: str
    new: str


def type_changes(table: WrittenTable, rows: Sequence[Row], base: State) -> dict[int, NamedRow]:
    """The clips that have another type than in `base`, each with its row and that type's name."""
    names = {UNSORTED: NOISE_NAME, REJECTED: REJECTED_NAME, DELETED: ""}
    names |= {number: each.name for number, each in base.types.items()}
    known = set(names.values()) - {""}
    meant = cache(lambda label: label if label in known else as_known(label, known))
    wanted: dict[int, NamedRow] = {}
    for row, place in rows:
        was = names[int(base.numbers[place])]
        name, mark = meant(row.label or NOISE_NAME), _mark(table, row)
        if not table.has_types:
            name = was if was not in ("", REJECTED_NAME) else NOISE_NAME
        elif name not in known and not has_type(row):
            name = REJECTED_NAME if name.casefold() == REJECTED_NAME else NOISE_NAME
        # In clusters.csv a rejected clip has the type -1, and only its mark tells it from noise.
        if was == REJECTED_NAME and not row.label and mark in (None, REJECTED_NAME):
            name = was
        elif was != REJECTED_NAME and mark == REJECTED_NAME:
            name = REJECTED_NAME
        other, first = wanted.setdefault(place, (row, name))
        if first != name:
            raise InputError(
                f"{row.origin} calls a clip {name}, and {other.origin} calls it {first}. "
                "Delete one of the two rows."
            )
    return {n: each for n, each in wanted.items() if each[1] != names[int(base.numbers[n])]}


def mark_changes(table: WrittenTable, rows: Sequence[Row], base: State) -> list[Row]:
    """The clips whose column `checked` says otherwise than `base`."""
    return [
        (row, place)
        for row, place in rows
        if (mark := _mark(table, row)) not in (None, REJECTED_NAME)
        and base.numbers[place] != REJECTED
        and (mark in _YES) != base.confirmed[place]
    ]


def cell_changes(
    store: Store,
    table: WrittenTable,
    rows: Sequence[Row],
    base: CellEdits,
    also: Collection[tuple[int, str]] = (),
) -> Iterator[CellChange]:
    """In the individual, the site, the data's labels and all other columns.

    also: the places and columns of cells that count even if they are as they were.
    """
    places = np.array([place for _, place in rows], dtype=np.intp)
    clips = [item.clip for item in store.items(places, base)]
    own = {heading for clip in clips for heading in clip.extra}
    columns = _columns(table, own, store.about["kept_labels"])
    fields = [field for field in TEXT_FIELDS if field != "label" and field in table.keys]
    values = {field: {cell_of(clip, field) for clip in clips} - {""} for field in fields}
    for (row, place), clip in zip(rows, clips, strict=True):
        cells = {field: cell_of(row, field) for field in fields}
        cells |= {column: row.extra.get(heading, "") for heading, column in columns.items()}
        for column, new in cells.items():
            if (old := cell_of(clip, column)) != new and not is_respelling(old, new):
                yield CellChange(row, place, column, old, as_known(new, values.get(column, ())))
            elif (place, column) in also:
                yield CellChange(row, place, column, old, old)


def likeliest_bases(
    store: Store, found: Sequence[Matches], states: Iterator[State]
) -> Mapping[Matches, tuple[State, bool]]:
    """For tables with no id, the state that each differs least from, and if that is the first."""
    best: dict[Matches, tuple[int, State, bool]] = {}
    cells: dict[tuple[Matches, str], int] = {}
    files, pending = np.array(store.recording_numbers), list(found)
    places = {each: np.array([n for _, n in each.listed], dtype=np.intp) for each in found}
    for rank, stored in enumerate(states if found else ()):
        state, edited = stored.copy(len(files)), repr(stored.cells)
        in_file = np.bincount(files, state.numbers != DELETED)
        for each in pending:
            table, rows = each.table, each.listed
            if (each, edited) not in cells:
                cells[each, edited] = len([*cell_changes(store, table, rows, state.cells)])
            listed = (state.numbers[places[each]] != DELETED).sum()
            unlisted = int(in_file[np.unique(files[places[each]])].sum() - listed)
            changes = len(type_changes(table, rows, state)) + len(mark_changes(table, rows, state))
            cost = changes + unlisted + cells[each, edited]
            if each not in best or cost < best[each][0]:
                best[each] = cost, state, rank == 0
        if not (pending := [each for each in pending if best[each][0] > 0]):
            break
    return {each: (state, is_first) for each, (_, state, is_first) in best.items()}


def _mark(table: WrittenTable, row: Clip) -> str | None:
    if "checked" not in table.keys:
        return None
    if (mark := own_cell(row, "checked").casefold()) not in (*_YES, *_NO):
        raise InputError(
            f"{row.origin}: checked is '{mark}'. Write confirmed, rejected or nothing."
        )
    return mark


def _columns(table: WrittenTable, own: Collection[str], kept_labels: bool) -> dict[str, str]:
    """The project's column for each heading. An export puts `given_` before one like its own."""
    ours = {*_NOT_THE_USERS, *((*BOX_KEYS, "fileoffsets") if table.has_boxes else ())}
    written = dict.fromkeys(heading for row in table.rows for heading in row.extra)
    headings = [heading for heading in written if key(heading) not in ours]
    by_key, columns = {key(heading): heading for heading in own}, {}
    for heading in headings:
        bare = [heading]
        while bare[-1].startswith("given_"):
            bare.append(bare[-1].removeprefix("given_"))
        if heading == "given_label" and heading not in own and not kept_labels:
            columns[heading] = "label"
        else:
            mine = (
                name for name in bare if name in own and (name == heading or name not in headings)
            )
            columns[heading] = OWN + next(mine, by_key.get(key(heading), heading))
    return columns
