"""All that an edit can change, and the difference between two such states."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bioembed.catalogue.names import UNKNOWN_NAME, unused_names
from bioembed.clustering.labels import Labels
from bioembed.errors import InputError, unknown_name
from bioembed.project.schema import DELETED, REJECTED, UNSORTED
from bioembed.tables.clip_table import with_cells
from bioembed.tables.clips import Clip
from bioembed.tables.schema import OWN

NOISE_NAME = "noise"
REJECTED_NAME = "rejected"
NO_TYPE_NAMES = (NOISE_NAME, "no type", str(UNSORTED))
# Tables use these words for clips that have no type.
RESERVED = frozenset({*NO_TYPE_NAMES, REJECTED_NAME, UNKNOWN_NAME})
_LONGEST_NAME = 200

# By a clip's place, and then by a field of `Clip` or by `own:` and a heading.
CellEdits = Mapping[int, Mapping[str, str]]

CHANGE = np.dtype([("place", "<i4"), ("type", "<i4", 2), ("confirmed", "?", 2)])


@dataclass(frozen=True, slots=True)
class StoredType:
    """`stability` is the clusterer's, for the cluster that the type began as."""

    name: str
    note: str = ""
    stability: float | None = None


@dataclass(eq=False)
class State:
    """`numbers[place]` is the number of that clip's type, or UNSORTED, REJECTED or DELETED.

    cells: the corrections to each clip's other columns. They are replaced, and never changed.
    """

    numbers: NDArray[np.int32]
    confirmed: NDArray[np.bool_]
    types: dict[int, StoredType]
    cells: CellEdits = field(default_factory=dict)

    def copy(self, clips: int = 0) -> "State":
        """With room for `clips` clips. Those that it did not know are absent."""
        more = max(clips - len(self.numbers), 0)
        return State(
            np.pad(self.numbers, (0, more), constant_values=DELETED),
            np.pad(self.confirmed, (0, more)),
            dict(self.types),
            self.cells,
        )

    def find(self, name: str) -> int | None:
        return next((number for number, each in self.types.items() if each.name == name), None)

    def number_of(self, name: str) -> int:
        if (number := self.find(str(name))) is None:
            raise unknown_name("type", str(name), [each.name for each in self.types.values()])
        return number

    def names(self) -> list[str]:
        """In the order of `clusters()`."""
        return [each.name for _, each in sorted(self.types.items())]

    def name_at(self, place: int) -> str:
        number = int(self.numbers[place])
        untyped = REJECTED_NAME if number == REJECTED else NOISE_NAME
        return self.types[number].name if number >= 0 else untyped

    def members(self, number: int) -> Labels:
        return np.flatnonzero(self.numbers == number)

    def sizes(self) -> Labels:
        """By each type's number."""
        return np.bincount(self.numbers[self.numbers >= 0], minlength=self.next_number())

    def next_number(self) -> int:
        return max(self.types, default=-1) + 1

    def add_type(self, name: str, stability: float | None = None) -> int:
        number = self.next_number()
        self.types[number] = StoredType(name, stability=stability)
        return number

    def merge(self, numbers: Sequence[int]) -> None:
        """Into the first of them, which takes the others' notes too."""
        notes = dict.fromkeys(filter(None, (self.types[number].note for number in numbers)))
        kept = replace(self.types[numbers[0]], note="; ".join(notes), stability=None)
        self.types[numbers[0]], self.numbers[np.isin(self.numbers, numbers)] = kept, numbers[0]

    def hand_over(self, old: int, new: int) -> None:
        """The clip at `new` takes the place of the one at `old`, as after a resize."""
        self.numbers[new], self.confirmed[new] = self.numbers[old], self.confirmed[old]
        self.numbers[old], self.confirmed[old] = DELETED, False
        if self.cells.get(old) != self.cells.get(new):
            self.cells = {**self.cells, int(new): self.cells.get(old, {})}

    def unused_names(self, wanted: int, prefix: str = "") -> list[str]:
        return unused_names((each.name for each in self.types.values()), wanted, prefix)

    def drop_empty_types(self) -> None:
        sizes = self.sizes()
        self.types = {number: each for number, each in self.types.items() if sizes[number]}

    def drop_outdated_stability(self, before: "State") -> None:
        """A type's stability is that of its clips, so it lapses when any of them come or go."""
        old = before.copy(len(self.numbers)).numbers
        moved = old != self.numbers
        for number in np.union1d(old[moved], self.numbers[moved]).tolist():
            now, then = self.types.get(number), before.types.get(number)
            if now and then and now.stability == then.stability:
                self.types[number] = replace(now, stability=None)

    def clusters(self) -> Labels:
        """Each clip's type counted from 0 without gaps, in the order of `sorted(types)`, or -1."""
        lookup = np.full(self.next_number() + 1, UNSORTED, dtype=np.intp)
        lookup[sorted(self.types)] = np.arange(len(self.types))
        return lookup[np.maximum(self.numbers, UNSORTED)]


