"""The files that `measure` writes, and the list of them that it returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from bioembed._util.files import write_text
from bioembed._util.output import Output
from bioembed._util.progress import progress
from bioembed._util.text import terminal_text
from bioembed._util.version import __version__
from bioembed.repertoire.agreement import agreement_tables
from bioembed.repertoire.analyses import Analyses
from bioembed.repertoire.songs import type_names
from bioembed.report.cluster_methods import METHODS_FILES, cluster_methods, write_methods
from bioembed.report.figures import accumulation_figure, for_print, save_figure
from bioembed.report.measure_figures import (
    distance_figure,
    matrix_figure,
    repertoire_figure,
    similarity_figure,
)
from bioembed.report.measure_methods import measure_methods
from bioembed.report.paths import without_full_paths
from bioembed.report.plates import MOST_TYPES, Plates, plate_figure
from bioembed.report.transition_figure import transition_figure
from bioembed.tables.writer import write_table

_FORMAT = 1
_RECORD = "measurements.json"
_NOTES = "notes.txt"
_MOST_DIAGRAMS = 12


@dataclass(frozen=True)
class MeasuredTable:
    """A CSV file. One with no `rows` has only its header, and a note says why."""

    title: str
    path: Path
    rows: int


@dataclass(frozen=True)
class MeasuredFigure:
    title: str
    svg: Path
    png: Path


@dataclass(frozen=True, kw_only=True)
class Measurements:
    """What `measure` wrote.

    notes: what was left out and why, and what to bear in mind.
    methods: the paragraph in `methods.txt`.
    bout_gap_s: the silence that ends a bout, if gaps were used.
    """

    tables: tuple[MeasuredTable, ...] = field(repr=False)
    figures: tuple[MeasuredFigure, ...] = field(repr=False)
    notes: tuple[str, ...]
    methods: str = field(repr=False)
    bout_gap_s: float | None


Drawing = tuple[str, str, Callable[[], Figure]]  # a file's stem, a title, and how to draw it


def check_folder(folder: Path) -> None:
    _output(folder, "repertoire.csv", *METHODS_FILES, _NOTES).check()


def write_measurements(
    analyses: Analyses, plates: Plates, notes: list[str], folder: Path
) -> Measurements:
    tables = [
        *analyses.tables(),
        *agreement_tables(analyses.found.agreements),
        ("plates.csv", "The clips on the plates", _on_plates(analyses, plates)),
    ]
    drawings = list(_drawings(analyses, plates))
    notes = [without_full_paths(note) for note in (*notes, *_limits(analyses, plates))]
    paragraph, works = cluster_methods(analyses.found, measure_methods(analyses))
    methods = without_full_paths(paragraph), works
    pictures = [f"{stem}.{kind}" for stem, _, _ in drawings for kind in ("svg", "png")]
    names = [*(name for name, _, _ in tables), *pictures, *METHODS_FILES, _NOTES]
    record = {
        "bioembed": __version__,
        "bout_gap_s": analyses.sequences.gap_s,
        "min_songs": analyses.comparisons.min_songs,
        "tables": {name: title for name, title, _ in tables},
        "figures": {stem: title for stem, title, _ in drawings},
        "notes": notes,
    }
    output = _output(folder, *names)
    with output.writing(record, outdated=output.written()) as scratch:
        for name, _, table in tables:
            write_table(scratch / name, table)
        with for_print(), progress("Drawing figures", len(drawings)) as advance:
            for stem, _, draw in drawings:
                figure = draw()
                if analyses.found.about["simulated"]:
                    _mark_simulated(figure)
                for kind in ("png", "svg"):
                    save_figure(figure, scratch / f"{stem}.{kind}", dpi=300)
                advance()
        write_methods(methods, scratch)
        write_text(scratch / _NOTES, "".join(f"{terminal_text(note)}\n" for note in notes))
    return Measurements(
        tables=tuple(
            MeasuredTable(title, folder / name, len(table)) for name, title, table in tables
        ),
        figures=tuple(
            MeasuredFigure(title, folder / f"{stem}.svg", folder / f"{stem}.png")
            for stem, title, _ in drawings
        ),
        notes=tuple(notes),
        methods=methods[0],
        bout_gap_s=analyses.sequences.gap_s,
    )


def _mark_simulated(figure: Figure) -> None:
    strip = 0.12 / figure.get_figheight()
    if isinstance(layout := figure.get_layout_engine(), ConstrainedLayoutEngine):
        layout.set(rect=(0, strip, 1, 1 - strip))
    figure.text(0.002, 0.002, "SIMULATED data", size=6, va="bottom")


def _output(folder: Path, *names: str) -> Output:
    """It guards these names, and all that an earlier run wrote."""
    output = Output(folder, _RECORD, _FORMAT, ())
    return replace(output, guarded=tuple(dict.fromkeys([*names, *output.written()])))


def _drawings(analyses: Analyses, plates: Plates) -> Iterator[Drawing]:
    found, pairs = analyses.found, analyses.comparisons
    if found.names:
        yield "repertoire", "Repertoire sizes", partial(repertoire_figure, found.repertoires)
        curves = partial(accumulation_figure, found.repertoires)
        yield "accumulation", "Types found against songs heard", curves
    for level, sharing in pairs.sharing.items() if pairs.comparable else ():
        names = sharing.groups.names
        order = pairs.similarity[level].order if level in pairs.similarity else range(len(names))
        draw = partial(matrix_figure, sharing.dice, names, order, level)
        yield f"sharing-{level}s", f"Sharing between {level}s", draw
    for (level, measure), test in pairs.mantels.items():
        matrices = pairs.matrix(level, measure), pairs.distance[level], pairs.distance_unit
        title = f"{measure.capitalize()} between {level}s against distance"
        draw = partial(distance_figure, *matrices, measure, level, test)
        yield f"{measure}-distance-{level}s", title, draw
    for level, similarity in pairs.similarity.items():
        draw = partial(similarity_figure, similarity)
        yield f"dendrogram-{level}s", f"Similarity between {level}s", draw
    singers = analyses.sequences.steps.groupby("individual", dropna=False)
    fullest = sorted(singers, key=lambda singer: -singer[1]["previous"].count())[:_MOST_DIAGRAMS]
    for number, (name, steps) in enumerate(fullest, 1):
        if steps["previous"].count():
            individual = name if isinstance(name, str) else None
            title = f"Transitions of {individual or 'the unnamed singer'}"
            yield f"transitions-{number:02d}", title, partial(transition_figure, individual, steps)
    for number, page in enumerate(plates.pages, 1):
        draw = partial(plate_figure, page, plates.seconds, found, analyses.clips)
        yield f"plate-{number:02d}", f"The types, plate {number} of {len(plates.pages)}", draw


def _on_plates(analyses: Analyses, plates: Plates) -> pd.DataFrame:
    pages = enumerate(plates.pages, 1)
    plate_of = {clip: number for number, page in pages for clip in page if clip is not None}
    clips = analyses.clips.loc[list(plate_of)]
    types = type_names(clips["cluster"], analyses.found.names)
    shown = clips.assign(plate=list(plate_of.values()), type=types)
    return analyses.with_data(shown[["plate", "type", "individual", "clip_id"]])


def _limits(analyses: Analyses, plates: Plates) -> Iterator[str]:
    if analyses.sequences.transitions["individual"].nunique(dropna=False) > _MOST_DIAGRAMS:
        yield f"The {_MOST_DIAGRAMS} individuals with most transitions have a diagram."
    if plates.pages and len(analyses.found.names) > MOST_TYPES:
        yield f"The plates show the {MOST_TYPES} largest types."
