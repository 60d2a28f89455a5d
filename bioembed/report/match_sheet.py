"""A sheet of spectrograms: a query and the clips that are nearest to it."""

import math
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from bioembed.audio.excerpt import Audio
from bioembed.core.species import Species
from bioembed.report.figures import save_figure
from bioembed.report.spectrograms import draw_spectrogram

MOST_PANELS = 60
_COLUMNS = 5
_LONGEST_S = 30


def write_sheet(panels: Sequence[tuple[str, Audio]], species: Species, path: Path) -> None:
    """Each panel is a title and a sound. All share one time scale."""
    panels = panels[:MOST_PANELS]
    columns = min(_COLUMNS, len(panels))
    rows = math.ceil(len(panels) / columns)
    seconds = min(max(audio.duration_s for _, audio in panels), _LONGEST_S)
    figure = Figure(figsize=(2.6 * columns + 0.4, 2 * rows + 0.4), layout="constrained")
    for index, (title, audio) in enumerate(panels):
        axes = figure.add_subplot(rows, columns, index + 1)
        draw_spectrogram(axes, audio, species, seconds)
        axes.set_title(title, size="small", parse_math=False)
        axes.tick_params(labelsize="x-small")
        axes.label_outer()
    save_figure(figure, path)
