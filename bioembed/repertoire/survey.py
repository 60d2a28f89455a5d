"""All that `measure` finds in a project's types, with a note on whatever it could not find."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import Array
from bioembed._util.text import counted
from bioembed.clustering.labels import NOISE
from bioembed.errors import InputError
from bioembed.repertoire.bouts import Bouts, bouts_of
from bioembed.repertoire.clusters import Clusters
from bioembed.repertoire.coordinates_file import points_from
from bioembed.repertoire.groups import MOST_COMPARED, Groups, groups_of
from bioembed.repertoire.mantel import FEWEST_PLACES, Mantel, mantel
from bioembed.repertoire.places import Points, distances, points_of
from bioembed.repertoire.sharing import Sharing, sharing_of
from bioembed.repertoire.similarity import Similarity, similarity_of
from bioembed.repertoire.songs import Songs, songs_of
from bioembed.repertoire.syntax import Syntax, syntax_of
from bioembed.tables.clips import Item

Matrix = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True, eq=False)
class Survey:
    """The dictionaries go by level (`type`, `individual`, `site`), and lack those with no pair.

    comparable: false if no type could have been shared, so that sharing is unknown and not 0.
    mantels: by level and by what was set against distance, `sharing` or `similarity`.
    """

    found: Clusters
    items: Sequence[Item]
    songs: Songs
    min_songs: int
    sharing: dict[str, Sharing]
    comparable: bool
    similarity: dict[str, Similarity]
    distance: dict[str, Matrix]
    distance_unit: str
    mantels: dict[tuple[str, str], Mantel]
    bouts: Bouts
    syntax: list[Syntax]
    notes: list[str]

    def likeness(self, level: str, measure: str) -> Matrix:
        return self.sharing[level].dice if measure == "sharing" else self.similarity[level].cosine


def survey(
    found: Clusters,
    items: Sequence[Item],
    unit: Array,
    *,
    bout_gap_s: float | None,
    min_songs: int,
    coordinates: Path | None,
    seed: int,
) -> Survey:
    songs = songs_of(found.clips, found.clusters, found.rejected)
    names = {
        "type": [found.names[each] if each != NOISE else None for each in songs.types.tolist()],
        "individual": [clip.individual for clip in songs.clips],
        "site": [clip.site for clip in songs.clips],
    }
    groups = {level: groups_of(level, each, songs.types) for level, each in names.items()}
    notes = [*_song_notes(found, songs), *_group_notes(groups, songs)]
    paired = {level: each for level, each in groups.items() if len(each.names) > 1}
    singers = {level: each for level, each in paired.items() if level != "type"}
    sharing = {level: sharing_of(each, songs.types, min_songs) for level, each in singers.items()}
    comparable = _comparable(found, groups["individual"], songs, notes)
    if comparable and "individual" in sharing and (weak := sharing["individual"].on_one_song):
        notes.append(
            f"In {counted(weak, 'case')} an individual has a shared type by a single song, which "
            "may be misplaced. Check those songs, or set --min-songs 2."
        )
    points = points_from(coordinates, songs.clips) if coordinates else None
    points = points or (_own_points(songs, notes) if singers else None)
    distance = {
        level: distances(points, each.of_song, len(each.names))
        for level, each in singers.items()
        if points
    }
    least_gap_s = found.about["species"]["song_gap_s"]
    bouts = bouts_of(items, songs, gap_s=bout_gap_s, least_gap_s=least_gap_s)
    result = Survey(
        found=found,
        items=items,
        songs=songs,
        min_songs=min_songs,
        sharing=sharing,
        comparable=comparable,
        similarity={
            level: similarity_of(each, songs, found.clusters, unit)
            for level, each in paired.items()
            if level != "site"
        },
        distance=distance,
        distance_unit=points.unit if points else "",
        mantels={},
        bouts=bouts,
        syntax=syntax_of(items, bouts.bouts),
        notes=notes,
    )
    for level in distance:
        _test_against_distance(result, level, seed)
    notes += _bout_notes(result)
    return result


def _song_notes(found: Clusters, songs: Songs) -> Iterator[str]:
    if rejected := int(found.rejected.sum()):
        yield (
            f"Left out {counted(rejected, 'rejected clip')}. No transition is counted across one."
        )
    if noise := int((songs.types == NOISE).sum()):
        yield (
            f"Left {counted(noise, 'song')} of no type (noise) out of sharing, similarity and "
            "transitions. Each counts as a type heard once in coverage and the estimated size."
        )


def _group_notes(groups: dict[str, Groups], songs: Songs) -> Iterator[str]:
    lacking = {"type": "similarity", "individual": "sharing or similarity", "site": "sharing"}
    for level, each in groups.items():
        if len(each.names) < 2:
            number = "only one" if each.names else "no"
            yield f"No {lacking[level]} between {level}s: the clips have {number} {level}."
        elif each.left_out:
            yield (
                f"Only the {MOST_COMPARED:,} {level}s with most songs are compared in pairs, and "
                f"{each.left_out:,} are left out."
            )
        elif unnamed := int(((each.of_song < 0) & (songs.types != NOISE)).sum()):
            yield f"Left {counted(unnamed, 'song')} with no {level} out of the pairs of {level}s."


def _comparable(found: Clusters, individuals: Groups, songs: Songs, notes: list[str]) -> bool:
    about = found.about
    apart = about["labels"] == "per-individual" if about["kept_labels"] else about["per_individual"]
    if not apart or len(individuals.names) < 2:
        return True
    if np.triu(sharing_of(individuals, songs.types).shared, 1).any():
        notes.append(
            "Each individual began with types of its own, so two share only those that were "
            "merged or moved by hand, and sharing may be too low."
        )
        return True
    remedy = "with --labels shared" if about["kept_labels"] else "without --per-individual"
    notes.append(
        "Sharing is left blank: each individual was given types of its own, so none could be "
        f"shared. Merge the types that are alike, or cluster {remedy}."
    )
    return False


def _own_points(songs: Songs, notes: list[str]) -> Points | None:
    """A project's columns cannot be mended, so a bad one costs only the distances."""
    try:
        points = points_of([c.extra for c in songs.clips], [c.id for c in songs.clips])
    except InputError as problem:
        notes.append(f"No distances: {problem} A table of places can be given as --coordinates.")
        return None
    if points is None:
        notes.append(
            "No distances: the clips have no latitude and longitude, or x and y. A table of "
            "places can be given as --coordinates."
        )
    return points


