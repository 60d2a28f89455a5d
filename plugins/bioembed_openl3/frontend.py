"""From a clip to windows of one second, and from windows to the spectrograms that OpenL3 sees."""

import numpy as np
import torch
from numpy.typing import NDArray

from bioembed.plugin import mel_filters
from bioembed_openl3 import Input, Variant

RATE = 48_000

_HOP = 242
_BANDS = {"mel128": 128, "mel256": 256}
# Zeros before and after a window, for the mel inputs. Each gives 199 frames.
_PADDING = {"kapre": (0, 1964), "librosa": (1024, 1024), "legacy": (982, 982)}


def windows(waveform: NDArray[np.float32], hop_s: float, center: bool) -> NDArray[np.float32]:
    """A (windows, samples) view. Zeros complete the last window."""
    hop, front = int(hop_s * RATE), RATE // 2 * center
    length = front + len(waveform)
    steps = -(-max(0, length - RATE) // hop)
    if steps and steps * hop >= length:
        steps -= 1  # with a hop over a second, the last window could hold nothing but zeros
    padded = np.pad(waveform, (front, max(0, steps * hop + RATE - length)))
    return np.lib.stride_tricks.sliding_window_view(padded, RATE)[::hop][: steps + 1]


class Frontend:
    """(windows, samples) to (windows, frequency, time), in decibels below each window's peak."""

    def __init__(self, kind: Input, variant: Variant, device: torch.device) -> None:
        self._legacy = variant == "legacy"
        self._padding = (0, 0) if kind == "linear" else _PADDING[variant]
        # The floor is 1e-8 of the peak, so the network would see a float32 FFT's rounding, which
        # differs between processors. MPS has no float64.
        dtype = torch.float32 if device.type == "mps" else torch.float64
        self._hann = torch.hann_window(
            512 if kind == "linear" else 2048, dtype=dtype, device=device
        )
        self._filters = None
        if kind != "linear":
            filters = mel_filters(
                RATE, len(self._hann), _BANDS[kind], 0, RATE / 2, htk=self._legacy
            )
            self._filters = torch.tensor(filters, dtype=torch.float32, device=device)

    def __call__(self, audio: torch.Tensor) -> torch.Tensor:
        frames = torch.nn.functional.pad(audio, self._padding).unfold(1, len(self._hann), _HOP)
        magnitude: torch.Tensor = torch.fft.rfft(frames * self._hann).abs().float().transpose(1, 2)
        if self._filters is not None and self._legacy:
            magnitude = (self._filters @ magnitude.square()).sqrt()
        elif self._filters is not None:
            magnitude = self._filters @ magnitude
        # 10 and not 20, although these are magnitudes: the network was trained so.
        decibels = 10 * magnitude.clamp(min=1e-10).log10()
        return (decibels - decibels.amax((1, 2), keepdim=True)).clamp(min=-80)
