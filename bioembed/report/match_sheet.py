"""A sheet of spectrograms: a query and the clips that are nearest to it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.signal import spectrogram

from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, decode, resample
from bioembed.core.species import Species
from bioembed.report.figures import save_figure

MOST_PANELS = 60
_COLUMNS = 5
_LONGEST_S = 30
_RANGE_DB = 45


def write_sheet(panels: Sequence[tuple[str, Audio]], species: Species, path: Path) -> None:
    """Each panel is a title and a sound. All share one time scale."""
    panels = panels[:MOST_PANELS]
    columns = min(_COLUMNS, len(panels))
    rows = math.ceil(len(panels) / columns)
    seconds = min(max(audio.duration_s for _, audio in panels), _LONGEST_S)
    figure = Figure(figsize=(2.6 * columns + 0.4, 2 * rows + 0.4), layout="constrained")
    for index, (title, audio) in enumerate(panels):
        axes = figure.add_subplot(rows, columns, index + 1)
        axes.set(xlim=(0, seconds), ylim=(species.fmin_hz / 1000, species.fmax_hz / 1000))
        axes.set_title(title, size="small", parse_math=False)
        axes.tick_params(labelsize="x-small", labelleft=index % columns == 0)
        stop = min(audio.stop, audio.start + round(seconds * audio.sample_rate))
        _draw(axes, replace(audio, stop=stop), species)
    figure.supxlabel("time (s)", size="small")
    figure.supylabel("frequency (kHz)", size="small")
    save_figure(figure, path)


def _draw(axes: Axes, audio: Audio, species: Species) -> None:
    try:
        waveform = resample(decode(audio), audio.sample_rate, species.sample_rate)
    except UnusableAudio:
        axes.text(0.5, 0.5, "audio not found", ha="center", transform=axes.transAxes)
        return
    size, rate = species.n_fft, species.sample_rate
    hertz, _, power = spectrogram(
        np.pad(waveform, size // 2 + 1), rate, "hann", size, size - species.hop
    )
    decibels = 10 * np.log10(power + 1e-20)
    in_band = decibels[(species.fmin_hz <= hertz) & (hertz <= species.fmax_hz)]
    top = float(in_band.max())
    floor = min(max(top - _RANGE_DB, float(np.median(in_band))), top - 10)
    extent = 0, audio.duration_s, 0, rate / 2000
    look = {"cmap": "Greys", "origin": "lower", "aspect": "auto", "vmin": floor, "vmax": top}
    axes.imshow(decibels, extent=extent, **look)  # type: ignore[arg-type]
