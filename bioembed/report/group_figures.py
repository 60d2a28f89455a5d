"""The figures of a comparison between groups, and the map of who sings what."""

import math

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Wedge
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D
from scipy.spatial import KDTree

from bioembed._util.text import short_text
from bioembed.inference.between import EMBEDDING, Between
from bioembed.repertoire.places import Points
from bioembed.report.figures import PAGE_INCHES, plain_legend
from bioembed.report.style import COLOURS, NO_CATEGORY, look_of

_MOST_IN_A_LEGEND = 21
_MOST_NAMED = 12
_COLUMNS = 3
# The others are in the tables.
_SHOWN = {
    "duration_s": "Duration (s)",
    "peak_freq_hz": "Peak frequency (Hz)",
    "bandwidth_90_hz": "Bandwidth (Hz)",
    "pitch_median_hz": "Median pitch (Hz)",
    "notes": "Notes",
    "tempo_hz": "Tempo (notes per second)",
    "npvi": "Unevenness of rhythm (nPVI)",
    "trill_rate_hz": "Trill rate (per second)",
    "stereotypy": "Stereotypy (cosine)",
}


def ordination_figure(between: Between) -> Figure:
    """A point for each unit in each group. Lines join one unit's, or lead to the centroids."""
    assert between.ordination
    (points, shares), grouping = between.ordination, between.grouping
    design, figure = grouping.design, Figure(figsize=(5, 3.6), layout="constrained")
    axes = figure.subplots()
    for group in range(design.group_count):
        axes.plot(*points[design.groups == group].T, markersize=4, **look_of(group))
    if grouping.permutes_within_units:
        lines = [points[design.units == unit] for unit in np.unique(design.units)]
    else:
        centres = pd.DataFrame(points).groupby(design.groups).transform("mean").to_numpy()
        lines = list(np.stack([points, centres], axis=1))
    axes.add_collection(LineCollection(lines, colors=NO_CATEGORY, linewidths=0.5, zorder=1))
    axes.set(xlabel=f"First axis ({shares[0]:.0%})", ylabel=f"Second axis ({shares[1]:.0%})")
    axes.set_aspect("equal", "datalim")
    test = between.tests.set_index("measure").loc[EMBEDDING]
    result = f"; F = {test['statistic']:.3g}, p = {test['p']:.2g}" if pd.notna(test["p"]) else ""
    axes.set_title(f"Means of {grouping.unit}s{result}", size="medium", parse_math=False)
    if design.group_count <= _MOST_IN_A_LEGEND:
        plain_legend(figure, axes.lines, grouping.names, loc="outside right center")
    return figure


def measures_figure(between: Between) -> Figure:
    """Each unit's mean as a point, and beside them the group's with its interval."""
    cells, means, names = between.cell_table, between.mean_table(), between.grouping.names
    shown = [name for name in _SHOWN if name in cells]
    rows, named = math.ceil(len(shown) / _COLUMNS), len(names) <= _MOST_NAMED
    labels = [short_text(name, 12) for name in names] if named else []
    upright = sum(map(len, labels)) <= 24
    below = 0.3 if upright else 0.8
    height = 1.75 * rows + below + 0.1
    figure = Figure(figsize=(PAGE_INCHES, height))
    edges = {"left": 0.07, "right": 0.99, "bottom": below / height, "top": 1 - 0.25 / height}
    grid = figure.add_gridspec(rows, _COLUMNS, wspace=0.27, hspace=0.25, **edges)
    groups, adjusted = (
        between.grouping.design.groups,
        between.tests.set_index("measure")["p_adjusted"],
    )
    for place, name in enumerate(shown):
        axes, own = figure.add_subplot(grid[place]), means[means["measure"] == name]
        axes.plot(
            groups - 0.12,
            cells[name],
            "o",
            color=COLOURS[0],
            markersize=2.5,
            alpha=0.6,
            markeredgewidth=0,
        )
        across = np.arange(len(own)) + 0.12
        limits = axes.get_ylim()  # the interval of two units would flatten the rest
        axes.vlines(across, own["low"], own["high"], COLOURS[5], linewidth=1)
        axes.plot(across, own["mean"], "_", color=COLOURS[5], markersize=6)
        p = f", p = {adjusted[name]:.2g}" if pd.notna(adjusted[name]) else ""
        axes.set_title(_SHOWN[name] + p, size=7, loc="left", y=1, pad=3)
        last = place + _COLUMNS >= len(shown)
        axes.set_xticks(
            range(len(labels) * last), labels * last, rotation=90 * (not upright), parse_math=False
        )
        axes.set(
            xlim=(-0.6, len(names) - 0.4), ylim=limits + 0.15 * np.ptp(limits) * np.array([-1, 1])
        )
        axes.yaxis.set_major_locator(MaxNLocator(4))
    return figure


def map_figure(songs: pd.DataFrame, names: tuple[str, ...], points: Points) -> Figure:
    """A pie of the commonest types for each individual, or else site. Those at one spot join."""
    places = pd.DataFrame(
        points.rows[:, ::-1] if points.degrees else points.rows, songs.index, ["x", "y"]
    )
    if points.degrees and np.ptp(places["x"].dropna()) > 180:  # across the date line
        places["x"] %= 360
    who = songs["individual"].fillna(songs["site"]).fillna("")
    places = places.groupby(who).transform("median").where(who != "", places)
    typed = places.assign(type=songs["cluster"]).dropna().query("type >= 0")
    figure = Figure(figsize=(5.2, 4), layout="constrained")
    axes = figure.subplots()
    if typed.empty:
        return figure
    commonest = typed["type"].value_counts().index[: len(COLOURS)].tolist()
    slices = pd.Index(commonest).get_indexer(typed["type"]) % (len(COLOURS) + 1)
    counts = pd.crosstab([typed["x"], typed["y"]], slices)
    spots = counts.index.to_frame().to_numpy(float)
    squeeze = math.cos(math.radians(np.median(spots[:, 1]))) if points.degrees else 1
    flat, colours = spots * (squeeze, 1), (*COLOURS, NO_CATEGORY)
    span = float(np.ptp(flat, axis=0).max()) or 1e-3
    apart = np.median(KDTree(flat).query(flat, 2)[0][:, 1])
    radius = float(np.clip(apart / 2, span / 80, span / 20))
    numbers: list[int] = counts.columns.to_numpy().tolist()
    angles = 360 * counts.cumsum(axis=1).div(counts.sum(axis=1), axis=0).to_numpy()
    wedges = [
        Wedge(spot, radius, start, stop, facecolor=colours[number])
        for spot, stops in zip(flat, angles, strict=True)
        for number, start, stop in zip(numbers, [0, *stops], stops, strict=False)
        if stop > start
    ]
    pies = PatchCollection(wedges, match_original=True)
    pies.set(linewidth=0, transform=Affine2D().scale(1 / squeeze, 1) + axes.transData)
    axes.add_collection(pies, autolim=False)
    low, high = spots.min(axis=0), spots.max(axis=0)
    margins = 2 * radius / np.array([squeeze, 1])
    axes.update_datalim([low - margins, high + margins])
    axes.autoscale()
    axes.set_aspect(1 / squeeze, "datalim")
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.set(
        **dict(
            zip(
                ("xlabel", "ylabel"),
                ("Longitude", "Latitude") if points.degrees else "xy",
                strict=True,
            )
        )
    )
    labels = [*(names[each] for each in commonest), "other types"]
    marks = [Patch(color=colours[number]) for number in numbers]
    plain_legend(
        figure,
        marks,
        [labels[min(n, len(commonest))] for n in numbers],
        loc="outside right center",
    )
    return figure