@dataclass(frozen=True, eq=False)
class Change:
    """The clips, the types and the cells that differ, each as a pair: before and after."""

    clips: NDArray[np.void]
    types: Mapping[str, list[dict[str, Any] | None]]
    cells: Mapping[str, list[Mapping[str, str] | None]]

    @classmethod
    def stored(cls, types: str, clips: bytes, cells: str = "{}") -> "Change":
        """From the last columns of the table `edits`."""
        return cls(np.frombuffer(clips, dtype=CHANGE), json.loads(types), json.loads(cells))

    @classmethod
    def between(cls, before: State, after: State, also: Labels | None = None) -> "Change":
        """`also` are clips that the change speaks of, even if it leaves them as they are."""
        before = before.copy(len(after.numbers))
        differs = (before.numbers != after.numbers) | (before.confirmed != after.confirmed)
        if also is not None:
            differs[also] = True
        places = np.flatnonzero(differs)
        clips = np.empty(len(places), dtype=CHANGE)
        clips["place"] = places
        for side, state in enumerate((before, after)):
            clips["type"][:, side] = state.numbers[places]
            clips["confirmed"][:, side] = state.confirmed[places]
        types = {}
        for number in sorted(before.types.keys() | after.types.keys()):
            old, new = before.types.get(number), after.types.get(number)
            if old != new:
                types[str(number)] = [None if each is None else asdict(each) for each in (old, new)]
        edited = () if before.cells is after.cells else before.cells.keys() | after.cells.keys()
        cells = {str(place): [before.cells.get(place), after.cells.get(place)] for place in edited}
        return cls(
            clips, types, {place: both for place, both in cells.items() if both[0] != both[1]}
        )

    def __bool__(self) -> bool:
        return bool(len(self.clips) or self.types or self.cells)

    def apply(self, state: State, *, forwards: bool) -> None:
        side = int(forwards)
        state.numbers[self.clips["place"]] = self.clips["type"][:, side]
        state.confirmed[self.clips["place"]] = self.clips["confirmed"][:, side]
        for number, both in self.types.items():
            if (fields := both[side]) is None:
                del state.types[int(number)]
            else:
                state.types[int(number)] = StoredType(**fields)
        if self.cells:
            cells = {
                **state.cells,
                **{int(place): both[side] for place, both in self.cells.items()},
            }
            state.cells = {place: each for place, each in cells.items() if each is not None}


def cell_of(clip: Clip, column: str) -> str:
    own = column.removeprefix(OWN)
    return (getattr(clip, column) if own == column else clip.extra.get(own)) or ""


def with_cell_edits(clip: Clip, cells: Mapping[str, str]) -> Clip:
    own = {name.removeprefix(OWN): cell for name, cell in cells.items() if name.startswith(OWN)}
    fields: dict[str, Any] = {n: cell or None for n, cell in cells.items() if not n.startswith(OWN)}
    return replace(with_cells(clip, {**clip.extra, **own}), **fields)


def checked_name(name: str) -> str:
    """A type's name as it is stored: on one line, with no space around it."""
    name = " ".join(unicodedata.normalize("NFC", str(name)).split())
    if not name or len(name) > _LONGEST_NAME:
        raise InputError(f"A type's name must have from 1 to {_LONGEST_NAME} characters.")
    if name.casefold() in RESERVED:
        raise InputError(f"In tables, '{name}' means that a clip has no type. Choose another name.")
    return name


def likeness_key(name: str) -> str:
    """Equal for names that differ only as slips of typing do."""
    return re.sub(r"(?<!\d)[ _-]|[ _-](?!\d)|\.$", "", name.casefold())
