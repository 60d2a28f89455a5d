"""The edits of types and of clips' types. Each is one transaction, and one line of the history."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bioembed._util.text import counted
from bioembed.errors import InputError
from bioembed.project.log import Edit, record
from bioembed.project.schema import DELETED, REJECTED, UNSORTED
from bioembed.project.state import NO_TYPE_NAMES, State, checked_name, likeness_key
from bioembed.project.store import Store

log = logging.getLogger("bioembed")


def rename(store: Store, type: str, name: str) -> Edit | None:
    name = checked_name(name)
    with store.editing() as state:
        number = state.number_of(type)
        if state.find(name) not in (None, number):
            raise InputError(f"There is a type '{name}' already. Merge the two, if they are one.")
        state.types[number] = replace(state.types[number], name=name)
        warn_of_lookalikes(state, name)
        return record(store, "rename", f"Renamed {type} to {name}", state)


def set_note(store: Store, type: str, note: str) -> Edit | None:
    with store.editing() as state:
        number = state.number_of(type)
        state.types[number] = replace(state.types[number], note=note)
        return record(store, "note", f"Changed the note on {type}", state)


def merge(store: Store, types: Iterable[str], into: str | None) -> Edit | None:
    names = [types] if isinstance(types, str) else list(map(str, types))
    with store.editing() as state:
        name = names[0] if into is None and names else str(into)
        numbers = [state.number_of(each) for each in names]
        if numbers and state.find(name) is None:
            name = checked_name(name)
        target = state.find(name)
        numbers = list(dict.fromkeys(numbers if target is None else [target, *numbers]))
        if len(numbers) < 2:
            raise InputError("A merge needs two types or more.")
        state.merge(numbers)
        if target is None:
            state.types[numbers[0]] = replace(state.types[numbers[0]], name=name)
            warn_of_lookalikes(state, name)
        others = ", ".join(each for each in names if each != name)
        return record(store, "merge", f"Merged {others} into {name}", state)


def split(store: Store, type: str, parts: Sequence[Iterable[str]]) -> Edit | None:
    with store.editing() as state:
        number = state.number_of(type)
        groups = [store.places_of(part) for part in parts]
        if any((state.numbers[group] != number).any() for group in groups):
            raise InputError(f"Some of those clips are not of type {type}. Preview it again.")
        if len(groups) < 2:
            return None
        names = state.unused_names(len(groups) - 1, f"{type}_")  # 3.10 is 3.1 to Excel
        state.types[number] = replace(state.types[number], stability=None)
        for name, group in zip(names, groups[1:], strict=True):
            state.numbers[group] = state.add_type(name)
        return record(store, "split", f"Split {', '.join(names)} from {type}", state)


def move(store: Store, ids: Iterable[str], to: str, confirm: bool | None) -> Edit | None:
    with store.editing() as state:
        places = store.places_of(ids)
        state.numbers[places] = number_for(state, to)
        if confirm is not None:
            state.confirmed[places] = confirm
        return record(store, "move", f"Moved {counted(len(places), 'clip')} to {to}", state)


def reject(store: Store, ids: Iterable[str]) -> Edit | None:
    with store.editing() as state:
        places = store.places_of(ids)
        state.numbers[places], state.confirmed[places] = REJECTED, True
        return record(store, "reject", f"Rejected {counted(len(places), 'clip')}", state)


def confirm(store: Store, ids: Iterable[str], confirmed: bool) -> Edit | None:
    with store.editing() as state:
        places = store.places_of(ids)
        state.confirmed[places] = confirmed | (state.numbers[places] == REJECTED)
        verb = "Confirmed" if confirmed else "Unconfirmed"
        return record(store, "confirm", f"{verb} {counted(len(places), 'clip')}", state)


def delete(store: Store, ids: Iterable[str]) -> Edit | None:
    with store.editing() as state:
        places = store.places_of(ids)
        state.numbers[places], state.confirmed[places] = DELETED, False
        return record(store, "delete", f"Deleted {counted(len(places), 'clip')}", state)


def number_for(state: State, name: str) -> int:
    """The number of the type of that name, which is made if there is none."""
    if (number := state.find(str(name))) is not None:
        return number
    if " ".join(str(name).split()).casefold() in NO_TYPE_NAMES:
        return UNSORTED
    if (number := state.find(name := checked_name(name))) is None:
        number = state.add_type(name)
        warn_of_lookalikes(state, name)
    return number


def warn_of_lookalikes(state: State, name: str) -> None:
    key = likeness_key(name)
    for other in (each.name for each in state.types.values()):
        if other != name and likeness_key(other) == key:
            log.warning("'%s' and '%s' are two types. If that is a slip, merge them.", name, other)
