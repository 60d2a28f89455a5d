"""The spectrogram that the note network sees: decibels over the noise floor, in 64 rows."""

from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

import numpy as np

from bioembed._util.arrays import Array
from bioembed.audio.band import Band
from bioembed.segmentation.spectra import Analysis, Power, decibels

ROWS = 64
RANGE_DB = (-10, 80)
_FRAMES_IN_A_STRETCH = 4096


@cache
def shipped_weights() -> bytes:
    return (files("bioembed.segmentation") / "note-network.safetensors").read_bytes()


@dataclass(frozen=True)
class Listener:
    """A network's weights as safetensors, and how the sound is shown to it."""

    analysis: Analysis
    weights: bytes = field(default_factory=shipped_weights, repr=False)


def note_analysis(band_hz: Band, window_s: float) -> Analysis:
    """The network counts time in frames, so the window decides which lengths it hears best."""
    return Analysis(
        band_hz=band_hz,
        window_s=window_s,
        hops_in_a_window=4,
        most_bands=ROWS,
        bins_in_a_band=1,
        smoothing=1,
        stretch_s=_FRAMES_IN_A_STRETCH * window_s / 4,
        floor_percentile=10,  # notes may fill most of a recording that song has triggered
    )


def picture_of(ratios: Power) -> Array:
    """(frames, ROWS) in decibels."""
    return as_rows(decibels(ratios).clip(*RANGE_DB))


def as_rows(bands: Array) -> Array:
    """Where a window gives fewer bands than there are rows, each band fills several."""
    count = bands.shape[1]
    return bands if count == ROWS else bands[:, (2 * np.arange(ROWS) + 1) * count // (2 * ROWS)]
