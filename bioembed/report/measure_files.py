"""The files that `measure` writes, and the list of them that it returns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from bioembed._util.files import read_versioned_json, write_text
from bioembed._util.output import Output
from bioembed._util.progress import progress
from bioembed._util.text import terminal_text
from bioembed._util.version import __version__
from bioembed.errors import unknown_name
from bioembed.inference.between import Between
from bioembed.report.cluster_methods import METHODS_FILES, write_methods
from bioembed.report.figures import for_print, save_figure
from bioembed.report.measure_page import measure_page
from bioembed.report.methods import Methods
from bioembed.report.paths import without_full_paths
from bioembed.tables.writer import write_table

_FORMAT = 1
_RECORD = "measurements.json"
_NOTES = "notes.txt"
_PAGE = "report.html"


@dataclass(frozen=True)
class MeasuredTable:
    """A CSV file. One with no `rows` has only its header, and a note says why."""

    title: str
    path: Path
    rows: int

    def to_frame(self) -> pd.DataFrame:
        """Names such as `007` and capture histories stay text."""
        texts = dict.fromkeys(("type", "individual", "group", "unit", "ch", "from", "to"), "str")
        return pd.read_csv(self.path, dtype=texts, keep_default_na=False, na_values=[""])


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

    def table(self, name: str) -> pd.DataFrame:
        """One of the tables, such as `"groups"`."""
        tables = {table.path.stem: table for table in self.tables}
        if (stem := name.removesuffix(".csv")) not in tables:
            raise unknown_name("table", name, list(tables))
        return tables[stem].to_frame()


Drawing = tuple[str, str, Callable[[], Figure]]  # a file's stem, a title, and how to draw it


@dataclass(frozen=True, kw_only=True)
class Findings:
    """`tables` have a file's name, a title and rows. `state` digests the clips and their types."""

    tables: Sequence[tuple[str, str, pd.DataFrame | Iterable[pd.DataFrame]]]
    texts: Mapping[str, str]
    drawings: Sequence[Drawing]
    notes: Sequence[str]
    methods: Methods
    tests: Between | None
    simulated: bool
    bout_gap_s: float | None
    min_songs: int
    state: str


def check_folder(folder: Path, tables: Sequence[str]) -> None:
    _output(folder, *(tables or ["repertoire.csv"]), *METHODS_FILES, _NOTES).check()


def write_measurements(found: Findings, folder: Path, *, beside_earlier: bool) -> Measurements:
    """`beside_earlier` keeps an earlier run's other files, if they are of these clips and types."""
    notes = [without_full_paths(note) for note in found.notes]
    methods = without_full_paths(found.methods[0]), found.methods[1]
    figures = {stem: title for stem, title, _ in found.drawings}
    pictures = [f"{stem}.{kind}" for stem in figures for kind in ("svg", "png")]
    record = {
        "bioembed": __version__,
        "state": found.state,
        "bout_gap_s": found.bout_gap_s,
        "min_songs": found.min_songs,
        "tables": {name: title for name, title, _ in found.tables},
        "figures": figures,
        "notes": notes,
    }
    names = [*(name for name, _, _ in found.tables), *found.texts, *pictures]
    output = _output(folder, *names, *METHODS_FILES, _NOTES)
    output.check()
    outdated = () if beside_earlier and _earlier_state(folder) == found.state else output.written()
    with output.writing(record, outdated=outdated) as scratch:
        listed = [(n, title, write_table(scratch / n, rows)) for n, title, rows in found.tables]
        _draw(found, scratch)
        write_methods(methods, scratch)
        texts = {**found.texts, _NOTES: "".join(f"{terminal_text(note)}\n" for note in notes)}
        texts[_PAGE] = measure_page(scratch, listed, figures, notes, methods, found.tests)
        for name, text in texts.items():
            write_text(scratch / name, text)
    return Measurements(
        tables=tuple(MeasuredTable(title, folder / name, rows) for name, title, rows in listed),
        figures=tuple(
            MeasuredFigure(title, folder / f"{stem}.svg", folder / f"{stem}.png")
            for stem, title in figures.items()
        ),
        notes=tuple(notes),
        methods=methods[0],
        bout_gap_s=found.bout_gap_s,
    )


def _draw(found: Findings, folder: Path) -> None:
    with for_print(), progress("Drawing figures", len(found.drawings)) as advance:
        for stem, _, draw in found.drawings:
            figure = draw()
            if found.simulated:
                _mark_simulated(figure)
            save_figure(figure, folder / f"{stem}.png", dpi=300)
            figure.set_layout_engine(None)  # finding it again would take as long as the drawing
            save_figure(figure, folder / f"{stem}.svg", dpi=300)
            advance()


def _earlier_state(folder: Path) -> object:
    if not (folder / _RECORD).exists():
        return None
    return read_versioned_json(folder / _RECORD, "a folder of `measure`", _FORMAT).get("state")


def _mark_simulated(figure: Figure) -> None:
    strip = 0.12 / figure.get_figheight()
    if isinstance(layout := figure.get_layout_engine(), ConstrainedLayoutEngine):
        layout.set(rect=(0, strip, 1, 1 - strip))
    figure.text(0.002, 0.002, "SIMULATED data", size=6, va="bottom")


def _output(folder: Path, *names: str) -> Output:
    """It guards these names, and all but the page of what an earlier run wrote."""
    output = Output(folder, _RECORD, _FORMAT, ())
    earlier = (name for name in output.written() if not name.endswith(".html"))
    return replace(output, guarded=tuple(dict.fromkeys([*names, *earlier])))
