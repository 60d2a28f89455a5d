"""Spectrograms for a screen. The review page and the static report show the same ones."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.fft import next_fast_len

from bioembed._util.arrays import Array
from bioembed.audio.spectrogram import spectrogram_of
from bioembed.core.species import Species

ROWS = 96
_USUAL_COLUMNS = 180
_MOST_RANGE_DB = 55
_LEAST_RANGE_DB = 18
_MOST_FRAMES = 16_000


def pixels_per_second(durations_s: Sequence[float]) -> float:
    """One time scale for a set of clips, on which nine in ten are at most 180 pixels wide."""
    usual = float(np.percentile(durations_s, 90)) if len(durations_s) else 1.0
    return float(f"{_USUAL_COLUMNS / max(usual, 1e-4):.2g}")


def picture_of(
    waveform: Array, rate: int, species: Species, size: tuple[int, int], faint: float = 0.0
) -> Image.Image:
    """Dark on light, with frequency rising evenly over the species' band.

    size: the columns and the rows. faint: the share of the greys that goes to sound below the
    background, which a page's contrast setting can then reveal.
    """
    columns, rows = size
    low, high = species.fmin_hz, species.fmax_hz
    # A window of this length blurs time and frequency by about as many pixels, for any animal.
    window_s = math.sqrt(2.5 * rows / (high - low) * len(waveform) / rate / columns)
    window = next_fast_len(max(round(window_s * rate), 16), real=True)
    hop = max(min(len(waveform) // columns, window // 2), len(waveform) // _MOST_FRAMES, 1)
    step = rate / window
    padded = np.pad(waveform, window // 2, mode="reflect")
    found = spectrogram_of(padded, rate, window, hop, (low - step, high + step))
    power = found.power
    if len(power) > columns:  # the loudest frame stands for a column, so no short note is lost
        power = np.maximum.reduceat(power, np.arange(columns) * len(power) // columns)
    level = 10 * np.log10(power + 1e-30)
    # A recording at a low rate ends below the top of the band, and the rest stays white.
    hertz = high - (np.arange(rows) + 0.5) * (high - low) / rows
    places = np.interp(hertz, found.hertz, np.arange(len(found.hertz)))
    below = places.astype(np.intp)
    above, share = np.minimum(below + 1, len(found.hertz) - 1), places - below
    level = (level[:, below] * (1 - share) + level[:, above] * share).T
    shade = _shades(level, hertz <= rate / 2, faint)
    return Image.fromarray(shade).resize(size, Image.Resampling.BICUBIC)


def _shades(level: Array, recorded: NDArray[np.bool_], faint: float) -> NDArray[np.uint8]:
    """Steady noise is left white, or it would hide a distant singer."""
    if not recorded.any():
        return np.full(level.shape, 255, dtype=np.uint8)
    # A clip of one note has no background, so the whole picture's level caps each row's.
    background = np.minimum(
        np.median(level, axis=1, keepdims=True), np.percentile(level[recorded], 60)
    )
    top = float(level[recorded].max())
    bottom = np.clip(background + 4, top - _MOST_RANGE_DB, top - _LEAST_RANGE_DB)
    darkness = faint + (1 - faint) * (level - bottom) / (top - bottom)
    shades: NDArray[np.uint8] = (255 - 255 * np.clip(darkness * recorded[:, None], 0, 1)).astype(
        np.uint8
    )
    return shades
