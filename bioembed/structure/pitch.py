"""The fundamental frequency through time, by a harmonic sieve on each frame's peaks.

Everything is counted in samples and bins, so it serves infrasound and ultrasound alike.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from bioembed._util.arrays import Array
from bioembed.audio.stft import hann
from bioembed.clustering.labels import Labels

_WINDOWS = (32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024)
_FRAMES_TRIED = 4
_FOR_LONGER = 0.25  # this power of its size favours a window, or pulses would beat harmonics
_PEAKS = 10
_HARMONICS = np.arange(1, 21, dtype=np.float32)  # which of them the strongest peak may be
# A peak counts from this multiple of the noise's mean power, which noise passes once in 3,000
# bins, and down to this share of the strongest, which a Hann window's side lobes stay under.
_ABOVE_NOISE = 8
_LEAST_SHARE = 10**-2.9
_LEAST_SPACING = 2.6  # bins between harmonics that a Hann window still parts
# A fit runs from -1 to 1. These are taken from it for each octave below the strongest peak, for
# leaving the neighbouring frames' pitch, and for a fundamental that is not itself heard.
_COST_OF_AN_OCTAVE, _COST_OF_A_JUMP, _COST_IF_UNHEARD = 0.07, 0.3, 0.2
_VOICED = 0.62
_LEAST_TONAL = 0.3
_DOMINANT = 0.7  # a peak with this share of all peaks' power is the pitch, whatever else sounds
_MOST_STEP = 0.25  # octaves from one frame to the next
_SMOOTHING = 7


class Limits(NamedTuple):
    """In cycles a sample. A fundamental may lie below `sounding`, but a frame's top peak not."""

    low: float
    sounding: float
    high: float


class Peaks(NamedTuple):
    """(frames, peaks), the strongest first. A weight of 0 is no peak."""

    cycles: Array
    weights: Array
    tonal: Array  # for each frame, the share of its power that lies in them
    dominance: Array  # and the share of theirs that lies in the strongest


