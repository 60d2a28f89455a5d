"""A clip's spectrogram with axes, on a time scale that it shares with others."""

import textwrap
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, decode
from bioembed.audio.spectrogram import spectrogram_of, window_of
from bioembed.core.species import Species

MOST_RANGE_DB = 50
_LEAST_RANGE_DB = 20
_COLUMNS, _MOST_COLUMNS = 500, 4000
_LEAST_FOR_KILOHERTZ = 2000


@dataclass(frozen=True, eq=False)
class Shaded:
    """`greys` are (frequencies, frames), dark on light, over `extent`: seconds, then hertz.

    remark: that the clip is cut, or why there are no `greys`.
    """

    greys: NDArray[np.uint8] | None
    extent: tuple[float, float, float, float]
    remark: str


def frequency_unit(species: Species) -> tuple[str, int]:
    return ("kHz", 1000) if species.fmax_hz >= _LEAST_FOR_KILOHERTZ else ("Hz", 1)


def few_ticks() -> MaxNLocator:
    return MaxNLocator(4, steps=[1, 2, 5, 10])


def shaded(audio: Audio, species: Species, seconds: float) -> Shaded:
    """Across the species' band, for at most `seconds`."""
    rate = audio.sample_rate
    count = max(round(seconds * rate), 1)
    window = window_of(species, rate)
    hop = max(min(count // _COLUMNS, window), count // _MOST_COLUMNS, 1)
    try:
        waveform = decode(replace(audio, stop=min(audio.stop, audio.start + count)))
        padded = np.pad(waveform, window // 2)
        found = spectrogram_of(padded, rate, window, hop, (species.fmin_hz, species.fmax_hz))
    except UnusableAudio as problem:
        return Shaded(None, (0, 0, 0, 0), textwrap.fill(f"No picture: {problem}", 28, max_lines=3))
    level = 10 * np.log10(found.power.T + 1e-30)
    top = float(level.max())
    # A noisy background is left white, or it would hide the song.
    bottom = float(np.clip(np.percentile(level, 40), top - MOST_RANGE_DB, top - _LEAST_RANGE_DB))
    half = rate / window / 2
    return Shaded(
        (255 * ((top - level) / (top - bottom)).clip(0, 1)).astype(np.uint8),
        (0, len(waveform) / rate, found.hertz[0] - half, found.hertz[-1] + half),
        f"cut from {audio.duration_s:.3g} s" * (audio.stop - audio.start > count),
    )


def draw_spectrogram(axes: Axes, audio: Audio, species: Species, seconds: float) -> None:
    """From 0 to `seconds`, with labelled axes. A shorter clip leaves the rest blank."""
    (unit, size), picture = frequency_unit(species), shaded(audio, species, seconds)
    axes.set(xlim=(0, seconds), ylim=(species.fmin_hz / size, species.fmax_hz / size))
    axes.set(xlabel="Time (s)", ylabel=f"Frequency ({unit})", autoscale_on=False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(few_ticks())
    if picture.greys is not None:
        start, stop, low, high = picture.extent
        extent = start, stop, low / size, high / size
        axes.imshow(
            picture.greys, "gray", vmin=0, vmax=255, origin="lower", aspect="auto", extent=extent
        )
    look = {"ha": "right", "va": "top", "size": "x-small", "parse_math": False}
    axes.text(0.98, 0.97, picture.remark, look, transform=axes.transAxes)
