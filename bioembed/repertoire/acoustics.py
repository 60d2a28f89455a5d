"""A clip's duration, frequencies and entropy, as Raven Pro's manual defines them.

They depend on the clip's sound alone: not on its file's sample rate, nor on the other clips.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import Array
from bioembed.audio.band import band_and_centre, quantile_places
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, decode, resample
from bioembed.audio.spectrogram import spectrogram_of
from bioembed.core.species import AUTO, GENERIC, Species

_CHOICES = ("fmin_hz", "fmax_hz", "n_fft")
_RATE = 48_000
# Windows in samples at that rate, for sounds centred below these frequencies. There are so few
# because entropy and resolution can be compared only between clips that have one window.
_WINDOWS = ((200, 8192), (24_000, 512), (math.inf, 64))
_LEEWAY = 50  # a Hann window gives its last fiftieth next to no weight


class Acoustics(NamedTuple):
    """The selection is the whole clip, from `band_low_hz` to `band_high_hz`."""

    duration_90_s: float
    peak_freq_hz: float
    freq_5_hz: float
    center_freq_hz: float
    freq_95_hz: float
    bandwidth_90_hz: float
    agg_entropy_bits: float
    avg_entropy_bits: float
    band_low_hz: float
    band_high_hz: float
    window_s: float


MEASURES = Acoustics._fields[: Acoustics._fields.index("band_low_hz")]


def chosen_species(stored: Mapping[str, Any]) -> Species | None:
    """A project's species, unless its band and window follow the clips or their sample rate."""
    species = Species(**stored)
    adapted = GENERIC.adapted_to(species.sample_rate)
    follows_rate = all(getattr(species, name) == getattr(adapted, name) for name in _CHOICES)
    # A measured one that was saved and given back as a file keeps its name, but has no summary.
    return None if follows_rate or (species.name == AUTO.name and species.summary) else species


def measure_clip(audio: Audio, species: Species | None) -> Acoustics:
    """Raises `UnusableAudio`. Frames overlap by half, which is Raven's default.

    audio: its `band_hz` is the box that was drawn around the sound, if there is one.
    species: one that the user chose, whose window is used, and whose band if there is no box.
    """
    # At these rates a window has one length and its bins the same frequencies, for any file.
    base = species.sample_rate if species else _RATE
    factor = 1 << max(math.ceil(math.log2(audio.sample_rate / base)), 0)
    rate, box = base * factor, audio.band_hz
    waveform = resample(decode(replace(audio, band_hz=None)), audio.sample_rate, rate)
    if species:
        band, window = box or (species.fmin_hz, species.fmax_hz), factor * max(species.n_fft, 4)
    else:
        band, centre_hz = band_and_centre(waveform, rate, box)
        window = factor * next(size for below, size in _WINDOWS if centre_hz < below)
    low, high = band[0], min(band[1], audio.sample_rate / 2)
    if low >= high:
        raise UnusableAudio(f"its spectrum has nothing from {low:g} to {band[1]:g} Hz")
    while (high - low) * window < rate and window < 4 * len(waveform):  # a box between two bins
        window *= 2
    found = spectrogram_of(_whole_frames(waveform, window), rate, window, window // 2, (low, high))
    spectrum = found.power.sum(axis=0, dtype=np.float64)
    envelope = found.power.sum(axis=1, dtype=np.float64)
    if not 0 < spectrum.sum() < math.inf:
        raise UnusableAudio("silent in its band")
    start, end = found.seconds[quantile_places(envelope, 0.05, 0.95)].tolist()
    lowest, middle, highest = found.hertz[quantile_places(spectrum, 0.05, 0.5, 0.95)].tolist()
    return Acoustics(
        duration_90_s=end - start,
        peak_freq_hz=float(found.hertz[found.power.max(axis=0).argmax()]),
        freq_5_hz=lowest,
        center_freq_hz=middle,
        freq_95_hz=highest,
        bandwidth_90_hz=highest - lowest,
        agg_entropy_bits=float(_bits(spectrum)),
        avg_entropy_bits=float(_bits(found.power[envelope > 0]).mean()),
        band_low_hz=low,
        band_high_hz=high,
        window_s=window / rate,
    )


def _whole_frames(waveform: Array, window: int) -> Array:
    """What does not fill a frame is divided between the two ends.

    A last frame that nearly fits is kept, or at a round length one sample would move them all.
    """
    leeway = window // _LEEWAY
    spare = (len(waveform) - window + leeway) % (window // 2) - leeway
    if len(waveform) < window:
        return waveform
    return waveform[spare // 2 :] if spare >= 0 else np.pad(waveform, (0, -spare))


def _bits(power: NDArray[np.floating]) -> NDArray[np.floating]:
    shares = power / power.sum(axis=-1, keepdims=True)
    bits: NDArray[np.floating] = -(shares * np.log2(np.maximum(shares, 1e-30))).sum(axis=-1)
    return bits