def pitch_track(
    waveform: Array, centres: Labels, notes: Labels, band: Limits, noise: Array
) -> Array:
    """Cycles a sample at each of the `centres`, which lie in the `notes` of those numbers.

    It is NaN where there is no pitch. `noise` is the background's power at evenly spaced
    frequencies from 0 to half the rate, for a window whose squares sum to 1.
    """
    padded = np.pad(waveform, _WINDOWS[-1] // 2)
    windows = _windows(padded, centres, notes)[notes]
    pitch = np.full(len(centres), np.nan, np.float32)
    for window in np.unique(windows).tolist():
        own = np.flatnonzero(windows == window)
        peaks = _peaks(_power(padded, centres[own], window), band, noise)
        pitch[own] = _fundamentals(peaks, notes[own], window)
    return pitch


def _power(padded: Array, centres: Labels, window: int) -> Array:
    frames = sliding_window_view(padded, window)[centres + (_WINDOWS[-1] - window) // 2]
    power: Array = np.square(
        np.abs(rfft(frames * (hann(window) * np.float32((8 / 3 / window) ** 0.5))))
    )
    return power


def _windows(padded: Array, centres: Labels, notes: Labels) -> Labels:
    """For each note, the window in which its power is most concentrated.

    A long one parts harmonics and lifts a tone out of noise, and a short one follows a sweep.
    """
    counts = np.bincount(notes)
    shares = (np.arange(_FRAMES_TRIED) + 0.5) / _FRAMES_TRIED
    tried = centres[(np.cumsum(counts) - counts)[:, None] + (counts[:, None] * shares).astype(int)]
    lengths = (tried[:, -1] - tried[:, 0]) / (1 - 1 / _FRAMES_TRIED)
    sizes = np.array([size for size in _WINDOWS if size <= max(lengths.max() / 2, _WINDOWS[0])])
    sharpness = np.zeros((len(counts), len(sizes)))
    for place, window in enumerate(sizes.tolist()):
        fits = (lengths >= 2 * window) | (place == 0)
        power = _power(padded, tried[fits].ravel(), window)
        shares = power / (power.sum(axis=1, keepdims=True) + np.float32(1e-30))
        sharpness[fits, place] = (
            np.sqrt(np.square(shares).sum(axis=1)).reshape(-1, _FRAMES_TRIED).mean(axis=1)
        )
    return np.asarray(sizes[(sharpness * sizes**_FOR_LONGER).argmax(axis=1)])


def _peaks(power: Array, band: Limits, noise: Array) -> Peaks:
    cycles = np.linspace(0, 0.5, power.shape[1])
    floor = np.interp(cycles, np.linspace(0, 0.5, len(noise)), noise).astype(np.float32)
    inside = (band.low <= cycles) & (cycles <= band.high)
    rows, (bins, heights) = np.arange(len(power))[:, None], _strongest(power, floor, inside)
    around = [power[rows, bins + step] for step in range(3)]
    below, top, above = np.log(np.array(around) + np.float32(1e-30))
    shift = ((above - below) / np.maximum(4 * top - 2 * (above + below), 1e-6)).clip(-0.5, 0.5)
    heights[cycles[bins[:, 0] + 1] < band.sounding] = 0  # wind or rumble
    least = np.maximum(_LEAST_SHARE * heights[:, :1], _ABOVE_NOISE / 2 * floor[bins + 1])
    weights = (heights**0.25 - least**0.25).clip(0)
    total = power @ inside.astype(np.float32) - floor[inside].sum()
    tonal = (sum(around) * (weights > 0)).sum(axis=1) / np.maximum(total, 1e-30)
    dominance = heights[:, 0] / (heights.sum(axis=1) + np.float32(1e-30))
    return Peaks(((bins + 1 + shift) * cycles[1]).astype(np.float32), weights, tonal, dominance)


def _strongest(power: Array, floor: Array, inside: np.ndarray) -> tuple[Labels, Array]:
    """For each frame's peaks, the bin before each and its power, which is 0 where there is none."""
    inner, least = power[:, 1:-1], np.where(inside, _ABOVE_NOISE * floor, np.inf)[1:-1]
    loud = inner > np.maximum(
        least, _LEAST_SHARE * (inner * inside[1:-1]).max(axis=1, keepdims=True)
    )
    frames, places = np.nonzero(loud & (inner > power[:, :-2]) & (inner >= power[:, 2:]))
    order = np.lexsort((-inner[frames, places], frames))
    ranks, places = np.arange(len(frames)) - np.searchsorted(frames, frames), places[order]
    frames, places, ranks = (each[ranks < _PEAKS] for each in (frames, places, ranks))
    bins = np.zeros((len(power), ranks.max(initial=0) + 1), np.intp)
    heights = np.zeros(bins.shape, np.float32)
    bins[frames, ranks], heights[frames, ranks] = places, inner[frames, places]
    return bins, heights


def _fundamentals(peaks: Peaks, notes: Labels, window: int) -> Array:
    """The strongest peak is some harmonic. The right one puts the others on whole numbers too."""
    weights = peaks.weights / (peaks.weights.sum(axis=1, keepdims=True) + np.float32(1e-30))
    candidates = peaks.cycles[:, :1] / _HARMONICS
    numbers = peaks.cycles[:, None, :] / candidates[..., None]
    fits = (np.cos(np.float32(2 * np.pi) * numbers) * weights[:, None]).sum(axis=2)
    scores = fits - _COST_OF_AN_OCTAVE * np.log2(_HARMONICS)
    scores[:, 1:][candidates[:, 1:] * window < _LEAST_SPACING] = -1
    # The echo of an earlier note fits some low fundamental too, but only for a part of this one.
    unheard = ~((np.abs(numbers - 1) < 0.1) & (weights[:, None] > 0)).any(axis=2)
    unheard[:, 0] = False
    needed = scores.argmax(axis=1) > 0
    seldom = (np.bincount(notes, needed) / np.bincount(notes).clip(1) < 0.6)[notes]
    scores -= unheard * np.where(seldom, 2, _COST_IF_UNHEARD)[:, None]
    rows, octaves = np.arange(len(scores)), np.log2(candidates)
    # A frame that is in doubt goes with its neighbours.
    usual = _within_notes(octaves[rows, scores.argmax(axis=1)], notes)
    best = (scores - _COST_OF_A_JUMP * np.abs(octaves - usual[:, None]).clip(max=1)).argmax(axis=1)
    own, whole = numbers[rows, best], numbers[rows, best].round()
    trust = np.square(weights) * (np.abs(own - whole) < 0.15) * whole
    pitch = (trust * peaks.cycles).sum(axis=1) / ((trust * whole).sum(axis=1) + np.float32(1e-30))
    whistled = (best == 0) & (peaks.dominance >= _DOMINANT)
    clear = (
        ((fits[rows, best] >= _VOICED) | whistled)
        & (peaks.tonal >= _LEAST_TONAL)
        & (weights[:, 0] > 0)
    )
    # Noise has peaks too, but they do not go on from one frame to the next.
    steps = np.abs(np.diff(np.log2(np.where(clear, pitch, np.nan)))) < _MOST_STEP
    steps &= np.diff(notes) == 0
    smooth = np.r_[False, steps] | np.r_[steps, False]
    mostly = _within_notes(smooth.astype(np.float32), notes) > 0.5
    return np.where(
        clear & mostly & (smooth | (np.bincount(notes)[notes] < 3)), pitch, np.float32(np.nan)
    )


def _within_notes(values: Array, notes: Labels) -> Array:
    """A running median that stops at each note's ends."""
    reach = np.arange(_SMOOTHING) - _SMOOTHING // 2
    first, last = (
        np.searchsorted(notes, notes)[:, None],
        np.searchsorted(notes, notes, "right")[:, None] - 1,
    )
    places = np.arange(len(values))[:, None] + reach
    places = np.where(
        places < first, places + _SMOOTHING, np.where(places > last, places - _SMOOTHING, places)
    )
    return np.asarray(np.sort(values[places.clip(first, last)], axis=1)[:, _SMOOTHING // 2])
