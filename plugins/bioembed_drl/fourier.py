"""Wide convolutions through the Fourier transform. On a CPU they are most of a `paper` step.

Every stage is a real matrix product, so autograd differentiates it and BLAS does the work.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

_TILE = 32


def fourier_conv(frames: Tensor, weight: Tensor) -> Tensor:
    """As `conv1d` that keeps the length, on (songs, frames, channels), without the bias."""
    songs, length, channels = frames.shape
    outputs, _, kernel = weight.shape
    to_values, of_kernel, to_frames = _transforms(kernel)
    step = len(to_frames)
    padded = functional.pad(frames, (0, 0, kernel // 2, kernel // 2 + -length % step))
    tiles = padded.unfold(1, _TILE, step).permute(3, 0, 1, 2).reshape(_TILE, -1)
    values = (to_values @ tiles).view(len(to_values), -1, channels)
    weights = (of_kernel @ weight.permute(2, 1, 0).reshape(kernel, -1)).view(-1, channels, outputs)
    result = (to_frames @ torch.bmm(values, weights).flatten(1)).view(step, songs, -1, outputs)
    return result.permute(1, 2, 0, 3).reshape(songs, -1, outputs)[:, :length]


@cache
def _transforms(kernel: int) -> tuple[Tensor, Tensor, Tensor]:
    """Three real products stand for each complex one, after Gauss, and one for each real bin."""
    spectrum = np.fft.rfft(np.eye(_TILE), axis=0)
    x, w = spectrum, spectrum[:, :kernel].conj()
    inner = slice(1, -1)
    to_values = np.vstack([x.real + x.imag, x.real[inner], x.imag[inner]])
    of_kernel = np.vstack([w.real, (w.imag - w.real)[inner], (w.imag + w.real)[inner]])
    # The real part is the first product less the third, and the imaginary the first two summed.
    bins = np.eye(len(spectrum))
    mixed = np.hstack([bins * (1 + 1j), bins[:, inner] * 1j, -bins[:, inner]])
    to_frames = np.fft.irfft(mixed, axis=0)[: _TILE - kernel + 1]
    first, second, third = (torch.tensor(m).float() for m in (to_values, of_kernel, to_frames))
    return first, second, third
