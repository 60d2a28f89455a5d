"""Where individuals and sites are, and how far apart."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from bioembed.clustering.labels import Labels
from bioembed.errors import InputError
from bioembed.tables.clip_table import clip_table, origin_of, readable
from bioembed.tables.clips import Clip
from bioembed.tables.readers.table import read_table
from bioembed.tables.schema import HEADINGS

EARTH_RADIUS_M = 6_371_008.8


@dataclass(frozen=True, eq=False)
class Points:
    """A row for each place, NaN if it is unknown: latitude and longitude, or else x and y."""

    rows: NDArray[np.float64]
    degrees: bool

    @property
    def unit(self) -> str:
        return "m" if self.degrees else "units of x and y"


def points_of(table: pd.DataFrame) -> Points | None:
    """None if no row has a place. Degrees are preferred."""
    for degrees, names in ((True, ("latitude", "longitude")), (False, ("x", "y"))):
        numbers = np.column_stack([readable(table, name).to_numpy(float) for name in names])
        numbers[np.isnan(numbers).any(axis=1)] = np.nan
        if degrees and (beyond := (np.abs(numbers) > (90, 360)).any(axis=1)).any():
            row = int(beyond.argmax())
            raise InputError(
                f"{origin_of(table, row)}: latitude {numbers[row, 0]:g} and longitude "
                f"{numbers[row, 1]:g} are not on Earth. Give degrees, or call the columns of a "
                "grid x and y."
            )
        if not np.isnan(numbers).all():
            return Points(numbers, degrees)
    return None


def points_from(path: Path, songs: pd.DataFrame) -> Points:
    """From a file of places, a point for each song: its individual's, or else its site's."""
    read = read_table(path, {})
    fields = [
        (field, column)
        for field in ("individual", "site")
        for column, key in enumerate(read.keys)
        if key in HEADINGS[field]
    ]
    rows = [
        Clip(path=path, origin=where, extra=dict(zip(read.header, cells, strict=True)))
        for where, cells in read.rows
    ]
    points = points_of(clip_table(rows)) if rows else None
    if not fields or points is None:
        raise InputError(
            f"{path} needs a column individual or site, and numbers in the columns latitude and "
            f"longitude, or x and y. It has: {', '.join(filter(None, read.header))}."
        )
    field, column = fields[0]
    known: dict[str, int] = {}
    for row, (where, cells) in enumerate(read.rows):
        if cells[column] and not np.isnan(points.rows[row, 0]):
            first = known.setdefault(cells[column], row)
            if (points.rows[first] != points.rows[row]).any():
                raise InputError(f"{where} gives {cells[column]} a second place. Keep one.")
    places = [known.get(name, -1) for name in songs[field]]
    if max(places, default=-1) < 0:
        raise InputError(f"{path} names no {field} of the project. Spell them as it does.")
    return Points(np.vstack([points.rows, [np.nan, np.nan]])[places], points.degrees)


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