def _test_against_distance(survey: Survey, level: str, seed: int) -> None:
    distance = survey.distance[level]
    if unplaced := np.flatnonzero(np.isnan(distance.diagonal())).tolist():
        survey.notes.append(
            f"Left {counted(len(unplaced), level)} with no place out of the distances, the first "
            f"being {survey.sharing[level].groups.names[unplaced[0]]}."
        )
    for measure in ["sharing"] * survey.comparable + ["similarity"] * (level in survey.similarity):
        if test := mantel(1 - survey.likeness(level, measure), distance, seed):
            survey.mantels[level, measure] = test
        else:
            survey.notes.append(
                f"No Mantel test of {measure} between {level}s: it needs {FEWEST_PLACES} with a "
                f"place, and pairs that differ both in distance and in {measure}."
            )


def _bout_notes(survey: Survey) -> Iterator[str]:
    bouts = survey.bouts
    if bouts.unordered:
        yield (
            f"Left {counted(bouts.unordered, 'song')} out of the sequences: a clip that is alone "
            "in its file has no order in time. Give clips as intervals of whole recordings."
        )
    if bouts.from_column:
        yield f"The column bout gave {counted(bouts.from_column, 'bout')}."
    if bouts.gap_s is not None:
        how = "as measured from the gaps; --bout-gap sets it" if bouts.gap_measured else "as set"
        yield f"A silence of over {bouts.gap_s:g} s ends a bout ({how})."
    if any(each.individual is None for each in survey.syntax):
        yield "In sequences, a recording's clips with no individual are taken to be one singer's."
