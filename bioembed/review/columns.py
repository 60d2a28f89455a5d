"""A fact about every clip at once, for colouring and filtering."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bioembed.clustering.labels import NOISE, Labels
from bioembed.project.project import Project
from bioembed.project.reading import ProjectClip
from bioembed.repertoire.groups import in_order
from bioembed.tables.clips import Clip

_AT_ONCE = 2000
_MOST_NUMBERS_AS_NAMES = 20
_LEAST_SERIAL_NUMBER = 10_000
_NAMES = ("individual", "site", "given label", "event", "recording")
_RANGES = 7


@dataclass(frozen=True, eq=False)
class Column:
    """`codes` holds each clip's place in `values`, or -1. `ranges` says that values are bins."""

    values: list[str]
    codes: Labels
    ranges: bool = False


def facts_of(clip: Clip) -> dict[str, str]:
    """The cells of the clip's row that are filled in."""
    own = {"individual": clip.individual, "site": clip.site, "given label": clip.label}
    facts = {**own, "split": clip.split, "event": clip.event, **clip.extra}
    return {name: value for name, value in facts.items() if value}


def columns_of(project: Project, ids: list[str]) -> dict[str, Column]:
    cells: dict[str, dict[int, str]] = {}
    for row, each in enumerate(_in_pages(project, ids)):
        file = each.clip.member or each.clip.path.name
        extras = {"file": file, "duration (s)": f"{each.audio.duration_s:.4g}"}
        for name, value in {**facts_of(each.clip), **extras}.items():
            cells.setdefault(name, {})[row] = value
    return {name: _column(name, filled, len(ids)) for name, filled in cells.items()}


def _in_pages(project: Project, ids: list[str]) -> Iterator[ProjectClip]:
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
