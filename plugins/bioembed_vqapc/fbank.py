"""Kaldi's log mel filter bank, with the settings that s3prl gives it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bioembed.plugin import stft

RATE = 16_000

_PRE_EMPHASIS = 0.97
_LOWEST_HZ = 20
_FRAMES_AT_ONCE = 2048


@dataclass(frozen=True, kw_only=True)
class FilterBank:
    """`length` and `shift` are in samples. `normalise` standardises each band over the clip."""

    bands: int
    length: int
    shift: int
    normalise: bool

    def __call__(self, waveform: NDArray[np.float32]) -> NDArray[np.float32]:
        """(frames, bands). Zeros bring a clip up to two frames, since one has no deviation."""
        padded = np.pad(waveform, (0, max(0, self.length + self.shift - len(waveform))))
        frames = np.lib.stride_tricks.sliding_window_view(padded, self.length)[:: self.shift]
        blocks = np.split(frames, range(_FRAMES_AT_ONCE, len(frames), _FRAMES_AT_ONCE))
        features = np.concatenate([self._log_energies(block) for block in blocks])
        if not self.normalise:
            return features
        # In float64 a constant band's mean is exact, so silence gives 0 and not rounding / 1e-10.
        centred = features - features.mean(0, dtype=np.float64)
        return np.asarray(centred / (centred.std(0, ddof=1) + 1e-10), np.float32)

    def _log_energies(self, frames: NDArray[np.float32]) -> NDArray[np.float32]:
        level = frames - frames.mean(1, keepdims=True, dtype=np.float64)
        previous = np.concatenate([level[:, :1], level[:, :-1]], axis=1)
        # Kaldi levels and emphasises each frame on its own, so they go in laid end to end.
        in_a_row = (level - _PRE_EMPHASIS * previous).ravel()
        blocks = stft(in_a_row, np.hamming(self.length), self.length, self._n_fft)
        energies = np.vstack([np.abs(spectra) ** 2 @ self._filters for spectra in blocks])
        return np.asarray(np.log(np.maximum(energies, np.finfo(np.float32).eps)), np.float32)

    @property
    def _n_fft(self) -> int:
        return 1 << (self.length - 1).bit_length()

    @cached_property
    def _filters(self) -> NDArray[np.float64]:
        """Triangles of peak 1 that are straight in mels, whose factor of 1127 cancels."""
        mels = np.log1p(np.fft.rfftfreq(self._n_fft, 1 / RATE) / 700)
        edges, step = np.linspace(
            np.log1p(_LOWEST_HZ / 700), mels[-1], self.bands + 2, retstep=True
        )
        return np.asarray(np.maximum(0, 1 - np.abs(mels[:, None] - edges[1:-1]) / step))
