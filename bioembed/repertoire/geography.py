"""Sharing and similarity against distance, and against being at the same site.

Neighbours at one site are alike for many reasons. Their pairs would pass for an effect of distance,
so that is tested between places, and theirs is an effect of its own.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bioembed._util.text import counted
from bioembed.clustering.labels import Labels
from bioembed.inference.design import Matrix, group_sums
from bioembed.repertoire.comparisons import Comparisons
from bioembed.repertoire.mantel import FEWEST_PLACES, Mantel, mantel

WITHIN = "within sites"


@dataclass(frozen=True, eq=False)
class DistanceTest:
    """`alike` and `distance` are between the `members`, and NaN for pairs that do not count."""

    level: str
    measure: str
    members: str
    alike: Matrix
    distance: Matrix
    result: Mantel


@dataclass(frozen=True, eq=False)
class Geography:
    tests: list[DistanceTest] = field(default_factory=list)
    same_site: list[tuple[str, float, float, Mantel]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def mantel_table(self) -> pd.DataFrame:
        rows = [(t.level, t.measure, *vars(t.result).values(), t.members) for t in self.tests]
        return pd.DataFrame(
            rows, columns=["level", "measure", "n", "r", "p", "permutations", "unit"]
        )

    def same_site_table(self) -> pd.DataFrame:
        rows = [
            (name, same, other, same - other, *vars(test).values())
            for name, same, other, test in self.same_site
        ]
        header = ["measure", "same_site", "other_site", "difference", "n", "r", "p", "permutations"]
        return pd.DataFrame(rows, columns=header)


def geography_of(pairs: Comparisons, songs: pd.DataFrame, seed: int) -> Geography:
    found = Geography()
    for level, sharing in pairs.sharing.items():
        names, distance = sharing.groups.names, pairs.distance.get(level)
        places = np.arange(len(names))
        if level == "individual":
            places = _places(songs["site"], sharing.groups.of_song, len(names), distance)
        if distance is not None and (
            unplaced := np.flatnonzero(np.isnan(distance.diagonal())).tolist()
        ):
            found.notes.append(
                f"Left {counted(len(unplaced), level)} with no place out of the distances, the "
                f"first being {names[unplaced[0]]}."
            )
        for measure in ["sharing"] * pairs.comparable + ["similarity"] * (
            level in pairs.similarity
        ):
            alike = pairs.matrix(level, measure)
            if 1 < places.max() + 1 < len(places):
                _test_same_site(found, measure, alike, places, seed)
            if distance is not None:
                _test_distance(found, level, measure, alike, distance, places, seed)
    return found


def _places(sites: pd.Series, of_song: Labels, count: int, distance: Matrix | None) -> Labels:
    """Each individual's usual site. With none, or one for all, those at one point share a place."""
    usual = (
        sites.groupby(of_song)
        .agg(lambda each: next(iter(each.mode()), np.nan))
        .reindex(range(count))
    )
    points = np.arange(count)
    if distance is not None:
        points = np.where(np.isnan(distance.diagonal()), points, (distance == 0).argmax(axis=1))
    codes = usual.factorize()[0] if usual.nunique() > 1 else np.full(count, -1)
    return np.unique(np.where(codes >= 0, codes + count, points), return_inverse=True)[1]


def _test_same_site(
    found: Geography, measure: str, alike: Matrix, places: Labels, seed: int
) -> None:
    apart = (places[:, None] != places).astype(float)
    if test := mantel(1 - alike, apart, seed):
        pairs = np.isfinite(alike) & ~np.eye(len(alike), dtype=bool)
        same, other = (float(alike[pairs & (apart == each)].mean()) for each in (0, 1))
        found.same_site.append((measure, same, other, test))


def _test_distance(
    found: Geography,
    level: str,
    measure: str,
    alike: Matrix,
    distance: Matrix,
    places: Labels,
    seed: int,
) -> None:
    shared = places.max() + 1 < len(places)
    members = "place" if shared else level
    known = np.isfinite(alike.diagonal() + distance.diagonal())
    means = [_between(each, places, known) for each in (alike, distance)]
    if test := mantel(1 - means[0], means[1], seed):
        found.tests.append(DistanceTest(level, measure, members, means[0], means[1], test))
    else:
        found.notes.append(
            f"No Mantel test of {measure} between {level}s: it needs {FEWEST_PLACES} different "
            f"places, and pairs that differ both in distance and in {measure}."
        )
    if shared and (test := mantel(1 - alike, distance, seed, places)):
        near = np.where(places[:, None] == places, alike, np.nan)
        found.tests.append(DistanceTest(WITHIN, measure, level, near, distance, test))


def _between(matrix: Matrix, places: Labels, known: np.ndarray) -> Matrix:
    """The mean over the pairs of each two places."""
    own, count = places[None, known], int(places.max()) + 1
    if not known.any():
        return np.full((count, count), np.nan)
    sums = group_sums(own, group_sums(own, matrix[np.ix_(known, known)], count)[0].T, count)[0]
    sizes = np.bincount(own[0], minlength=count)
    return np.asarray(sums / np.where(np.outer(sizes, sizes) > 0, np.outer(sizes, sizes), np.nan))
