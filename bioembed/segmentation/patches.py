"""Small spectrogram patches of candidates, so cheap that every candidate can have one."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from bioembed._util.arrays import Array
from bioembed.segmentation.boxes import Boxes
from bioembed.segmentation.spectra import Frames, Power, decibels

_ROWS = 32
# From half of a box's length before it to as much after it.
_COLUMNS = np.linspace(-0.5, 1.5, 17)
_NOISE_DB = 7
SIZE = _ROWS * (len(_COLUMNS) - 1)


def patches_of(ratios: Power, frames: Frames, boxes: Boxes) -> Array:
    """(boxes, 2, SIZE) decibels above the noise: of the whole band, and of each box's own."""
    levels = (decibels(uniform_filter1d(ratios, 3, axis=0)) - _NOISE_DB).clip(0)
    sums = np.vstack([np.zeros(levels.shape[1]), np.cumsum(levels, axis=0, dtype=np.float64)])
    start, stop = boxes["start"][:, None], boxes["stop"][:, None]
    edges = (start + (stop - start) * _COLUMNS - frames.sample_at(0)) / frames.hop
    first = np.floor(edges[:, :-1]).astype(int).clip(0, len(levels) - 1)
    last = np.maximum(np.ceil(edges[:, 1:]).astype(int).clip(0, len(levels)), first + 1)
    columns = ((sums[last] - sums[first]) / (last - first)[..., None]).astype(np.float32)

    hertz, low, high = frames.centres_hz, boxes["low_hz"][:, None], boxes["high_hz"][:, None]
    inside = (1 + 2 * np.minimum(hertz - low, high - hertz) / (high - low)).clip(0, 1)
    # The rows are fixed in hertz, so recordings at different rates give the same patch.
    bottom, top = np.log(frames.analysis.band_hz)
    rows = np.linspace(bottom, top, _ROWS + 2)
    blur = (1 - np.abs(np.log(hertz)[:, None] - rows[1:-1]) / (1.5 * (rows[1] - rows[0]))).clip(0)
    blur /= np.maximum(blur.sum(axis=0), 1e-9)
    both = np.stack([columns, columns * inside[:, None]], axis=1) @ blur
    patches: Array = both.reshape(len(boxes), 2, SIZE).astype(np.float32)
    return patches
