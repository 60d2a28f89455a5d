"""One individual's transitions, as a diagram and as a matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch

from bioembed._util.text import counted, short_text
from bioembed.repertoire.comparisons import Matrix
from bioembed.report.figures import PAGE_INCHES
from bioembed.report.measure_figures import heat_map
from bioembed.report.style import COLOURS

MOST_TYPES = 20
LEAST_PROBABILITY = 0.05
_MOST_ARROWS = 80
_NODE = 0.065


def transition_figure(individual: str | None, steps: pd.DataFrame) -> Figure:
    """`steps` are the individual's songs, each with its `type` and the `previous` one."""
    sung = steps["type"].astype(object).value_counts()
    counts = steps.groupby(["previous", "type"]).size().unstack(fill_value=0)
    counts = counts.set_axis([*counts.index]).set_axis([*counts.columns], axis=1)
    counts = counts.reindex(index=sung.index, columns=sung.index, fill_value=0)
    labels = _around_the_circle(counts)
    matrix = counts.div(counts.sum(axis=1), axis=0).loc[labels, labels].to_numpy()
    figure = Figure(figsize=(PAGE_INCHES, 3.7), layout="constrained")
    diagram, axes = figure.subplots(1, 2, width_ratios=(1.35, 1))
    _draw_diagram(diagram, matrix, labels)
    heat_map(axes, matrix, labels, "Probability", (0, 1))
    axes.set(xlabel="To", ylabel="From")
    title = f"{short_text(individual or 'Unnamed')}: "
    title += counted(int(steps["previous"].count()), "transition")
    if len(labels) < len(sung):
        title += f" (the {len(labels)} commonest of {len(sung):,} types are shown)"
    figure.suptitle(title, size="medium", parse_math=False)
    return figure


def _around_the_circle(counts: pd.DataFrame) -> list[str]:
    """Each type is followed by its likeliest successor, so that a fixed song makes a ring."""
    left = counts.index[:MOST_TYPES].tolist()
    order = [left.pop(0)]
    while left:
        order.append(max(left, key=counts.loc[order[-1]].to_dict().__getitem__))
        left.remove(order[-1])
    return order


def _width(probability: float) -> float:
    return 0.3 + 2.4 * probability


def _draw_diagram(axes: Axes, matrix: Matrix, labels: Sequence[str]) -> None:
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(labels)) / len(labels)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    known = np.nan_to_num(matrix)
    likeliest = np.sort(known, axis=None)[::-1][_MOST_ARROWS:]
    least = max(LEAST_PROBABILITY, float(likeliest.max(initial=0)))
    for first, second in np.argwhere(known >= least):
        look: dict[str, Any] = {"color": COLOURS[0], "linewidth": _width(known[first, second])}
        if first == second:
            axes.add_patch(Circle(points[first] * 1.11, 0.09, fill=False, **look))
            continue
        look |= {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.15", "mutation_scale": 8}
        axes.add_patch(FancyArrowPatch(points[first], points[second], shrinkA=6, shrinkB=6, **look))
    for (x, y), label in zip(points.tolist(), labels, strict=True):
        axes.add_patch(Circle((x, y), _NODE, facecolor=COLOURS[1], edgecolor="black", zorder=3))
        across = "center" if abs(x) < 0.2 else "left" if x > 0 else "right"
        reach = 1.32 if abs(y) > 0.9 else 1.26
        text = short_text(label, 12)
        axes.text(reach * x, reach * y, text, ha=across, va="center", size=7, parse_math=False)
    keys = [Line2D([], [], color=COLOURS[0], linewidth=_width(p)) for p in (0.1, 0.5, 1)]
    title = f"Probability (from {least:.2g}; a ring is a repeat)"
    place: dict[str, Any] = {
        "loc": "upper center",
        "bbox_to_anchor": (0.5, 0.02),
        "ncols": 3,
        "frameon": False,
    }
    axes.legend(keys, ["0.1", "0.5", "1"], title=title, title_fontsize=7, **place)
    axes.set(xlim=(-1.6, 1.6), ylim=(-1.45, 1.45), aspect="equal")
    axes.set_axis_off()
