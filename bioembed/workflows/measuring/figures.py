"""The figures of `measure`, by the table that each goes with."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

from bioembed.core.species import Species
from bioembed.repertoire.geography import WITHIN
from bioembed.repertoire.songs import songs_in
from bioembed.report.figures import accumulation_figure
from bioembed.report.group_figures import map_figure, measures_figure, ordination_figure
from bioembed.report.measure_figures import (
    distance_figure,
    matrix_figure,
    repertoire_figure,
    similarity_figure,
)
from bioembed.report.measure_files import Drawing
from bioembed.report.monitoring_figures import error_figure
from bioembed.report.plates import MOST_TYPES, plate_figure
from bioembed.report.structure_figures import alignment_figure, stereotypy_figure, trill_figure
from bioembed.report.transition_figure import transition_figure
from bioembed.structure.alignment import warped
from bioembed.structure.stereotypy import pairs_of, renditions
from bioembed.workflows.measuring.study import Study

_MOST_DIAGRAMS = 12


def drawings(study: Study, tables: Collection[str]) -> Iterator[Drawing]:
    for name, draw in _FIGURES.items():
        if name in tables:
            yield from draw(study)


def _repertoire(study: Study) -> Iterator[Drawing]:
    if (found := study.subject.found) and found.names:
        yield "repertoire", "Repertoire sizes", partial(repertoire_figure, found.repertoires)


def _accumulation(study: Study) -> Iterator[Drawing]:
    if (found := study.subject.found) and found.names:
        draw = partial(accumulation_figure, found.repertoires, noun := study.subject.unit)
        yield "accumulation", f"Types found against {noun}s heard", draw


def _map(study: Study) -> Iterator[Drawing]:
    subject = study.subject
    placed = subject.clips[["latitude", "x"]].notna().any(axis=None) or study.choices.coordinates
    if (
        placed
        and subject.names
        and not subject.types_apart
        and (points := study.comparisons.points)
    ):
        draw = partial(map_figure, songs_in(subject.clips), subject.names, points)
        yield "map", "Who sings what where", draw


def _sharing(level: str, study: Study) -> Iterator[Drawing]:
    pairs = study.comparisons
    if pairs.comparable and (sharing := pairs.sharing.get(level)):
        names = sharing.groups.names
        order = pairs.similarity[level].order if level in pairs.similarity else range(len(names))
        yield (
            f"sharing-{level}s",
            f"Sharing between {level}s",
            partial(matrix_figure, sharing.dice, names, order, level),
        )


def _distances(study: Study) -> Iterator[Drawing]:
    for test in study.geography.tests:
        whom = "neighbours" if test.level == WITHIN else f"{test.level}s"
        title = f"{test.measure.capitalize()} between {whom} against distance"
        yield (
            f"{test.measure}-distance-{whom}",
            title,
            partial(distance_figure, test, study.comparisons.distance_unit),
        )


def _dendrograms(study: Study) -> Iterator[Drawing]:
    for level, similarity in study.comparisons.similarity.items():
        yield (
            f"dendrogram-{level}s",
            f"Similarity between {level}s",
            partial(similarity_figure, similarity),
        )


def _transitions(study: Study) -> Iterator[Drawing]:
    singers = [
        each
        for each in study.sequences.steps.groupby("individual", dropna=False)
        if each[1]["previous"].count()
    ]
    if len(singers) > _MOST_DIAGRAMS:
        study.notes.append(
            f"The {_MOST_DIAGRAMS} individuals with most transitions have a diagram."
        )
    singers.sort(key=lambda singer: -singer[1]["previous"].count())
    for number, (name, steps) in enumerate(singers[:_MOST_DIAGRAMS], 1):
        individual = name if isinstance(name, str) else None
        title = f"Transitions of {individual or 'the unnamed singer'}"
        yield f"transitions-{number:02d}", title, partial(transition_figure, individual, steps)


def _trills(study: Study) -> Iterator[Drawing]:
    trills = study.songs.dropna(subset=["trill_rate_hz", "trill_bandwidth_hz"])
    if len(trills) > 2:
        who = study.subject.clips["individual"][trills.index]
        yield (
            "trills",
            "Trill rate against bandwidth",
            partial(trill_figure, trills.assign(individual=who)),
        )


def _stereotypy(study: Study) -> Iterator[Drawing]:
    subject = study.subject
    if len(study.stereotypy):
        yield (
            "stereotypy",
            "Stereotypy of each individual's types",
            partial(stereotypy_figure, study.stereotypy),
        )
    fullest = sorted(renditions(study.renditions), key=lambda each: -len(each[2]))[:5]
    for _, type_, own in fullest:
        pair = list(pairs_of(own, study.choices.seed)[0])
        if all(n in study.insides for n in pair) and (
            warping := warped(*map(study.insides.__getitem__, pair))
        ):
            audios, species = subject.clips["audio"][pair].tolist(), Species(**subject.species)
            yield (
                "alignment",
                f"Two {subject.unit}s of type {type_}, aligned",
                partial(alignment_figure, audios, species, warping),
            )
            return


def _groups(study: Study) -> Iterator[Drawing]:
    between = study.between
    if between.ordination:
        yield (
            "ordination",
            f"The embedding by {between.grouping.by}",
            partial(ordination_figure, between),
        )


def _means(study: Study) -> Iterator[Drawing]:
    yield (
        "group-means",
        f"Measures by {study.between.grouping.by}",
        partial(measures_figure, study.between),
    )


def _precision(study: Study) -> Iterator[Drawing]:
    assert study.subject.precision is not None
    yield "precision", "The detector's precision", partial(error_figure, study.subject.precision)


def _plates(study: Study) -> Iterator[Drawing]:
    subject, plates = study.subject, study.plates
    insides = study.insides if study.has("insides") else {}
    if plates.pages and len(subject.names) > MOST_TYPES:
        study.notes.append(f"The plates show the {MOST_TYPES} largest types.")
    for number, page in enumerate(plates.pages, 1):
        shown = "The types" if subject.typed else "Some clips"
        title = f"{shown}, plate {number} of {len(plates.pages)}"
        yield (
            f"plate-{number:02d}",
            title,
            partial(plate_figure, page, plates.seconds, subject, insides),
        )


_FIGURES: dict[str, Callable[[Study], Iterator[Drawing]]] = {
    "groups": _groups,
    "group_means": _means,
    "repertoire": _repertoire,
    "accumulation": _accumulation,
    "usage": _map,
    "sharing": partial(_sharing, "individual"),
    "site_sharing": partial(_sharing, "site"),
    "mantel": _distances,
    "dendrogram": _dendrograms,
    "transitions": _transitions,
    "songs": _trills,
    "stereotypy": _stereotypy,
    "precision": _precision,
    "plates": _plates,
}
