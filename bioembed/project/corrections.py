"""What a hand-edited table changes in a project's types."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from bioembed._util.text import counted
from bioembed.errors import InputError
from bioembed.project.edits import number_for, warn_of_lookalikes
from bioembed.project.schema import DELETED, REJECTED, UNSORTED
from bioembed.project.state import NOISE_NAME, REJECTED_NAME, State, checked_name
from bioembed.tables.clips import Clip
from bioembed.tables.readers.exports import has_type, is_rejected, own_cell

log = logging.getLogger("bioembed")

_YES = ("confirmed", "yes", "y", "x", "true", "1", "1.0", "ok")
_NO = ("", "no", "n", "false", "0", "0.0", "na", "nan", REJECTED_NAME)


def wanted_name(row: Clip) -> str:
    if is_rejected(row):
        return REJECTED_NAME
    return " ".join((row.label or "").split()) if has_type(row) else NOISE_NAME


def apply_rows(state: State, base: State, rows: Sequence[tuple[Clip, int]]) -> list[str]:
    """Change `state` where the rows differ from `base`, which the table began as. Says what did.

    A name that replaces all of a type's is a renaming or a merge. Single clips that get another
    name have been looked at, and so are confirmed.
    """
    changes = _changes(base, state, rows)
    whole = _whole_types(base, changes)
    said = []
    successors = _successors(base, state)
    for number, name in whole.items():
        old, own = base.types[number].name, successors.get(base.types[number].name)
        is_new = name not in successors and state.find(name) is None
        if (
            is_new
            and own is not None
            and state.types[own].name == old
            and _same(base, number, state, own)
        ):
            state.types[own] = replace(state.types[own], name=checked_name(name))
            warn_of_lookalikes(state, name)
            said.append(f"renamed {old} to {name}")
        else:
            said.append(f"put {old} into {name}")
    numbers = {}
    for name in dict.fromkeys(changes.values()):
        known = state.find(name)
        if name == REJECTED_NAME and known is None:
            numbers[name] = REJECTED
        else:
            later = successors.get(name) if known is None else known
            numbers[name] = number_for(state, name) if later is None else later
    single = [place for place in changes if base.numbers[place] not in whole]
    for place, name in changes.items():
        state.numbers[place] = numbers[name]
    marked = _apply_marks(state, base, rows)
    state.confirmed[single] = True
    state.confirmed[state.numbers == DELETED] = False
    said += [f"moved {counted(len(single), 'clip')}"] * bool(single)
    return said + [f"changed whether {counted(marked, 'clip')} are confirmed"] * bool(marked)


def _changes(base: State, state: State, rows: Sequence[tuple[Clip, int]]) -> dict[int, str]:
    names = {UNSORTED: NOISE_NAME, REJECTED: REJECTED_NAME, DELETED: ""}
    names |= {number: each.name for number, each in base.types.items()}
    known = {*names.values(), *(each.name for each in state.types.values())}
    by_value = {_value(name): name for name in known}
    wanted: dict[int, tuple[str, Clip]] = {}
    for row, place in rows:
        # Spreadsheets and pandas write the type 007 as 7, and 3 as 3.0.
        name = wanted_name(row)
        name = name if name in known else by_value.get(_value(name), name)
        first, other = wanted.setdefault(place, (name, row))
        if first != name:
            raise InputError(
                f"{row.origin} calls a clip {name}, and {other.origin} calls it {first}. "
                "Delete one of the two rows."
            )
    return {
        place: name for place, (name, _) in wanted.items() if name != names[base.numbers[place]]
    }


def _value(name: str) -> float | str:
    with suppress(ValueError):
        return name if "_" in name else float(name.replace(",", "."))
    return name


def _whole_types(base: State, changes: Mapping[int, str]) -> dict[int, str]:
    """The types whose clips all get one other type's name."""
    counts = Counter((int(base.numbers[place]), name) for place, name in changes.items())
    sizes = base.sizes()
    return {
        number: name
        for (number, name), count in counts.items()
        if number >= 0 and count == sizes[number] and name not in (NOISE_NAME, REJECTED_NAME)
    }


def _successors(base: State, state: State) -> dict[str, int]:
    """For each name in `base`, the type that most of its clips have now."""
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    for then, now in zip(base.numbers.tolist(), state.numbers.tolist(), strict=True):
        if then >= 0 and now >= 0:
            votes[then][now] += 1
    return {base.types[then].name: each.most_common(1)[0][0] for then, each in votes.items()}


def _same(base: State, then: int, state: State, now: int) -> bool:
    return bool(((base.numbers == then) == (state.numbers == now)).all())


def _apply_marks(state: State, base: State, rows: Sequence[tuple[Clip, int]]) -> int:
    """The column `checked`, in a table that has it."""
    changed = 0
    for row, place in rows:
        if not any(name.strip().casefold() == "checked" for name in row.extra):
            continue
        mark = own_cell(row, "checked").casefold()
        if mark not in (*_YES, *_NO):
            raise InputError(
                f"{row.origin}: checked is '{mark}'. Write confirmed, rejected or nothing."
            )
        if state.numbers[place] != REJECTED and (mark in _YES) != base.confirmed[place]:
            changed += base.numbers[place] == state.numbers[place]
            state.confirmed[place] = mark in _YES
    return int(changed)
