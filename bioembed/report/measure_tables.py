"""The tables of `measure`. Each is long: a row is one observation, and a blank cell is unknown."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import median

import numpy as np

from bioembed._util.files import write_csv
from bioembed.clustering.labels import NOISE
from bioembed.repertoire.accumulation import Repertoire
from bioembed.repertoire.acoustics import Acoustics
from bioembed.repertoire.survey import Survey
from bioembed.tables.writers import interval

Row = Sequence[object]
Measured = Sequence[Acoustics | str]  # for each clip, its measures or why it has none

_REPERTOIRE = (
    *("individual", "clips", "songs", "noise", "types", "types_heard_once", "coverage"),
    *("coverage_low", "estimated_types", "estimated_low", "estimated_high", "withheld"),
)
_WHERE = ("path", "onset_s", "offset_s")


@dataclass(frozen=True)
class Table:
    """`rows` may be read only once."""

    name: str
    title: str
    header: Sequence[str]
    rows: Iterable[Row]


def write_table(table: Table, folder: Path) -> int:
    """Returns the number of rows."""
    rows = [[_cell(value) for value in row] for row in table.rows]
    write_csv(folder / table.name, table.header, rows)
    return len(rows)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return None if math.isnan(value) else round(float(value), 6)
    return value


def repertoire_tables(repertoires: Sequence[Repertoire]) -> list[Table]:
    sizes = ([getattr(each, name) for name in _REPERTOIRE] for each in repertoires)
    curves = ((each.individual, *point) for each in repertoires for point in each.curve)
    return [
        Table("repertoire.csv", "Repertoire sizes", _REPERTOIRE, sizes),
        Table("accumulation.csv", "Types against songs", ("individual", "songs", "types"), curves),
    ]


def measure_tables(survey: Survey, measured: Measured) -> list[Table]:
    return [
        *repertoire_tables(survey.found.repertoires),
        _usage(survey),
        _sharing(survey, "individual", "sharing.csv"),
        _sharing(survey, "site", "site_sharing.csv"),
        _mantels(survey),
        _similarity(survey),
        _leaves(survey),
        _sequences(survey),
        _bouts(survey),
        _transitions(survey),
        _entropy(survey),
        _acoustics(survey, measured),
        _types(survey, measured),
    ]


def _usage(survey: Survey) -> Table:
    songs, names = survey.songs, survey.found.names
    counts = Counter(
        (clip.individual or "", clip.site or "", type_)
        for clip, type_ in zip(songs.clips, songs.types.tolist(), strict=True)
        if type_ != NOISE
    )
    rows = ((*who, names[type_], count) for (*who, type_), count in sorted(counts.items()))
    return Table("usage.csv", "Who sings what", ("individual", "site", "type", "songs"), rows)


def _sharing(survey: Survey, level: str, name: str) -> Table:
    def rows() -> Iterator[Row]:
        if (sharing := survey.sharing.get(level)) is None:
            return
        names, shared = sharing.groups.names, sharing.shared.tolist()
        dice, jaccard = sharing.dice.tolist(), sharing.jaccard.tolist()
        distance = survey.distance.get(level, np.full(sharing.shared.shape, np.nan)).tolist()
        for a, b in combinations(range(len(names)), 2):
            common = (shared[a][b], dice[a][b], jaccard[a][b]) if survey.comparable else [None] * 3
            yield names[a], names[b], shared[a][a], shared[b][b], *common, distance[a][b]

    header = f"{level}_a", f"{level}_b", "types_a", "types_b", "shared", "sharing", "jaccard"
    return Table(name, f"Sharing between {level}s", (*header, "distance"), rows())


def _mantels(survey: Survey) -> Table:
    header = "level", "measure", "n", "r", "p", "permutations"
    rows = ((*what, t.places, t.r, t.p, t.permutations) for what, t in survey.mantels.items())
    return Table("mantel.csv", "Mantel tests against distance", header, rows)


def _similarity(survey: Survey) -> Table:
    rows = (
        (level, each.groups.names[a], each.groups.names[b], each.cosine[a, b])
        for level, each in survey.similarity.items()
        for a, b in combinations(range(len(each.cosine)), 2)
    )
    title = "Similarity between types and between individuals"
    return Table("similarity.csv", title, ("level", "a", "b", "similarity"), rows)


def _leaves(survey: Survey) -> Table:
    rows = (
        (level, position, each.groups.names[leaf])
        for level, each in survey.similarity.items()
        for position, leaf in enumerate(each.order, 1)
    )
    return Table("dendrogram.csv", "The dendrograms' leaves", ("level", "position", "name"), rows)


def _name(survey: Survey, type_: int) -> str | None:
    return None if type_ == NOISE else survey.found.names[type_]


def _where(survey: Survey, clip: int) -> tuple[str, float, float]:
    item = survey.items[clip]
    return str(item.audio.path / (item.audio.member or "")), *interval(item)


def _sequences(survey: Survey) -> Table:
    found = survey.found
    rows = (
        (
            *(found.clips[step.clip].individual, number, position),
            *(_name(survey, step.type), _name(survey, step.previous), step.gap_s),
            *(found.ids[step.clip], *_where(survey, step.clip)),
        )
        for number, bout in enumerate(survey.bouts.bouts, 1)
        for position, step in enumerate(bout, 1)
    )
    header = "individual", "bout", "position", "type", "previous", "gap_s", "clip_id", *_WHERE
    return Table("sequences.csv", "The songs of each bout, in order", header, rows)


def _bouts(survey: Survey) -> Table:
    rows = (
        (
            *(survey.found.clips[bout[0].clip].individual, number, len(bout)),
            len({step.type for step in bout} - {NOISE}),
            *(*_where(survey, bout[0].clip)[:2], _where(survey, bout[-1].clip)[2]),
            " > ".join(_name(survey, step.type) or "?" for step in bout),
        )
        for number, bout in enumerate(survey.bouts.bouts, 1)
    )
    header = "individual", "bout", "songs", "types", *_WHERE, "sequence"
    return Table("bouts.csv", "Bouts", header, rows)


def _transitions(survey: Survey) -> Table:
    names = survey.found.names
    rows = (
        (each.individual, names[first], names[second], count, each.probability(first, second))
        for each in survey.syntax
        for (first, second), count in sorted(each.transitions.items())
    )
    header = "individual", "from", "to", "count", "probability"
    return Table("transitions.csv", "Transitions", header, rows)


def _entropy(survey: Survey) -> Table:
    scores = "type_entropy_bits", "transition_entropy_bits", "repeat_share"
    rows = (
        (
            *(each.individual, each.bouts, each.songs.total(), each.transitions.total()),
            *(getattr(each, score) for score in scores),
        )
        for each in survey.syntax
    )
    header = "individual", "bouts", "songs", "transitions", *scores
    return Table("entropy.csv", "Entropy of sequences", header, rows)


def _acoustics(survey: Survey, measured: Measured) -> Table:
    def rows() -> Iterator[Row]:
        found, blank = survey.found, [None] * len(Acoustics._fields)
        for index in np.flatnonzero(~found.rejected).tolist():
            clip, own = found.clips[index], measured[index]
            yield (
                *(found.ids[index], clip.individual, clip.site, clip.event),
                *(_name(survey, found.clusters[index]), *_where(survey, index)),
                survey.items[index].audio.duration_s,
                *((*blank, own) if isinstance(own, str) else (*own, None)),
            )

    header = "clip_id", "individual", "site", "event", "type", *_WHERE, "duration_s"
    columns = *header, *Acoustics._fields, "problem"
    return Table("acoustics.csv", "Each clip's acoustic measures", columns, rows())


def _types(survey: Survey, measured: Measured) -> Table:
    found, fields = survey.found, Acoustics._fields[:-2]
    members = defaultdict(list)
    for index, type_ in enumerate(found.clusters.tolist()):
        members[type_].append(index)
    songs = Counter(survey.songs.types.tolist())

    def row(type_: int, indices: list[int]) -> Row:
        individuals = {found.clips[index].individual for index in indices} - {None}
        known = [own for index in indices if not isinstance(own := measured[index], str)]
        return (
            *(found.names[type_], len(indices), songs[type_], len(individuals)),
            median(survey.items[index].audio.duration_s for index in indices),
            *(median(getattr(own, name) for own in known) if known else None for name in fields),
        )

    rows = (row(type_, members[type_]) for type_ in range(len(found.names)))
    header = "type", "clips", "songs", "individuals", "duration_s", *fields
    return Table("types.csv", "Each type's size and median measures", header, rows)
