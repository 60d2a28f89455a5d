"""A fact about every clip at once, for colouring and filtering."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bioembed.clustering.labels import NOISE, Labels
from bioembed.project.schema import DELETED
from bioembed.project.state import CHANGE
from bioembed.project.view import Order, ProjectClip, ProjectView
from bioembed.repertoire.groups import in_order
from bioembed.tables.clips import Clip

_AT_ONCE = 2000
_MOST_NUMBERS_AS_NAMES = 20
_LEAST_SERIAL_NUMBER = 10_000
_NAMES = ("individual", "site", "given label", "event", "recording")
_RANGES = 7
_ADDITIONS = "SELECT clips FROM edits WHERE kind IN ('add', 'assign', 'resize') AND NOT undone"


@dataclass(frozen=True, eq=False)
class Column:
    """`codes` holds each clip's place in `values`, or -1. `ranges` says that values are bins."""

    values: list[str]
    codes: Labels
    ranges: bool = False


class Listed(NamedTuple):
    """A recording, the id of one of its clips, and how many it has."""

    name: str
    path: str
    id: str
    clips: int


def facts_of(clip: Clip) -> dict[str, str]:
    """The cells of the clip's row that are filled in."""
    own = {"individual": clip.individual, "site": clip.site, "given label": clip.label}
    facts = {**own, "split": clip.split, "event": clip.event, **clip.extra}
    return {name: value for name, value in facts.items() if value}


def type_codes(project: ProjectView) -> Labels:
    """For each of `ids()`, its type's place in `types()`, -1 for noise or -2 if it is rejected."""
    with project._store.reading() as state:
        places = project._places(None)
        numbers = state.numbers[places]
        return np.where(numbers < 0, numbers, state.clusters()[places])


def has_hierarchy(project: ProjectView) -> bool:
    """Whether a cut is instant."""
    with project._store.reading():
        return project._store.hierarchy() is not None


def added_later(project: ProjectView, order: Order = "input") -> list[str]:
    """The clips that `assign --add` brought in, and boxes that were drawn or resized."""
    store = project._store
    with store.reading() as state:
        first = len(store.ids)
        for (content,) in store.database.execute(_ADDITIONS):
            clips = np.frombuffer(content, dtype=CHANGE)
            first = int(clips["place"][clips["type"][:, 0] == DELETED].min(initial=first))
        places = first + np.flatnonzero(state.numbers[first:] != DELETED)
        return [store.ids[place] for place in project._ordered(places, order).tolist()]


def recording_list(project: ProjectView) -> list[Listed]:
    """Names begin below the folder that all recordings share."""
    store = project._store
    with store.reading():
        places, recordings = project._places(None), store.recordings()
        numbers = np.array(store.recording_numbers)[places]
        used, first, counts = np.unique(numbers, return_index=True, return_counts=True)
        files = (recordings[number] for number in used.tolist())
        paths = [
            f"{each.path}{os.sep}{each.member}" if each.member else each.path for each in files
        ]
        ids = [store.ids[place] for place in places[first].tolist()]
    try:
        shared = len(os.path.join(os.path.commonpath([*map(os.path.dirname, paths)]), ""))
    except ValueError:  # there are none, or they are on several drives
        shared = 0
    return sorted(map(Listed, (path[shared:] for path in paths), paths, ids, counts.tolist()))


def columns_of(project: ProjectView, ids: list[str]) -> dict[str, Column]:
    cells: dict[str, dict[int, str]] = {}
    for row, each in enumerate(_in_pages(project, ids)):
        file = each.clip.member or each.clip.path.name
        extras = {"file": file, "duration (s)": f"{each.audio.duration_s:.4g}"}
        for name, value in {**facts_of(each.clip), **extras}.items():
            cells.setdefault(name, {})[row] = value
    return {name: _column(name, filled, len(ids)) for name, filled in cells.items()}


def _in_pages(project: ProjectView, ids: list[str]) -> Iterator[ProjectClip]:
    """Edits can be made between the pages."""
    for start in range(0, len(ids), _AT_ONCE):
        yield from project.clips(ids[start : start + _AT_ONCE])


def _column(name: str, filled: dict[int, str], count: int) -> Column:
    values = sorted(set(filled.values()), key=in_order)
    codes = np.full(count, NOISE, dtype=np.intp)
    if name not in _NAMES and _are_measurements(values):
        numbers = np.array([float(value) for value in filled.values()])
        edges = np.unique(np.quantile(numbers, np.linspace(0, 1, _RANGES + 1), method="nearest"))
        codes[list(filled)] = np.searchsorted(edges[1:-1], numbers)
        return Column([f"{low:.5g} to {high:.5g}" for low, high in pairwise(edges)], codes, True)
    place = {value: code for code, value in enumerate(values)}
    codes[list(filled)] = [place[value] for value in filled.values()]
    return Column(values, codes)


def _are_measurements(values: list[str]) -> bool:
    """A few numbers are categories, and long whole ones are rings or dates."""
    try:
        numbers = np.unique([float(value) for value in values])
    except ValueError:
        return False
    if len(numbers) <= _MOST_NUMBERS_AS_NAMES or not np.isfinite(numbers).all():
        return False
    return bool(numbers.min() < _LEAST_SERIAL_NUMBER or (numbers % 1).any())
