"""The figures of trills, of stereotypy, and of two songs aligned."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from bioembed._util.text import short_text
from bioembed.audio.excerpt import Audio
from bioembed.core.species import Species
from bioembed.report.figures import PAGE_INCHES, plain_legend
from bioembed.report.measure_figures import MOST_NAMED
from bioembed.report.spectrograms import draw_spectrogram, frequency_unit
from bioembed.report.style import COLOURS, look_of
from bioembed.structure.alignment import Warping

_MOST_IN_A_LEGEND = 14
_MOST_POINTS_AS_SHAPES = 2000
_TIES = 40


def trill_figure(trills: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(4.8, 3.3), layout="constrained")
    axes, who = figure.subplots(), trills["individual"].fillna("unnamed")
    named = 1 < who.nunique() <= _MOST_IN_A_LEGEND
    unit, size = ("kHz", 1000) if trills["trill_bandwidth_hz"].max() > 2000 else ("Hz", 1)
    singers = list(trills.groupby(who)) if named else [("", trills)]
    for number, (_, own) in enumerate(singers):
        look: dict[str, Any] = {
            "markersize": 3,
            "alpha": 0.6,
            "rasterized": len(trills) > _MOST_POINTS_AS_SHAPES,
        }
        axes.plot(own["trill_rate_hz"], own["trill_bandwidth_hz"] / size, **look_of(number), **look)
    axes.set(
        xlabel="Trill rate (phrases per second)",
        ylabel=f"Bandwidth of the pitch ({unit})",
        xlim=0,
        ylim=0,
    )
    if named:
        plain_legend(
            figure, axes.lines, [str(name) for name, _ in singers], loc="outside right center"
        )
    return figure


def stereotypy_figure(table: pd.DataFrame) -> Figure:
    """Each type is a point, above its individual."""
    places, names = table["individual"].astype(object).fillna("unnamed").factorize()
    named = len(names) <= MOST_NAMED
    figure = Figure(figsize=(min(2.6 + 0.07 * len(table), PAGE_INCHES), 3.2), layout="constrained")
    axes, by_singer = figure.subplots(), pd.Series(places).groupby(places)
    across = places + 0.7 * ((by_singer.cumcount() + 0.5) / by_singer.transform("size") - 0.5)
    axes.vlines(
        across,
        table["stereotypy_low"],
        table["stereotypy_high"],
        COLOURS[4],
        linewidth=0.8 if named else 0.2,
    )
    axes.plot(across, table["stereotypy"], "o", color=COLOURS[0], markersize=3 if named else 1)
    axes.set(
        xlabel="Individual",
        ylabel="Stereotypy of each type (cosine, 95% interval)",
        xlim=(-0.6, len(names) - 0.4),
    )
    labels = [short_text(name, 20) for name in names] if named else []
    axes.set_xticks(range(len(labels)), labels, rotation=90 * (len(labels) > 3), parse_math=False)
    return figure


def alignment_figure(audios: Sequence[Audio], species: Species, warping: Warping) -> Figure:
    """Lines join the moments that dynamic time warping matched."""
    figure = Figure(figsize=(5, 3.8))
    edges = {"left": 0.11, "right": 0.98, "bottom": 0.11, "top": 0.93, "hspace": 0}
    above, between, below = figure.subplots(3, height_ratios=(3, 1, 3), gridspec_kw=edges)
    seconds = max(audio.duration_s for audio in audios)
    for axes, audio, times, hertz in zip(
        (above, below), audios, warping.seconds, warping.hertz, strict=True
    ):
        draw_spectrogram(axes, audio, species, seconds)
        axes.plot(times, hertz / frequency_unit(species)[1], ".", color=COLOURS[5], markersize=1.5)
    some = warping.seconds[:, :: warping.seconds.shape[1] // _TIES + 1]
    ties = np.stack([some.T, np.tile([1, 0], (some.shape[1], 1))], axis=2)
    between.add_collection(LineCollection(list(ties), colors=COLOURS[0], linewidths=0.5))
    between.set(xlim=(0, seconds), ylim=(0, 1))
    between.set_axis_off()
    above.set(xlabel="", xticks=[])
    above.set_title(
        f"Once aligned, the contours are {warping.cents:.0f} cents apart", size="medium"
    )
    return figure
