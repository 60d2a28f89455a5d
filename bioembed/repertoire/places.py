"""Where individuals and sites are, and how far apart."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from bioembed.clustering.labels import Labels
from bioembed.errors import InputError
from bioembed.tables.readers.numbers import Numbers, is_missing
from bioembed.tables.readers.table import key

EARTH_RADIUS_M = 6_371_008.8

# The headings of the two coordinates, as `key` writes them. Degrees are preferred.
_DEGREES = (
    r"(decimal|gps)?lat(itude)?(dd|deg|degrees|wgs84)?",
    r"(decimal|gps)?(lon|long|lng|longitude)(dd|deg|degrees|wgs84)?",
)
_GRID = (r"(utm)?(x|easting)(coord|coordinate)?m?", r"(utm)?(y|northing)(coord|coordinate)?m?")
_HEMISPHERE = re.compile(r"([^°]*?) *°? *([NSEW]?)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Points:
    """A row for each place, NaN if it is unknown: latitude and longitude, or else x and y."""

    rows: NDArray[np.float64]
    degrees: bool

    @property
    def unit(self) -> str:
        return "m" if self.degrees else "units of x and y"


def points_of(rows: Sequence[Mapping[str, str]], where: Sequence[str]) -> Points | None:
    """From cells by their headings, or None if none is a coordinate. `where` names the rows."""
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    for patterns in (_DEGREES, _GRID):
        first, second = ([h for h in headings if re.fullmatch(p, key(h))] for p in patterns)
        if first and second:
            columns = [_column(rows, names, where) for names in (first, second)]
            numbers = np.column_stack(columns)
            numbers[np.isnan(numbers).any(axis=1)] = np.nan
            if patterns is _DEGREES:
                _check_degrees(numbers, where)
            if not np.isnan(numbers).all():
                return Points(numbers, patterns is _DEGREES)
    return None


def _column(
    rows: Sequence[Mapping[str, str]], headings: list[str], where: Sequence[str]
) -> NDArray[np.float64]:
    cells = []
    for row, place in zip(rows, where, strict=True):
        given = {row[heading] for heading in headings if not is_missing(row.get(heading, ""))}
        if len(given) > 1:
            raise InputError(f"{place}: the columns {' and '.join(headings)} differ. Keep one.")
        cells.append(given.pop() if given else "")
    parts = {cell: _HEMISPHERE.fullmatch(cell) for cell in set(cells)}
    numbers = Numbers(part[1] for part in parts.values() if part)

    @cache
    def read(cell: str) -> float:
        if not cell:
            return np.nan
        part = parts[cell]
        try:
            number = numbers.read(part[1] if part else cell)
        except ValueError as problem:
            place = where[cells.index(cell)]
            raise InputError(f"{place}: {headings[0]} is '{cell}', {problem}.") from None
        return -abs(number) if part and part[2].upper() in ("S", "W") else number

    return np.array([read(cell) for cell in cells])


def _check_degrees(numbers: NDArray[np.float64], where: Sequence[str]) -> None:
    for row in np.flatnonzero((np.abs(numbers) > (90, 360)).any(axis=1)).tolist():
        raise InputError(
            f"{where[row]}: latitude {numbers[row, 0]:g} and longitude {numbers[row, 1]:g} are "
            "not on Earth. Give decimal degrees, or call the columns of a grid x and y."
        )


def distances(points: Points, groups: Labels, count: int) -> NDArray[np.float64]:
    """Between `count` groups, each at the median of its points. Degrees give great circles."""
    rows = points.rows
    if points.degrees:  # on the unit sphere, where no meridian is an edge
        north, east = np.radians(rows).T
        across = np.cos(north)
        rows = np.column_stack([across * np.cos(east), across * np.sin(east), np.sin(north)])
    members = np.where(np.isnan(rows[:, 0]), -1, groups)
    middles = np.full((count, rows.shape[1]), np.nan)
    for group in np.unique(members[members >= 0]):
        middles[group] = np.median(rows[members == group], axis=0)
    if not points.degrees:
        return np.asarray(cdist(middles, middles))
    middles /= np.linalg.norm(middles, axis=1, keepdims=True)
    return np.asarray(2 * EARTH_RADIUS_M * np.arcsin(np.minimum(cdist(middles, middles) / 2, 1)))
