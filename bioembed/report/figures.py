"""Figures as files. Users' text is never read as mathematics."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bioembed._util.arrays import Array
from bioembed._util.files import atomic_path
from bioembed._util.text import short_text
from bioembed.clustering.labels import Labels
from bioembed.repertoire.accumulation import Repertoire
from bioembed.report.style import COLOURS, SHAPES, styles_of

PAGE_INCHES = 7.1  # the width of two columns in a journal
_MOST_IN_A_LEGEND = 21
_LINES = ("-", "--", ":")


def for_print() -> AbstractContextManager[None]:
    """Text that suits a figure which is printed at its own size."""
    small: tuple[Any, ...] = (
        "xtick.labelsize",
        "ytick.labelsize",
        "legend.fontsize",
        "axes.labelsize",
    )
    return rc_context({"font.size": 8, "axes.linewidth": 0.6, **dict.fromkeys(small, 7)})


def save_figure(figure: Figure, path: Path, dpi: int = 150) -> None:
    # In an SVG, text stays text. A label in a script that the font lacks is no reason to warn.
    with (
        atomic_path(path) as scratch,
        rc_context({"svg.fonttype": "none"}),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        quickly: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}}
        figure.savefig(scratch, dpi=dpi, **quickly if path.suffix == ".png" else {})


def is_figure(path: Path) -> bool:
    """Whether Matplotlib made it, which is all that tells a figure of ours from another file."""
    return path.is_file() and b"Matplotlib v" in path.read_bytes()


def plain_legend(
    owner: Figure | Axes, marks: Iterable[Artist], labels: Iterable[str], **place: Any
) -> None:
    """The texts are set afterwards, since matplotlib drops a label that starts with `_`."""
    handles = list(marks)
    legend = owner.legend(handles, ["-"] * len(handles), fontsize="small", **place)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=short_text(label), parse_math=False)


def comparison_figure(
    panels: Mapping[str, Array], types: Labels, names: Sequence[str], caption: str
) -> Figure:
    """One map for each title in `panels`. A type has one colour and shape in all of them."""
    columns = len(panels) if len(panels) <= 3 else 2 if len(panels) == 4 else 3
    rows = math.ceil(len(panels) / columns)
    legend = len(names) <= _MOST_IN_A_LEGEND
    width = max(3.6 * columns + 1.5 * legend, 7)
    figure = Figure(figsize=(width, 3.8 * rows + 0.5), layout="constrained")
    styles = styles_of(types, next(iter(panels.values())))[types]
    size = float(np.clip(9000 / len(types), 5, 24))
    for number, (title, points) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, number, xticks=[], yticks=[], box_aspect=1)
        axes.set_title(title, parse_math=False, size="medium")
        drawn = {}
        for style in np.unique(styles):
            colour, shape = COLOURS[style % len(COLOURS)], SHAPES[style % len(SHAPES)]
            x, y = points[styles == style].T
            drawn[style] = axes.scatter(x, y, size, color=colour, marker=shape, linewidths=0)
    if legend:
        labels = [names[style] for style in drawn]
        plain_legend(figure, drawn.values(), labels, loc="outside right center")
    figure.supxlabel(caption, size="small", parse_math=False)
    return figure


def accumulation_figure(repertoires: Sequence[Repertoire], noun: str = "song") -> Figure:
    figure = Figure(figsize=(PAGE_INCHES, 4.4), layout="constrained")
    axes = figure.subplots()
    heard = [each for each in repertoires if each.curve]
    named = len(heard) <= _MOST_IN_A_LEGEND
    lines = []
    for index, each in enumerate(heard):
        colour = COLOURS[index % len(COLOURS) if named else 0]
        dashes = _LINES[index // len(COLOURS) if named else 0]
        songs, types = np.array(each.curve).T
        look = {"marker": "o", "markevery": [-1], "markersize": 4, "alpha": 1 if named else 0.4}
        lines += axes.plot(songs, types, dashes, color=colour, **look)  # type: ignore[arg-type]
    axes.set(
        xlabel=f"{noun.title()}s heard", ylabel="Types found (mean over orders)", xlim=0, ylim=0
    )
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    if named and heard:
        labels = [each.individual or "unnamed" for each in heard]
        plain_legend(figure, lines, labels, loc="outside right center")
    return figure
