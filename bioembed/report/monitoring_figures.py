"""The figures of a detector's errors, and of the daily pattern of what it found."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator

from bioembed.monitoring.effort import Effort
from bioembed.report.figures import PAGE_INCHES, plain_legend
from bioembed.report.style import COLOURS, NO_CATEGORY


def error_figure(curve: pd.DataFrame, min_score: float | None = None) -> Figure:
    figure = Figure(figsize=(5, 3.4), layout="constrained")
    axes, scores = figure.subplots(), curve["min_score"]
    for name, colour, marker in (("precision", COLOURS[0], "o"), ("recall", COLOURS[5], "s")):
        if name in curve:
            axes.plot(
                scores, curve[name], marker=marker, markersize=3, color=colour, label=name.title()
            )
            axes.fill_between(
                scores,
                curve[f"{name}_low"],
                curve[f"{name}_high"],
                color=colour,
                alpha=0.15,
                linewidth=0,
            )
    if min_score is not None:
        axes.axvline(min_score, color="black", linestyle=":", linewidth=1, label="This search")
    axes.set(xlabel="Least score (--min-score)", ylabel="Share, with 95% interval", ylim=(0, 1.02))
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def activity_figure(effort: Effort) -> Figure:
    panels = {"Hour of the day, as the clock read": (effort.hourly, (0, 24))}
    if len(effort.from_sunrise):
        panels["Hours since sunrise"] = effort.from_sunrise, (-6, 18)
    figure = Figure(figsize=(PAGE_INCHES, 3.8), layout="constrained")
    grid = figure.subplots(
        2, len(panels), sharex="col", sharey="row", squeeze=False, height_ratios=(3, 1)
    )
    labels = effort.hourly.groupby("label")["found"].sum().nlargest(len(COLOURS)).index.tolist()
    for (above, below), (title, (table, limits)) in zip(grid.T, panels.items(), strict=True):
        _rates(above, below, table, labels)
        below.set(xlabel=title, xlim=limits)
        below.xaxis.set_major_locator(MultipleLocator(3))
    grid[0, 0].set(ylabel="Found per hour recorded", ylim=0)
    grid[1, 0].set_ylabel("Hours")
    if len(labels) > 1:
        plain_legend(figure, grid[0, 0].lines, labels, loc="outside upper center", ncols=4)
    return figure


def _rates(above: Axes, below: Axes, table: pd.DataFrame, labels: list[str]) -> None:
    """An hour in which nothing was recorded is a gap, and no zero."""
    for label, colour in zip(labels, COLOURS, strict=False):
        sums = table[table["label"] == label].groupby("hour")[["found", "hours"]].sum()
        sums = sums.reindex(range(-6, 24))
        rates = sums["found"] / sums["hours"]
        above.plot(sums.index + 0.5, rates, "o-", color=colour, markersize=4, clip_on=False)
    below.bar(sums.index + 0.5, sums["hours"], 0.9, color=NO_CATEGORY)
