"""A few stretches of the recordings with their boxes, so that a bad setting is seen at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from bioembed._util.arrays import Array
from bioembed._util.text import short_text
from bioembed.report.style import COLOURS

_FOUND: dict[str, Any] = {"edgecolor": COLOURS[5], "linestyle": "-"}
_TRUE: dict[str, Any] = {"edgecolor": COLOURS[0], "linestyle": "--"}
_CARD = {"facecolor": "white", "edgecolor": "none", "pad": 0.6}
_NOISE_DB = 7
_LEAST_RANGE_DB = 18


@dataclass(frozen=True)
class Mark:
    onset_s: float
    offset_s: float
    band_hz: tuple[float, float] | None
    score: str


@dataclass(frozen=True, kw_only=True)
class Panel:
    """`levels_db` are (frames, bands) above the noise floor."""

    title: str
    levels_db: Array
    edges_s: NDArray[np.float64]
    edges_hz: NDArray[np.float64]
    found: Sequence[Mark]
    true: Sequence[Mark]


def segment_figure(panels: Sequence[Panel], caption: str) -> Figure:
    """The margins are set by hand, since a layout engine would take longer than a short search."""
    height = 1.75 * len(panels) + 0.7
    figure = Figure(figsize=(11, height))
    margins = {"left": 0.06, "right": 0.99, "top": 1 - 0.65 / height, "bottom": 0.45 / height}
    grid = figure.subplots(len(panels), squeeze=False, gridspec_kw={**margins, "hspace": 0.45})
    for axes, panel in zip(grid[:, 0], panels, strict=True):
        _draw(axes, panel)
    grid[-1, 0].set_xlabel("Seconds into the recording", fontsize="small")
    figure.text(0.06, 1 - 0.1 / height, caption, va="top", fontsize="small", parse_math=False)
    if any(panel.true for panel in panels):
        marks = [Rectangle((0, 0), 1, 1, fill=False, **style) for style in (_FOUND, _TRUE)]
        figure.legend(marks, ["found", "yours"], fontsize="small", frameon=False, borderpad=0)
    return figure


def _draw(axes: Axes, panel: Panel) -> None:
    unit, hertz = ("kHz", 1000) if panel.edges_hz[-1] >= 2000 else ("Hz", 1)
    bottom, top = panel.edges_hz[0], panel.edges_hz[-1]
    darkest = max(float(np.percentile(panel.levels_db, 99.8)), _NOISE_DB + _LEAST_RANGE_DB)
    shades: dict[str, Any] = {"cmap": "gray_r", "vmin": _NOISE_DB, "vmax": darkest}
    axes.pcolorfast(panel.edges_s, panel.edges_hz / hertz, panel.levels_db.T, **shades)
    for marks, style, inset in ((panel.true, _TRUE, 0.1), (panel.found, _FOUND, 0.03)):
        for mark in marks:
            spare = inset * (top - bottom)
            low, high = mark.band_hz or (bottom + spare, top - spare)
            size = mark.offset_s - mark.onset_s, (high - low) / hertz
            box = Rectangle((mark.onset_s, low / hertz), *size, fill=False, linewidth=1, **style)
            axes.add_artist(box)
            if mark.score and style is _FOUND:
                place = mark.onset_s, min(high, top - 0.12 * (top - bottom)) / hertz
                axes.text(*place, mark.score, size=7, va="bottom", clip_on=True, bbox=_CARD)
    axes.set_title(short_text(panel.title, 90), loc="left", size="small", pad=3, parse_math=False)
    axes.set_ylabel(unit, fontsize="small")
    axes.ticklabel_format(useOffset=False)
    axes.tick_params(labelsize="small")
