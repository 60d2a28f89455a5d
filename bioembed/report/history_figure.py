"""A score over commits."""

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bioembed._util.files import require_writable
from bioembed._util.output import output_files
from bioembed._util.text import short_text
from bioembed.errors import InputError, unknown_name
from bioembed.regression.baseline import metric_named
from bioembed.regression.history import Entry, read_history, scores_in
from bioembed.report.figures import is_figure, plain_legend, save_figure
from bioembed.report.style import COLOURS, SHAPES

_SUFFIXES = (".png", ".svg", ".pdf")
_MOST_TICKS = 25
_MOST_PANELS = 18


def plot_history(
    history: str | os.PathLike[str], out: str | os.PathLike[str], *, metric: str | None = None
) -> None:
    """Draw a watched score over commits, by default the latest run's main one.

    Runs that cannot be compared get separate panels, as does each set of a suite.
    """
    target = Path(out)
    if target.suffix.lower() not in _SUFFIXES:
        raise unknown_name(f"suffix for {target}", target.suffix, _SUFFIXES)
    entries = read_history(Path(history))
    if not entries:
        raise InputError(f"{history} holds no run. Add one with `bioembed history add`.")
    main, labels = scores_in(entries)
    name = metric_named(metric or main, labels)
    having = [entry for entry in entries if any(name in each for each in entry["scores"].values())]
    latest = (entry["setting"] for entry in reversed(having or entries))
    settings = list(dict.fromkeys(latest))[:_MOST_PANELS]
    embedders = list(dict.fromkeys(embedder for entry in entries for embedder in entry["scores"]))
    columns = 1 if len(settings) <= 3 else 2
    rows = math.ceil(len(settings) / columns)
    figure = Figure(figsize=(3 + 5.5 * columns, 3.4 * rows), layout="constrained")
    for number, setting in enumerate(reversed(settings), 1):
        runs = [entry for entry in entries if entry["setting"] == setting]
        axes = figure.add_subplot(rows, columns, number)
        axes.set_ylabel(labels[name], parse_math=False)
        _draw(axes, runs, embedders, name)
    require_writable(target.parent)
    output = output_files("history", target.parent, target.name, looks_ours=is_figure)
    with output.writing() as scratch:
        save_figure(figure, scratch / target.name)


def _draw(axes: Axes, runs: Sequence[Entry], embedders: Sequence[str], metric: str) -> None:
    """An embedder that failed or was not run leaves a gap in its line."""
    lines = {}
    for style, embedder in enumerate(embedders):
        if any(embedder in run["scores"] for run in runs):
            values = [run["scores"].get(embedder, {}).get(metric, math.nan) for run in runs]
            colour, shape = COLOURS[style % len(COLOURS)], SHAPES[style % len(SHAPES)]
            [lines[embedder]] = axes.plot(values, color=colour, marker=shape, markersize=5)
    ticks = range(len(runs) - 1, -1, -math.ceil(len(runs) / _MOST_TICKS))
    commits = [re.sub(r"^([0-9a-f]{7})[0-9a-f]{33}", r"\1", runs[tick]["commit"]) for tick in ticks]
    labels = [short_text(commit, 16) for commit in commits]
    axes.set_xticks(ticks, labels, rotation=45, ha="right", size="small", parse_math=False)
    axes.set(xlabel="commit")
    title = f"{short_text(runs[-1]['data'], 60)}{' (SIMULATED)' * runs[-1]['simulated']}"
    axes.set_title(title, parse_math=False)
    axes.grid(axis="y", alpha=0.3)
    plain_legend(axes, lines.values(), lines, loc="center left", bbox_to_anchor=(1, 0.5))
