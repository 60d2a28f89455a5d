"""Spectrograms: the log-mel one that a species profile describes, and power in a band."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bioembed._util.arrays import Array
from bioembed.audio.band import Band
from bioembed.audio.files import UnusableAudio
from bioembed.audio.stft import hann, stft
from bioembed.core.species import Species

_PEAK = 0.95
_FLOOR = 1e-5


@dataclass(frozen=True, eq=False)
class Spectrogram:
    """`power` has a row for each frame, whose middle is at `seconds`, and a column for `hertz`."""

    power: Array
    seconds: NDArray[np.float64]
    hertz: NDArray[np.floating]


def window_of(species: Species, rate: int) -> int:
    """As long as the species' own, so that files at any rate are resolved alike."""
    return max(round(species.n_fft * rate / species.sample_rate), 4)


def spectrogram_of(waveform: Array, rate: int, window: int, hop: int, band: Band) -> Spectrogram:
    """With a Hann window, which is shortened to a clip that is shorter than it."""
    hertz = np.fft.rfftfreq(window, 1 / rate)
    inside = np.flatnonzero((band[0] <= hertz) & (hertz <= band[1]))
    if not len(inside):
        raise UnusableAudio(f"its spectrum has nothing from {band[0]:g} to {band[1]:g} Hz")
    width = min(window, len(waveform))
    spectra = stft(waveform, hann(width), hop, window)
    power = np.vstack([np.square(np.abs(each[:, inside[0] : inside[-1] + 1])) for each in spectra])
    seconds = (width / 2 + hop * np.arange(len(power))) / rate
    return Spectrogram(power, seconds, hertz[inside])


def log_mel(waveform: NDArray[np.float32], species: Species) -> NDArray[np.float32]:
    """(bands, frames) natural-log mel magnitudes of a waveform at the species' rate.

    The waveform is scaled to a fixed peak first, so recording gain has no effect.
    """
    peak = float(np.abs(waveform).max())
    scaled = waveform / np.float32(peak) * np.float32(_PEAK) if peak > 0 else waveform
    half = species.n_fft // 2
    padded = np.pad(scaled, (half, species.n_fft - half), mode="reflect")
    window, filters, band = _window_and_filters(species)
    spectra = stft(padded, window, species.hop)
    mel = np.hstack([filters @ np.abs(block[:, band]).T for block in spectra])
    logarithm: NDArray[np.float32] = np.log(np.maximum(mel, _FLOOR), dtype=np.float32)
    return logarithm


def mel_filters(
    rate: int, n_fft: int, bands: int, low_hz: float, high_hz: float, *, htk: bool = False
) -> NDArray[np.float64]:
    """(bands, frequencies) triangles of equal area, on Slaney's mel scale or on HTK's.

    librosa has the same filters and the tests hold us to them, but importing it starts numba.
    """
    if htk:
        edges = np.geomspace(700 + low_hz, 700 + high_hz, bands + 2) - 700
    else:
        mels = np.linspace(_to_mel(low_hz), _to_mel(high_hz), bands + 2)
        edges = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    low, centre, high = edges[:-2, None], edges[1:-1, None], edges[2:, None]
    hertz = np.fft.rfftfreq(n_fft, 1 / rate)
    triangles = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre))
    filters: NDArray[np.float64] = np.maximum(triangles, 0) * 2 / (high - low)
    return filters


@lru_cache(maxsize=8)
def _window_and_filters(species: Species) -> tuple[NDArray[np.float32], csr_array, slice]:
    filters = mel_filters(
        species.sample_rate, species.n_fft, species.n_mels, species.fmin_hz, species.fmax_hz
    )
    used = np.flatnonzero(filters.any(axis=0))
    band = slice(used[0], used[-1] + 1) if len(used) else slice(None)
    # A sparse product is faster here, and keeps BLAS threads from fighting the decoders.
    return hann(species.n_fft), csr_array(filters[:, band].astype(np.float32)), band


def _to_mel(hertz: float) -> float:
    return hertz * 3 / 200 if hertz < 1000 else float(15 + 27 * np.log(hertz / 1000) / np.log(6.4))
