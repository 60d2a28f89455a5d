"""A recording's power in each band over that band's running noise floor, in bounded memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import next_fast_len
from scipy.ndimage import convolve1d, maximum_filter1d

from bioembed._util.arrays import Array
from bioembed.audio.band import Band
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, blocks
from bioembed.audio.stft import hann, stft

T = TypeVar("T")
Power = NDArray[np.float64]

MOST_SAMPLES = 2_000_000
_FEWEST_BINS = 3
_FRAMES_FOR_A_FLOOR = 400
_NO_POWER = 1e-20
# A band that is 40 dB below the loudest floor is empty, as above an MP3's cut-off.
_EMPTY = 1e-4
# Amid digital silence, a band that is 30 dB above the others holds a tone and not a background.
_TONE = 1e3


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """How to look at recordings of any sample rate.

    Power is averaged over `smoothing` frames. The floor of each stretch is the `floor_percentile`
    of it and the stretches on either side.
    """

    band_hz: Band
    window_s: float
    hops_in_a_window: int = 2
    most_bands: int = 16
    bins_in_a_band: int = _FEWEST_BINS
    smoothing: int = 3
    stretch_s: float = 10
    floor_percentile: float = 25


@dataclass(frozen=True)
class Frames:
    """An analysis at one recording's own rate, so that nothing is resampled. Sizes are in samples,
    and `edges` are the bins at which the bands begin and end."""

    analysis: Analysis
    rate: int
    hop: int
    window: int
    stretch: int
    edges: NDArray[np.intp]

    @property
    def hop_s(self) -> float:
        return self.hop / self.rate

    @property
    def edges_hz(self) -> Power:
        return (self.edges - 0.5) * self.rate / self.window

    @property
    def centres_hz(self) -> Power:
        return (self.edges_hz[1:] + self.edges_hz[:-1]) / 2

    def sample_at(self, frame: int) -> int:
        """Where the share of the clip begins that this frame stands for."""
        return frame * self.hop + (self.window - self.hop) // 2


def frames_for(rate: int, analysis: Analysis) -> Frames:
    hops = analysis.hops_in_a_window
    hop = next_fast_len(max(round(analysis.window_s * rate / hops), 16 // hops))
    window = hops * hop
    low, high = (round(hz * window / rate) for hz in analysis.band_hz)
    low, high = max(low, 1), min(high, window // 2)
    if high - low < _FEWEST_BINS:
        raise UnusableAudio(
            "at {:,} Hz it holds too little of the band from {:,.0f} to {:,.0f} Hz; choose another "
            "--species, or search it apart from the others".format(rate, *analysis.band_hz)
        )
    count = min(analysis.most_bands, (high - low) // analysis.bins_in_a_band)
    edges = np.linspace(low, high, count + 1).round().astype(np.intp)
    stretch = max(min(round(analysis.stretch_s * rate), MOST_SAMPLES), 2 * window)
    return Frames(analysis, rate, hop, window, stretch, edges)


def over_floor(audio: Audio, frames: Frames) -> Iterator[Power]:
    """(frames, bands) ratios of power, a stretch at a time. Digital silence is about 0."""
    return ratios_of(blocks(audio, frames.stretch), frames)


def ratios_of(pieces: Iterable[Array], frames: Frames) -> Iterator[Power]:
    """As `over_floor`, for consecutive pieces of a waveform."""
    for current, around in with_neighbours(_powers(pieces, frames)):
        yield current[0] / _floor(around, frames.analysis.floor_percentile)


def band_power(samples: Array, frames: Frames) -> Power:
    """(frames, bands)"""
    edges = frames.edges
    spectra = stft(samples, hann(frames.window), frames.hop)
    sizes = np.vstack([np.abs(block[:, edges[0] : edges[-1]]) for block in spectra])
    power: Power = np.square(sizes, dtype=np.float64)
    if len(edges) <= power.shape[1]:
        return np.add.reduceat(power, edges[:-1] - edges[0], axis=1)
    return power


def with_neighbours(items: Iterable[T]) -> Iterator[tuple[T, list[T]]]:
    """Each item, and a list of it with those on either side."""
    waiting = iter(items)
    before, current = None, next(waiting, None)
    for after in chain(waiting, [None]):
        if current is not None:
            yield current, [each for each in (before, current, after) if each is not None]
        before, current = current, after


def decibels(ratios: Power) -> Array:
    levels: Array = (10 * np.log10(np.maximum(ratios, _NO_POWER))).astype(np.float32)
    return levels


def _floor(around: list[tuple[Power, NDArray[np.bool_]]], percentile: float) -> Power:
    """Digital silence says nothing of the background, and would make all noise look like song."""
    power, silent = (np.concatenate(each) for each in zip(*around, strict=True))
    heard = np.flatnonzero(~silent)
    if not len(heard):
        return np.full(power.shape[1], _NO_POWER)
    sample = power[heard[:: max(len(heard) // _FRAMES_FOR_A_FLOOR, 1)]]
    floor: Power = np.percentile(sample, percentile, axis=0)
    if silent.mean() > percentile / 100:
        floor = np.minimum(floor, _TONE * np.median(floor))
    return np.maximum(floor, max(_EMPTY * floor.max(), _NO_POWER))


def _powers(pieces: Iterable[Array], frames: Frames) -> Iterator[tuple[Power, NDArray[np.bool_]]]:
    """(frames, bands), and which frames touch digital silence. Reading makes NaN such silence."""
    hop, smoothing = frames.hop, frames.analysis.smoothing
    rest = np.empty(0, dtype=np.float32)
    for piece in pieces:
        samples = np.concatenate([rest, piece])
        if len(samples) < frames.window:
            return
        windows = sliding_window_view(samples, frames.window)[::hop]
        rest = samples[len(windows) * hop :]
        power = band_power(samples, frames)
        flat = (windows[:, :hop] == windows[:, :1]).all(axis=1)
        still = np.flatnonzero(flat)
        power[still[np.ptp(windows[still], axis=1) == 0]] = 0  # a constant leaves rounding errors
        if smoothing > 1:
            # Not a running sum, whose rounding would leave a trace in digital silence.
            power = convolve1d(power, np.full(smoothing, 1 / smoothing), axis=0, mode="nearest")
        yield power, maximum_filter1d(flat, 2 * frames.window // hop + smoothing)
