"""How far a recording stands above its own running noise floor, streamed in bounded memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import next_fast_len, rfft
from scipy.ndimage import convolve1d

from bioembed._util.arrays import Array
from bioembed.core.species import Species
from bioembed.data.audio import UnusableAudio, blocks
from bioembed.data.clips import Audio

_BANDS = 16
_FEWEST_BINS = 3
_SMOOTHING = np.full(3, 1 / 3)
# A stretch's floor comes from it and the stretches on either side.
_STRETCH_S = 10
_MOST_SAMPLES = 2_000_000
_FLOOR_PERCENTILE = 25
_FRAMES_FOR_A_FLOOR = 400
# A band that is this far below the loudest floor is empty, as above an MP3's cut-off.
_EMPTY_DB = 40
_SILENCE_DB = -200
# Wind, rain and a change of gain lift every band, while a whistle leaves most alone. So the lift
# of the median band is discounted, but only so far that a loud broadband call is still found.
_LIFT_DISCOUNTED = 0.8
_MOST_LIFT_DB = 15


@dataclass(frozen=True)
class Frames:
    """Frame `n` is centred `(n + 1) * hop` samples into the clip. `edges` are bins of its FFT."""

    hop: int
    edges: NDArray[np.intp]


def frames_for(audio: Audio, species: Species) -> Frames:
    """The species' window and band at the recording's own rate, so that nothing is resampled."""
    hop = next_fast_len(max(round(species.n_fft / species.sample_rate * audio.sample_rate / 2), 8))
    low, high = (
        round(hz * 2 * hop / audio.sample_rate) for hz in (species.fmin_hz, species.fmax_hz)
    )
    low, high = max(low, 1), min(high, hop)
    if high - low < _FEWEST_BINS:
        raise UnusableAudio(
            f"at {audio.sample_rate:,} Hz it holds too little of the band of species "
            f"'{species.name}'; choose another --species"
        )
    count = min(_BANDS, (high - low) // _FEWEST_BINS)
    return Frames(hop, np.linspace(low, high, count + 1).round().astype(np.intp))


def prominence(audio: Audio, frames: Frames) -> Iterator[Array]:
    """Decibels for each frame, a stretch at a time."""
    stretches = _band_levels(audio, frames)
    before, current = None, next(stretches, None)
    for after in chain(stretches, [None]):
        if current is not None:
            yield _above_floor(
                current, [each for each in (before, current, after) if each is not None]
            )
        before, current = current, after


def _above_floor(levels: Array, around: list[Array]) -> Array:
    sample = np.concatenate(around)
    sample = sample[:: max(len(sample) // _FRAMES_FOR_A_FLOOR, 1)]
    floor = np.percentile(sample, _FLOOR_PERCENTILE, axis=0).astype(np.float32)
    excess = levels - np.maximum(floor, floor.max() - _EMPTY_DB)
    ranked = np.sort(excess, axis=1)
    everywhere = (
        ranked[:, (ranked.shape[1] - 1) // 2].clip(0, _MOST_LIFT_DB) if ranked.shape[1] > 2 else 0
    )
    above: Array = ranked[:, -1] - _LIFT_DISCOUNTED * everywhere
    return above


def _band_levels(audio: Audio, frames: Frames) -> Iterator[Array]:
    """(frames, bands) in decibels."""
    hop, edges = frames.hop, frames.edges
    window = np.hanning(2 * hop + 1)[:-1].astype(np.float32)
    rest = np.empty(0, dtype=np.float32)
    size = max(min(_STRETCH_S * audio.sample_rate, _MOST_SAMPLES), 4 * hop)
    for mono in blocks(audio, size):
        samples = np.concatenate([rest, mono])
        if len(samples) < 2 * hop:
            return
        windows = sliding_window_view(samples, 2 * hop)[::hop]
        rest = samples[len(windows) * hop :]
        spectrum = rfft(windows * window)[:, edges[0] : edges[-1]]
        power = np.square(spectrum.real, dtype=np.float64) + np.square(spectrum.imag)
        bands = np.add.reduceat(power, edges[:-1] - edges[0], axis=1)
        # Not a running sum, whose rounding would leave a trace in digital silence.
        smooth = convolve1d(bands, _SMOOTHING, axis=0, mode="nearest")
        yield (10 * np.log10(smooth.clip(10 ** (_SILENCE_DB / 10)))).astype(np.float32)
