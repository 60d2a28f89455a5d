"""A clip's spectrogram with axes, on a time scale that it shares with others."""

import textwrap
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, decode
from bioembed.audio.spectrogram import spectrogram_of, window_of
from bioembed.core.species import Species

MOST_RANGE_DB = 50
_LEAST_RANGE_DB = 20
_COLUMNS, _MOST_COLUMNS = 500, 4000
_LEAST_FOR_KILOHERTZ = 2000


def draw_spectrogram(axes: Axes, audio: Audio, species: Species, seconds: float) -> bool:
    """Dark on light, from 0 to `seconds` and across the species' band, with labelled axes.

    A shorter clip leaves the rest blank, and a longer one is cut and says so. If the audio cannot
    be read, the reason is shown in its place and the result is false.
    """
    unit, size = ("kHz", 1000) if species.fmax_hz >= _LEAST_FOR_KILOHERTZ else ("Hz", 1)
    axes.set(xlim=(0, seconds), ylim=(species.fmin_hz / size, species.fmax_hz / size))
    axes.set(xlabel="Time (s)", ylabel=f"Frequency ({unit})", autoscale_on=False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    rate = audio.sample_rate
    count = max(round(seconds * rate), 1)
    window = window_of(species, rate)
    hop = max(min(count // _COLUMNS, window), count // _MOST_COLUMNS, 1)
    try:
        waveform = decode(replace(audio, stop=min(audio.stop, audio.start + count)))
        padded = np.pad(waveform, window // 2)
        found = spectrogram_of(padded, rate, window, hop, (species.fmin_hz, species.fmax_hz))
    except UnusableAudio as problem:
        text = textwrap.fill(f"No picture: {problem}", 28, max_lines=3)
        look = {"ha": "center", "va": "center", "size": "x-small", "parse_math": False}
        axes.text(0.5, 0.5, text, look, transform=axes.transAxes)
        return False
    level = 10 * np.log10(found.power.T + 1e-30)
    top = float(level.max())
    # A noisy background is left white, or it would hide the song.
    bottom = float(np.clip(np.percentile(level, 40), top - MOST_RANGE_DB, top - _LEAST_RANGE_DB))
    half = rate / window / 2
    band = (found.hertz[0] - half) / size, (found.hertz[-1] + half) / size
    extent = 0, len(waveform) / rate, *band
    axes.imshow(
        level, "gray_r", vmin=bottom, vmax=top, origin="lower", aspect="auto", extent=extent
    )
    if audio.stop - audio.start > count:
        note = f"cut from {audio.duration_s:.3g} s"
        axes.text(0.98, 0.97, note, ha="right", va="top", size="x-small", transform=axes.transAxes)
    return True
