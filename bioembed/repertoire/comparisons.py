"""Types, individuals and sites compared in pairs, with a note on whatever could not be."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bioembed._util.text import counted
from bioembed.clustering.labels import NOISE, Labels
from bioembed.errors import InputError
from bioembed.repertoire.groups import MOST_COMPARED, Groups, groups_of
from bioembed.repertoire.places import Points, distances, points_from, points_of
from bioembed.repertoire.sharing import Sharing, sharing_of
from bioembed.repertoire.similarity import Similarity, similarity_of
from bioembed.repertoire.songs import songs_in
from bioembed.repertoire.subject import Subject
from bioembed.tables.clip_table import values_of

Matrix = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparisons:
    """The dictionaries go by level (`type`, `individual`, `site`), and lack those with no pair.

    comparable: false if no type could have been shared, so that sharing is unknown and not 0.
    points: each song's place.
    """

    min_songs: int
    sharing: dict[str, Sharing]
    comparable: bool
    similarity: dict[str, Similarity]
    distance: dict[str, Matrix]
    distance_unit: str
    points: Points | None
    notes: list[str]

    def matrix(self, level: str, measure: str) -> Matrix:
        return self.sharing[level].dice if measure == "sharing" else self.similarity[level].cosine

    def sharing_table(self, level: str) -> pd.DataFrame:
        names, common = (f"{level}_a", f"{level}_b"), ["shared", "sharing", "jaccard"]
        header = [*names, "types_a", "types_b", *common, "distance"]
        if (found := self.sharing.get(level)) is None:
            return pd.DataFrame(columns=header)
        own = np.broadcast_to(found.shared.diagonal(), found.shared.shape)
        matrices: dict[str, np.ndarray] = {"types_a": own.T, "types_b": own}
        if self.comparable:
            matrices |= {"shared": found.shared, "sharing": found.dice, "jaccard": found.jaccard}
        if level in self.distance:
            matrices["distance"] = self.distance[level]
        return found.groups.pairs(*names, **matrices).reindex(columns=header)

    def cosine_table(self) -> pd.DataFrame:
        pairs = [
            each.groups.pairs("a", "b", similarity=each.cosine).assign(level=level)
            for level, each in self.similarity.items()
        ]
        return pd.concat(pairs or [pd.DataFrame()]).reindex(
            columns=["level", "a", "b", "similarity"]
        )

    def leaf_table(self) -> pd.DataFrame:
        rows = [
            (level, position, each.groups.names[leaf])
            for level, each in self.similarity.items()
            for position, leaf in enumerate(each.order, 1)
        ]
        return pd.DataFrame(rows, columns=["level", "position", "name"])


def compare_groups(
    found: Subject,
    *,
    min_songs: int,
    coordinates: Path | None,
) -> Comparisons:
    clips, noun = found.clips, found.unit
    songs = songs_in(clips)
    types = songs["cluster"].to_numpy()
    names = {"type": [found.names[each] if each != NOISE else None for each in types.tolist()]}
    names |= {level: values_of(songs[level]) for level in ("individual", "site")}
    groups = {level: groups_of(level, each, types) for level, each in names.items()}
    if not found.typed:
        del groups["type"]
    notes = list(_group_notes(groups, types, noun))
    paired = {level: each for level, each in groups.items() if len(each.names) > 1}
    singers = {level: each for level, each in paired.items() if level != "type"}
    sharing = {level: sharing_of(each, types, min_songs) for level, each in singers.items()}
    comparable = found.typed and _comparable(found, groups["individual"], types, notes)
    if comparable and "individual" in sharing and (weak := sharing["individual"].on_one_song):
        notes.append(
            f"In {counted(weak, 'case')} an individual has a shared type by a single {noun}, which "
            f"may be misplaced. Check those {noun}s, or set --min-songs 2."
        )
    points = points_from(coordinates, songs) if coordinates else None
    points = points or (_own_points(songs, notes) if singers else None)
    return Comparisons(
        min_songs=min_songs,
        sharing=sharing,
        comparable=comparable,
        similarity={
            level: similarity_of(each, clips, found.vectors)
            for level, each in paired.items()
            if level != "site" and found.vectors is not None
        },
        distance={
            level: distances(points, each.of_song, len(each.names))
            for level, each in singers.items()
            if points
        },
        distance_unit=points.unit if points else "",
        points=points,
        notes=notes,
    )


def _group_notes(groups: dict[str, Groups], types: Labels, noun: str) -> Iterator[str]:
    lacking = {"type": "similarity", "individual": "sharing or similarity", "site": "sharing"}
    for level, each in groups.items():
        if len(each.names) < 2:
            number = "only one" if each.names else "no"
            yield f"No {lacking[level]} between {level}s: the clips have {number} {level}."
        elif each.left_out:
            yield (
                f"Only the {MOST_COMPARED:,} {level}s with most {noun}s are compared in pairs, and "
                f"{each.left_out:,} are left out."
            )
        elif unnamed := int(((each.of_song < 0) & (types != NOISE)).sum()):
            yield f"Left {counted(unnamed, noun)} with no {level} out of the pairs of {level}s."


def _comparable(found: Subject, individuals: Groups, types: Labels, notes: list[str]) -> bool:
    if not found.types_apart or len(individuals.names) < 2:
        return True
    if np.triu(sharing_of(individuals, types).shared, 1).any():
        notes.append(
            "Each individual began with types of its own, so two share only those that were "
            "merged or moved by hand, and sharing may be too low."
        )
        return True
    remedy = "with --labels shared" if found.kept_labels else "without --per-individual"
    notes.append(
        "Sharing is left blank: each individual was given types of its own, so none could be "
        f"shared. Merge the types that are alike, or cluster {remedy}."
    )
    return False


def _own_points(songs: pd.DataFrame, notes: list[str]) -> Points | None:
    """A project's columns cannot be mended, so a bad one costs only the distances."""
    try:
        points = points_of(songs.assign(origin="clip " + songs["clip_id"]))
    except InputError as problem:
        notes.append(f"No distances: {problem} A table of places can be given as --coordinates.")
        return None
    if points is None:
        notes.append(
            "No distances: the clips have no latitude and longitude, or x and y. A table of "
            "places can be given as --coordinates."
        )
    return points
