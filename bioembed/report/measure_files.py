"""The files that `measure` writes, and the list of them that it returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from bioembed._util.files import read_versioned_json, write_text
from bioembed._util.output import Output
from bioembed._util.progress import progress
from bioembed._util.text import terminal_text
from bioembed._util.version import __version__
from bioembed.repertoire.survey import Survey
from bioembed.report.cluster_methods import METHODS_FILES, cluster_methods, write_methods
from bioembed.report.figures import accumulation_figure, for_print, save_figure
from bioembed.report.measure_figures import (
    distance_figure,
    matrix_figure,
    repertoire_figure,
    similarity_figure,
)
from bioembed.report.measure_methods import measure_methods
from bioembed.report.measure_tables import Measured, Table, measure_tables, write_table
from bioembed.report.plates import MOST_TYPES, Plates, plate_figure
from bioembed.report.transition_figure import transition_figure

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
    _output(folder, [*_earlier_files(folder), "repertoire.csv"]).check()


def write_measurements(
    survey: Survey, measured: Measured, plates: Plates, notes: list[str], folder: Path
) -> Measurements:
    tables = [*measure_tables(survey, measured), _plate_table(survey, plates)]
    drawings = list(_drawings(survey, plates))
    notes = [*notes, *_limits(survey, plates)]
    methods = cluster_methods(survey.found, measure_methods(survey, measured))
    pictures = [f"{stem}.{kind}" for stem, _, _ in drawings for kind in ("svg", "png")]
    names = [*(table.name for table in tables), *pictures, *METHODS_FILES, _NOTES]
    outdated = sorted({*_earlier_files(folder)} - {*names})
    record = {
        "bioembed": __version__,
        "bout_gap_s": survey.bouts.gap_s,
        "min_songs": survey.min_songs,
        "tables": {table.name: table.title for table in tables},
        "figures": {stem: title for stem, title, _ in drawings},
        "notes": notes,
    }
    with _output(folder, [*names, *outdated]).writing(record) as scratch:
        rows = [write_table(table, scratch) for table in tables]
        with for_print(), progress("Drawing figures", len(drawings)) as advance:
            for stem, _, draw in drawings:
                figure = draw()
                if survey.found.about["simulated"]:
                    _mark_simulated(figure)
                for kind in ("png", "svg"):
                    save_figure(figure, scratch / f"{stem}.{kind}", dpi=300)
                advance()
        write_methods(methods, scratch)
        write_text(scratch / _NOTES, "".join(f"{terminal_text(note)}\n" for note in notes))
    for name in outdated:
        (folder / name).unlink(missing_ok=True)
    return Measurements(
        tables=tuple(
            MeasuredTable(table.title, folder / table.name, count)
            for table, count in zip(tables, rows, strict=True)
        ),
        figures=tuple(
            MeasuredFigure(title, folder / f"{stem}.svg", folder / f"{stem}.png")
            for stem, title, _ in drawings
        ),
        notes=tuple(notes),
        methods=methods[0],
        bout_gap_s=survey.bouts.gap_s,
    )


def _mark_simulated(figure: Figure) -> None:
    strip = 0.12 / figure.get_figheight()
    if isinstance(layout := figure.get_layout_engine(), ConstrainedLayoutEngine):
        layout.set(rect=(0, strip, 1, 1 - strip))
    figure.text(0.002, 0.002, "SIMULATED data", size=6, va="bottom")


def _output(folder: Path, names: list[str]) -> Output:
    return Output(folder, _RECORD, _FORMAT, tuple(dict.fromkeys(names)))


def _earlier_files(folder: Path) -> list[str]:
    if not (folder / _RECORD).is_file():
        return []
    record = read_versioned_json(folder / _RECORD, "a new or empty folder as --out", _FORMAT)
    return [path.name for path in folder.iterdir() if path.name in record.get("digests", {})]


def _drawings(survey: Survey, plates: Plates) -> Iterator[Drawing]:
    found = survey.found
    if found.names:
        yield "repertoire", "Repertoire sizes", partial(repertoire_figure, found.repertoires)
        curves = partial(accumulation_figure, found.repertoires)
        yield "accumulation", "Types found against songs heard", curves
    for level, sharing in survey.sharing.items() if survey.comparable else ():
        names = sharing.groups.names
        order = survey.similarity[level].order if level in survey.similarity else range(len(names))
        draw = partial(matrix_figure, sharing.dice, names, order, level)
        yield f"sharing-{level}s", f"Sharing between {level}s", draw
    for (level, measure), test in survey.mantels.items():
        pairs = survey.likeness(level, measure), survey.distance[level], survey.distance_unit
        title = f"{measure.capitalize()} between {level}s against distance"
        draw = partial(distance_figure, *pairs, measure, level, test)
        yield f"{measure}-distance-{level}s", title, draw
    for level, similarity in survey.similarity.items():
        draw = partial(similarity_figure, similarity)
        yield f"dendrogram-{level}s", f"Similarity between {level}s", draw
    fullest = sorted(survey.syntax, key=lambda each: -each.transitions.total())[:_MOST_DIAGRAMS]
    for number, syntax in enumerate((each for each in fullest if each.transitions), 1):
        title = f"Transitions of {syntax.individual or 'the unnamed singer'}"
        yield f"transitions-{number:02d}", title, partial(transition_figure, syntax, found.names)
    for number, page in enumerate(plates.pages, 1):
        draw = partial(plate_figure, page, plates.seconds, found, survey.items)
        yield f"plate-{number:02d}", f"The types, plate {number} of {len(plates.pages)}", draw


def _plate_table(survey: Survey, plates: Plates) -> Table:
    found = survey.found
    rows = (
        (number, found.names[found.clusters[clip]], found.clips[clip].individual, found.ids[clip])
        for number, page in enumerate(plates.pages, 1)
        for clip in page
        if clip is not None
    )
    header = "plate", "type", "individual", "clip_id"
    return Table("plates.csv", "The clips on the plates", header, rows)


def _limits(survey: Survey, plates: Plates) -> Iterator[str]:
    if sum(bool(each.transitions) for each in survey.syntax) > _MOST_DIAGRAMS:
        yield f"The {_MOST_DIAGRAMS} individuals with most transitions have a diagram."
    if plates.pages and len(survey.found.names) > MOST_TYPES:
        yield f"The plates show the {MOST_TYPES} largest types."
