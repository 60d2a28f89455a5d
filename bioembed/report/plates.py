"""Plates of each type's most typical clips, all on one time scale."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bioembed._util.text import short_text
from bioembed.core.species import Species
from bioembed.repertoire.clusters import Clusters
from bioembed.repertoire.groups import in_order
from bioembed.report.figures import PAGE_INCHES
from bioembed.report.spectrograms import draw_spectrogram

_COLUMNS, _ROWS = 4, 8
_MOST_PLATES = 16
MOST_TYPES = _COLUMNS * _ROWS * _MOST_PLATES
_ROW_INCHES, _EDGE_INCHES = 1.08, 0.42


@dataclass(frozen=True)
class Plates:
    """Each page has clips by their place in the project, row by row, with None for a blank."""

    pages: list[list[int | None]]
    seconds: float


def plan_plates(found: Clusters, clips: pd.DataFrame, lost: Container[int]) -> Plates:
    """A type gets a row, or half or a quarter of one where there are many.

    `clips` have songs, and those `lost` have no audio. One song is not shown twice for being on
    two microphones.
    """
    examples, song = [], clips["song"].tolist()
    for typical in found.typical:
        songs: dict[int, int] = {}
        for index in (index for index in typical if index not in lost):
            songs.setdefault(song[index], index)
        examples.append(list(songs.values()))
    largest = np.argsort(-np.bincount(found.clusters + 1)[1:], kind="stable").tolist()
    types = [type_ for type_ in largest if examples[type_]][:MOST_TYPES]
    types.sort(key=lambda type_: in_order(found.names[type_]))
    each = _COLUMNS if len(types) <= 48 else _COLUMNS // 2 if len(types) <= 96 else 1
    cells: list[int | None] = []
    for type_ in types:
        cells += [*examples[type_], *[None] * each][:each]
    lengths = [clips["audio"][cell].duration_s for cell in cells if cell is not None]
    # One overlong clip must not squeeze all the others.
    seconds = min(max(lengths), 2 * float(np.percentile(lengths, 90))) if lengths else 0
    size = _COLUMNS * _ROWS
    return Plates([cells[start : start + size] for start in range(0, len(cells), size)], seconds)


def plate_figure(
    page: Sequence[int | None], seconds: float, found: Clusters, clips: pd.DataFrame
) -> Figure:
    species, rows = Species(**found.about["species"]), math.ceil(len(page) / _COLUMNS)
    height = rows * _ROW_INCHES + _EDGE_INCHES
    figure = Figure(figsize=(PAGE_INCHES, height))
    # The grid is fixed, because finding a layout would take longer than the drawing.
    edges = {"left": 0.08, "right": 0.98, "bottom": _EDGE_INCHES / height, "top": 1 - 0.2 / height}
    grid = figure.add_gridspec(rows, _COLUMNS, wspace=0.16, hspace=0.3, **edges)
    filled = {place: clip for place, clip in enumerate(page) if clip is not None}
    for place, clip in filled.items():
        axes = figure.add_subplot(grid[place])
        draw_spectrogram(axes, clips["audio"][clip], species, seconds)
        name, singer = found.names[found.clusters[clip]], clips["individual"][clip]
        title = f"Type {name}" if name.isdecimal() else short_text(name, 18)
        if isinstance(singer, str) and len(found.repertoires) > 1:
            title += f"  ({short_text(singer, 12)})"
        axes.set_title(title, loc="left", size=7, y=1, pad=2, parse_math=False)
        axes.tick_params(length=2, pad=1.5)
        if any(below in filled for below in range(place + _COLUMNS, len(page), _COLUMNS)):
            axes.set_xlabel("")
            axes.tick_params(labelbottom=False)
        if place % _COLUMNS:
            axes.set_ylabel("")
            axes.tick_params(labelleft=False)
    return figure
