"""The figures of repertoires, sharing and similarity. Names go where there is room for them."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bioembed._util.text import short_text
from bioembed.repertoire.accumulation import Repertoire
from bioembed.repertoire.comparisons import Matrix
from bioembed.repertoire.geography import DistanceTest
from bioembed.repertoire.similarity import Similarity
from bioembed.report.figures import PAGE_INCHES
from bioembed.report.style import COLOURS, NO_CATEGORY

MOST_NAMED = 50
MEASURES = {"sharing": "Sharing (Dice index)", "similarity": "Similarity (cosine)"}
_MOST_POINTS_AS_SHAPES = 2000
_BINS = 10


def repertoire_figure(repertoires: Sequence[Repertoire]) -> Figure:
    ranked = sorted(repertoires, key=lambda each: -each.types)
    named, places = len(ranked) <= MOST_NAMED, np.arange(1, len(ranked) + 1)
    figure = Figure(figsize=(min(2.8 + 0.14 * len(ranked), PAGE_INCHES), 3.2), layout="constrained")
    axes = figure.subplots()
    heard, estimate, low, high = np.array(
        [(r.types, r.estimated_types, r.estimated_low, r.estimated_high) for r in ranked]
    ).T
    size = 4 if named else 1.5
    axes.plot(places, heard, "o", color=COLOURS[0], markersize=size, label="Heard", zorder=3)
    if np.isfinite(estimate).any():
        axes.vlines(places, low, high, COLOURS[1], linewidth=1 if named else 0.3)
        label = "Estimated (Chao1, 95% interval)"
        axes.plot(places, estimate, "_", color=COLOURS[5], markersize=2 * size, label=label)
    # A wide interval runs off the top, and does not flatten the rest.
    top = min(float(np.nanmax([*heard, *high])), 3 * heard.max() + 2)
    axes.set(ylabel="Types", ylim=(0, 1.05 * max(top, 1)), xlim=(0.3, len(ranked) + 0.7))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    if named:
        labels = [short_text(each.individual or "unnamed", 20) for each in ranked]
        axes.set_xticks(places, labels, rotation=90, parse_math=False)
    axes.set_xlabel("Individual" if named else "Individuals, by rank")
    figure.legend(loc="outside upper center", ncols=2, frameon=False, columnspacing=1)
    return figure


def matrix_figure(matrix: Matrix, names: Sequence[str], order: Sequence[int], level: str) -> Figure:
    side = _side(len(names))
    figure = Figure(figsize=(side + 0.7, side), layout="compressed")
    axes = figure.subplots()
    ordered = [names[index] for index in order]
    heat_map(axes, _pairs(matrix, order), ordered, MEASURES["sharing"], (0, 1))
    if len(names) > MOST_NAMED:
        axes.set(xlabel=f"{level.capitalize()}s", ylabel=f"{level.capitalize()}s")
    return figure


def similarity_figure(similarity: Similarity) -> Figure:
    """The dendrogram, beside the matrix in the order of its leaves."""
    order, groups = similarity.order, similarity.groups
    side = _side(len(order))
    figure = Figure(figsize=(min(side + 1.6, PAGE_INCHES), side), layout="constrained")
    tree, axes = figure.subplots(1, 2, width_ratios=(1, 3))
    names = [groups.names[index] for index in order]
    heat_map(axes, _pairs(similarity.cosine, order), names, MEASURES["similarity"], (None, None))
    axes.set_aspect("auto")
    if len(names) > MOST_NAMED:
        axes.set_xlabel(f"{groups.level.capitalize()}s, by position in dendrogram.csv")
    # SciPy's own drawing recurses, and fails on a deep tree.
    nodes = [(0.0, place + 1.0) for place in np.argsort(order).tolist()]
    forks = []
    for left, right, height, _ in similarity.tree.tolist():
        first, second = nodes[int(left)], nodes[int(right)]
        forks.append([first, (height, first[1]), (height, second[1]), second])
        nodes.append((height, (first[1] + second[1]) / 2))
    width = 0.8 if len(names) <= MOST_NAMED else 0.3
    tree.add_collection(LineCollection(forks, colors="black", linewidths=width))
    tree.set(xlim=(1.05 * max(nodes[-1][0], 1e-3), 0), ylim=axes.get_ylim(), yticks=[])
    tree.set_xlabel("1 \N{MINUS SIGN} similarity")
    tree.xaxis.set_major_locator(MaxNLocator(2, steps=[1, 2, 5, 10]))
    tree.spines[["left", "top", "right"]].set_visible(False)
    return figure


def heat_map(
    axes: Axes,
    matrix: Matrix,
    names: Sequence[str],
    label: str,
    limits: tuple[float | None, float | None],
) -> None:
    """Rows and columns count from 1. What is unknown is grey."""
    shades = colormaps["YlGnBu"].with_extremes(bad=NO_CATEGORY)
    end = len(names) + 0.5
    image = axes.imshow(matrix, shades, interpolation="none", extent=(0.5, end, end, 0.5))
    image.set_clim(*limits)
    if len(names) <= MOST_NAMED:
        labels, places = [short_text(name, 20) for name in names], range(1, len(names) + 1)
        size = 7 if len(names) <= 30 else 6
        upright = max(map(len, labels)) <= 2 and len(names) <= 20
        axes.set_xticks(places, labels, rotation=0 if upright else 90, size=size, parse_math=False)
        axes.set_yticks(places, labels, size=size, parse_math=False)
        axes.tick_params(length=0)
    axes.figure.colorbar(image, ax=axes, label=label, shrink=0.7, aspect=25)


def distance_figure(tested: DistanceTest, unit: str) -> Figure:
    alike, distance, measure, test = tested.alike, tested.distance, tested.measure, tested.result
    upper = np.triu_indices(len(distance), 1)
    known = np.isfinite(distance[upper] + alike[upper])
    x, y = distance[upper][known], alike[upper][known]
    if unit == "m" and x.max() > 5000:
        x, unit = x / 1000, "km"
    figure = Figure(figsize=(3.6, 3.1), layout="constrained")
    axes = figure.subplots()
    many = len(x) > _MOST_POINTS_AS_SHAPES
    look = {"markersize": 1.5 if many else 4, "alpha": 0.1 if many else 0.5, "rasterized": many}
    axes.plot(x, y, "o", color=COLOURS[0], markeredgewidth=0, **look)  # type: ignore[arg-type]
    if len(x) >= 5 * _BINS:
        bins = np.searchsorted(np.quantile(x, np.arange(1, _BINS) / _BINS), x)
        means = [(x[bins == each].mean(), y[bins == each].mean()) for each in np.unique(bins)]
        label = "Mean of each tenth of the pairs"
        axes.plot(*np.array(means).T, "s-", color=COLOURS[5], markersize=3, label=label)
        figure.legend(loc="outside lower center", frameon=False)
    axes.set(
        xlabel=f"Distance between {tested.members}s ({unit})", ylabel=MEASURES[measure], xlim=0
    )
    result = f"r = {test.r:.2f}, p = {test.p:.2g}, n = {test.places}"
    axes.set_title(f"Mantel test of 1 \N{MINUS SIGN} {measure}\n{result}", size="medium")
    return figure


def _side(count: int) -> float:
    return min(2.2 + 0.1 * count, 6.2)


def _pairs(matrix: Matrix, order: Sequence[int]) -> Matrix:
    """Without the diagonal, which would take up the scale."""
    return np.where(np.eye(len(order), dtype=bool), np.nan, matrix[np.ix_(order, order)])
