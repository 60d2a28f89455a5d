"""Plates of each type's most typical clips, all on one time scale."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox, BboxTransform, Transform, TransformedBbox
from PIL import Image

from bioembed._util.text import short_text
from bioembed.core.species import Species
from bioembed.repertoire.subject import Subject
from bioembed.report.figures import PAGE_INCHES
from bioembed.report.spectrograms import Shaded, few_ticks, frequency_unit, shaded
from bioembed.report.style import COLOURS
from bioembed.structure.inside import Inside
from bioembed.tables.groups import in_order

_COLUMNS, _ROWS = 4, 8
_MOST_PLATES = 16
MOST_TYPES = _COLUMNS * _ROWS * _MOST_PLATES
_ROW_INCHES, _EDGE_INCHES = 1.08, 0.42
_COLUMN_INCHES, _LEFT_INCHES = 1.65, 0.55
_PANEL_INCHES = 1.43, 0.85
_TICK_INCHES = 0.03
_DPI = 300
_JUMP_OCTAVES = 0.3


@dataclass(frozen=True)
class Plates:
    """Each page has clips by their place in the project, row by row, with None for a blank."""

    pages: list[list[int | None]]
    seconds: float


def plan_plates(subject: Subject, lost: Container[int]) -> Plates:
    """A type gets a row, or half or a quarter of one where there are many.

    Clips that are `lost` have no audio. One song is not shown twice for being on two microphones.
    Clips with no types get one plate, of clips from all over the data.
    """
    found, clips = subject.found, subject.clips
    if found is None:
        heard = [index for index in clips.index if index not in lost]
        return _in_pages(heard[:: len(heard) // (_COLUMNS * _ROWS // 2) + 1], clips)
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
    return _in_pages(cells, clips)


def _in_pages(cells: list[int | None], clips: pd.DataFrame) -> Plates:
    lengths = [clips["audio"][cell].duration_s for cell in cells if cell is not None]
    # One overlong clip must not squeeze all the others.
    seconds = min(max(lengths), 2 * float(np.percentile(lengths, 90))) if lengths else 0
    size = _COLUMNS * _ROWS
    return Plates([cells[start : start + size] for start in range(0, len(cells), size)], seconds)


def plate_figure(
    page: Sequence[int | None], seconds: float, subject: Subject, insides: Mapping[int, Inside]
) -> Figure:
    """The notes and contours of `insides` are drawn over their clips.

    Panels are drawn straight on the figure, since Matplotlib's axes take four times as long.
    """
    clips, several = subject.clips, subject.clips["individual"].nunique(dropna=False) > 1
    species, rows = Species(**subject.species), math.ceil(len(page) / _COLUMNS)
    figure = Figure(figsize=(PAGE_INCHES, rows * _ROW_INCHES + _EDGE_INCHES))
    limits = Bbox([[0, species.fmin_hz], [seconds, species.fmax_hz]])
    filled = {place: clip for place, clip in enumerate(page) if clip is not None}
    for place, clip in filled.items():
        row, column = divmod(place, _COLUMNS)
        corner = (
            _LEFT_INCHES + column * _COLUMN_INCHES,
            _EDGE_INCHES + (rows - 1 - row) * _ROW_INCHES,
        )
        panel = _Panel(figure, Bbox.from_bounds(*corner, *_PANEL_INCHES), limits)
        panel.draw(shaded(clips["audio"][clip], species, seconds))
        if clip in insides:
            panel.trace(insides[clip])
        is_lowest = not any(
            below in filled for below in range(place + _COLUMNS, len(page), _COLUMNS)
        )
        panel.frame(frequency_unit(species), times=is_lowest, frequencies=not column)
        name, singer = subject.names[clips["cluster"][clip]], clips["individual"][clip]
        title = (
            f"Type {name}" if name.isdecimal() else short_text(name or clips["clip_id"][clip], 18)
        )
        if isinstance(singer, str) and several:
            title += f"  ({short_text(singer, 12)})"
        panel.write(panel.inches.x0, panel.inches.y1 + 0.035, title)
    return figure


@dataclass(frozen=True)
class _Panel:
    """`limits` are the seconds and the hertz at the corners of `inches`."""

    figure: Figure
    inches: Bbox
    limits: Bbox

    @property
    def to_inches(self) -> Transform:
        return BboxTransform(self.limits, self.inches)

    def draw(self, picture: Shaded) -> None:
        if picture.greys is not None:
            start, stop, low, high = picture.extent
            place = TransformedBbox(Bbox([[start, low], [stop, high]]), self._to_page())
            image = BboxImage(place, origin="lower", interpolation="nearest")
            # Pillow scales it several times as fast as Matplotlib would.
            pixels = np.array(place.size) / self.figure.dpi * _DPI
            greys = Image.fromarray(picture.greys).resize(
                pixels.clip(1).astype(int).tolist(), Image.Resampling.BILINEAR
            )
            image.set_data(np.asarray(greys.convert("RGBA")))
            self._add_inside(image)
        self.write(
            self.inches.x1 - 0.03,
            self.inches.y1 - 0.08,
            picture.remark,
            ha="right",
            va="top",
            size=6,
        )

    def trace(self, inside: Inside) -> None:
        """The pitch as a line, and a bar for each note. An SVG names them, for removing."""
        # A jump is not a sweep, so no line joins it.
        jumps = np.flatnonzero(np.abs(np.diff(np.log2(inside.pitch_hz))) > _JUMP_OCTAVES) + 1
        track = np.insert(np.array([inside.seconds, inside.pitch_hz]), jumps, np.nan, axis=1)
        look: dict[str, Any] = {"transform": self._to_page(), "solid_capstyle": "butt"}
        name = f"{self.inches.x0:.0f}-{self.inches.y0:.0f}"
        self._add_inside(
            Line2D(*track, color=COLOURS[5], linewidth=0.6, gid=f"contour-{name}", **look)
        )
        notes = inside.notes
        spans = np.c_[notes["onset_s"], notes["offset_s"], np.full(len(notes), np.nan)].ravel()
        heights = self.limits.y1 - self.limits.height * (0.025 + 0.03 * (np.arange(len(notes)) % 2))
        self._add_inside(
            Line2D(
                spans,
                heights.repeat(3),
                color=COLOURS[0],
                linewidth=1.2,
                gid=f"notes-{name}",
                **look,
            )
        )

    def frame(self, unit: tuple[str, int], *, times: bool, frequencies: bool) -> None:
        box, lines = self.inches, [self.inches.corners()[[0, 1, 3, 2, 0]]]
        for axis, (low, high) in enumerate((self.limits.intervalx, self.limits.intervaly)):
            for value in (v for v in few_ticks().tick_values(low, high) if low <= v <= high):
                x, y = self.to_inches.transform((value, value))
                if axis == 0:
                    lines.append(np.array([[x, box.y0], [x, box.y0 - _TICK_INCHES]]))
                    self.write(x, box.y0 - 0.05, f"{value:g}" * times, ha="center", va="top")
                else:
                    lines.append(np.array([[box.x0, y], [box.x0 - _TICK_INCHES, y]]))
                    text = f"{value / unit[1]:g}" * frequencies
                    self.write(box.x0 - 0.05, y, text, ha="right", va="center")
        inches = self.figure.dpi_scale_trans
        self.figure.add_artist(
            LineCollection(lines, colors="black", linewidths=0.6, transform=inches)
        )
        middle = box.get_points().mean(axis=0)
        self.write(middle[0], box.y0 - 0.2, "Time (s)" * times, ha="center", va="top")
        self.write(
            0.12, middle[1], f"Frequency ({unit[0]})" * frequencies, rotation=90, va="center"
        )

    def write(self, x: float, y: float, text: str, size: float = 7, **look: Any) -> None:
        if text:
            inches = self.figure.dpi_scale_trans
            self.figure.text(x, y, text, size=size, transform=inches, parse_math=False, **look)

    def _to_page(self) -> Transform:
        return self.to_inches + self.figure.dpi_scale_trans

    def _add_inside(self, artist: Artist) -> None:
        artist.set_clip_box(TransformedBbox(self.inches, self.figure.dpi_scale_trans))
        self.figure.add_artist(artist)
