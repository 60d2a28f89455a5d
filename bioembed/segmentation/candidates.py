"""The shapes of some examples, and the rises in level that have about those shapes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import grey_closing, uniform_filter1d
from scipy.signal import find_peaks

from bioembed._util.arrays import Array
from bioembed.audio.band import Band
from bioembed.segmentation.boxes import Boxes, boxes_of
from bioembed.segmentation.examples import Example
from bioembed.segmentation.spectra import Analysis, Frames, Power, decibels

_MOST_SHAPES = 8
# Examples share a shape if their bands overlap by this share, and their lengths by this share.
_SAME_BAND = 0.5
_SAME_LENGTH = 0.4
_SMOOTHING = 1 / 6
_LEAST_RISE_DB = 4
_EDGE_DB = 12
# What lies 35 dB below another sound of the same moment is the spill of that one.
_SKIRT = 10**3.5
# How much shorter or longer than the examples of its shape a box may be.
_SHORTER, _LONGER = 0.7, 1.6


@dataclass(frozen=True)
class BoxShape:
    """A band, the lengths of the examples in it, and their usual longest pause."""

    band_hz: Band
    least_s: float
    usual_s: float
    most_s: float
    pause_s: float


def shapes_of(examples: Sequence[Example]) -> list[BoxShape]:
    """A few shapes that stand for all examples."""
    edges = np.array([example.band_hz for example in examples])
    lengths, pauses = np.array([(example.seconds, example.pause_s) for example in examples]).T
    fit = np.minimum(
        overlaps(edges, edges) / _SAME_BAND,
        np.minimum.outer(lengths, lengths) / np.maximum.outer(lengths, lengths) / _SAME_LENGTH,
    )
    chosen: list[int] = []
    left = np.ones(len(edges), dtype=bool)
    while left.any() and len(chosen) < _MOST_SHAPES:
        chosen.append(int(np.argmax(np.where(fit >= 1, fit, 0)[:, left].sum(axis=1) * left)))
        left &= fit[chosen[-1]] < 1
    _, nearest = np.unique(fit[:, chosen].argmax(axis=1), return_inverse=True)
    shapes = []
    for own in (nearest == number for number in range(nearest.max() + 1)):
        low, high = np.median(edges[own], axis=0).tolist()
        least_s, usual_s, most_s = np.quantile(lengths[own], [0.05, 0.5, 0.95]).tolist()
        shapes.append(
            BoxShape((low, high), least_s, usual_s, most_s, float(np.median(pauses[own])))
        )
    return shapes


def band_of(shapes: Sequence[BoxShape]) -> Band:
    return min(shape.band_hz[0] for shape in shapes), max(shape.band_hz[1] for shape in shapes)


def analysis_for(shapes: Sequence[BoxShape], ceiling_hz: float) -> Analysis:
    """A window that resolves the narrowest band, and the shortest sound where it can."""
    narrowest = min(shape.band_hz[1] - shape.band_hz[0] for shape in shapes)
    low, high = band_of(shapes)
    window_s = max(6 / narrowest, min(min(s.usual_s for s in shapes) / 10, 64 / narrowest))
    return Analysis(
        band_hz=(low / 1.5, max(min(3 * high, ceiling_hz), high)),  # overtones tell sounds apart
        window_s=window_s,
        most_bands=128,
        bins_in_a_band=1,
        smoothing=1,
        stretch_s=max(10 * max(shape.most_s for shape in shapes), 120_000 / (low + high)),
    )


def rises_in(ratios: Power, frames: Frames, shapes: Sequence[BoxShape]) -> Boxes:
    """Each rise of the level in each shape's band."""
    centres = frames.centres_hz
    rows = []
    for shape in shapes:
        inside = (shape.band_hz[0] <= centres) & (centres <= shape.band_hz[1])
        if not inside.any():  # this recording's rate is too low
            continue
        width = max(round(_SMOOTHING * shape.usual_s / frames.hop_s), 1) | 1
        levels = decibels(uniform_filter1d(ratios[:, inside].mean(axis=1), width)).clip(0)
        levels = grey_closing(levels, round(_LONGER * shape.pause_s / frames.hop_s) | 1)
        for start, stop, peak_db in _rises(levels, shape, frames.hop_s):
            own = ratios[start:stop, inside].max(initial=0)
            if ratios[max(start - 2, 0) : stop + 2].max() > _SKIRT * own:
                continue
            span = frames.sample_at(start), frames.sample_at(stop)
            rows.append((*span, peak_db, *shape.band_hz))
    return boxes_of(rows)


def _rises(levels: Array, shape: BoxShape, hop_s: float) -> Iterator[tuple[int, int, float]]:
    least = max(round(_SHORTER * shape.least_s / hop_s), 1)
    most = max(round(_LONGER * shape.most_s / hop_s), 1)
    noise = float(np.percentile(levels[levels > 0], 25)) if levels.any() else 0.0
    padded = np.pad(levels, 1, constant_values=noise)  # a sound may touch the recording's end
    peaks, about = find_peaks(
        padded, noise + _LEAST_RISE_DB, distance=least, prominence=_LEAST_RISE_DB, wlen=4 * most + 1
    )
    for peak, rise in zip((peaks - 1).tolist(), about["prominences"].tolist(), strict=True):
        top = float(levels[peak])
        edge = top - min(_EDGE_DB, (top - noise) / 2, 0.9 * rise)
        first = max(peak - most, 0)
        near = levels[first : peak + most]
        lows = np.flatnonzero(np.pad(near, 1, constant_values=-1) < edge) - 1 + first
        start, stop = lows[lows < peak][-1] + 1, lows[lows > peak][0]
        if stop - start > most:
            sums = np.convolve(levels[start:stop], np.ones(most), "valid")
            start += int(sums.argmax())
            stop = start + most
        lacking = max(least - (stop - start), 0)
        yield max(start - lacking // 2, 0), min(stop + lacking - lacking // 2, len(levels)), top


def overlaps(some: Power, others: Power, *, of_smaller: bool = False) -> Power:
    """For rows of (from, to), what each pair shares: of their joint span, or of the smaller one."""
    shared = np.minimum.outer(some[:, 1], others[:, 1]) - np.maximum.outer(some[:, 0], others[:, 0])
    sizes = some[:, 1] - some[:, 0], others[:, 1] - others[:, 0]
    whole = np.minimum.outer(*sizes) if of_smaller else np.add.outer(*sizes) - shared
    share: Power = shared.clip(0) / np.maximum(whole, 1e-12)
    return share
