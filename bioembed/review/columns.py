"""A fact about every clip at once, for colouring the map and for showing only some clips."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bioembed.clustering.labels import NOISE, Labels
from bioembed.errors import unknown_name
from bioembed.project.facts import HEADINGS
from bioembed.review.session import ReviewSession
from bioembed.tables.cells import inferred
from bioembed.tables.clips import Clip
from bioembed.tables.groups import in_order

_MOST_NUMBERS_AS_NAMES = 20
_LEAST_SERIAL_NUMBER = 10_000
_NAMES = (*HEADINGS.values(), "recording", "file")
_RANGES = 7


class Filter(TypedDict):
    """The page's "Show only"."""

    column: str
    value: str


@dataclass(frozen=True, eq=False)
class Column:
    """`codes` holds each clip's place in `values`, or -1. `ranges` says that values are bins."""

    values: list[str]
    codes: Labels
    ranges: bool = False


def facts_of(clip: Clip) -> dict[str, str]:
    """The cells of the clip's row that are filled in."""
    facts = {heading: getattr(clip, name) for name, heading in HEADINGS.items()} | {**clip.extra}
    return {name: value for name, value in facts.items() if value}


def column_named(session: ReviewSession, name: str) -> Column:
    def make() -> Column:
        if name not in (facts := session.project.facts()):
            raise unknown_name("column", name, list(facts.columns))
        return column_of(name, facts[name])

    with session.project.unchanging():
        return session.cached(f"column {name}", session.project.revision, make)


def shown_flags(session: ReviewSession, only: Filter) -> NDArray[np.bool_]:
    """For each of the project's clips, whether the filter lets it through."""
    column = column_named(session, only["column"])
    return np.isin(column.codes, [n for n, e in enumerate(column.values) if e == only["value"]])


def shown_ids(session: ReviewSession, only: Filter | None) -> set[str] | None:
    """None stands for all."""
    if only is None:
        return None
    with session.project.unchanging():
        ids = session.ids()
        return {ids[place] for place in np.flatnonzero(shown_flags(session, only)).tolist()}


def column_of(name: str, cells: pd.Series) -> Column:
    """Only the distinct cells are parsed."""
    codes, distinct = pd.factorize(cells)
    texts = pd.Series(distinct, dtype=object)
    if name not in _NAMES and _are_measurements(parsed := inferred(texts)):
        numbers = np.append(parsed.to_numpy(float, na_value=np.nan), np.nan)[codes]
        shares = np.linspace(0, 1, _RANGES + 1)
        edges = np.unique(np.nanquantile(numbers, shares, method="nearest"))
        bins = np.where(np.isnan(numbers), NOISE, np.searchsorted(edges[1:-1], numbers))
        return Column([f"{low:.5g} to {high:.5g}" for low, high in pairwise(edges)], bins, True)
    values = sorted(texts, key=in_order)
    place = {value: code for code, value in enumerate(values)}
    return Column(values, np.array([*map(place.__getitem__, texts), NOISE])[codes])


def _are_measurements(values: pd.Series) -> bool:
    """A few numbers are categories, and long whole ones are rings or dates."""
    if not pd.api.types.is_numeric_dtype(values) or values.nunique() <= _MOST_NUMBERS_AS_NAMES:
        return False
    return bool(values.min() < _LEAST_SERIAL_NUMBER or (values % 1).any())
