"""OpenL3's audio network, for inference only."""

import numpy as np
import torch
from torch.nn import functional

from bioembed_openl3.keras_file import Arrays
from bioembed_openl3.winograd import Winograd, pays_on

_EPSILON = 1e-3  # Keras's, not torch's
_GRIDS = {512: (1, 1), 6144: (4, 3)}


class Network:
    """(windows, frequency, time) to (windows, size)."""

    def __init__(self, layers: list[Arrays], size: int, device: torch.device) -> None:
        self._grid = _GRIDS[size]
        # Channels-last is faster, but MPS misreads weights that are not contiguous:
        # https://github.com/pytorch/pytorch/issues/192212
        self._layout = torch.contiguous_format if device.type == "mps" else torch.channels_last
        norms = [_scale_and_shift(layer) for layer in layers[::2]]
        # The first batch norm cannot be folded: the zeros that pad its output are not shifted.
        self._scale, self._shift = (float(part[0]) for part in norms[0])
        self._convolutions = []
        for (kernel, bias), norm in zip(layers[1::2], [*norms[1:], None], strict=True):
            scale, shift = norm or (1.0, 0.0)
            folded = (kernel * scale).transpose(3, 2, 0, 1), bias * scale + shift
            if not all(np.isfinite(part).all() for part in (*folded, *norms[0])):
                raise ValueError("it holds NaN or infinite values, or a negative variance")
            weight, offset = (torch.tensor(p, dtype=torch.float32, device=device) for p in folded)
            self._convolutions.append((weight.contiguous(memory_format=self._layout), offset))
        # The first layer is too thin to gain from Winograd's method.
        self._fast = [Winograd(*layer) for layer in self._convolutions[1:] if pays_on(device)]

    def __call__(self, spectrograms: torch.Tensor, *, mixed: bool = False) -> torch.Tensor:
        """With `mixed`, every layer but the first computes in bfloat16."""
        maps = (spectrograms * self._scale + self._shift)[:, None]
        # With one channel both layouts count as contiguous, so only a copy sets the strides.
        maps = maps.clone(memory_format=self._layout)
        for index in range(len(self._convolutions) - 1):
            # Pooling and ReLU commute, and this order leaves ReLU a quarter of the work.
            maps = self._convolved(maps, index, pool=index % 2 == 1, mixed=mixed).relu_()
        maps = self._convolved(maps, len(self._convolutions) - 1, pool=False, mixed=mixed).float()
        cell = [length // cells for length, cells in zip(maps.shape[2:], self._grid, strict=True)]
        return functional.max_pool2d(maps, cell).permute(0, 2, 3, 1).flatten(1)

    def _convolved(
        self, maps: torch.Tensor, index: int, *, pool: bool, mixed: bool
    ) -> torch.Tensor:
        if index and self._fast and not mixed:
            return self._fast[index - 1](maps.permute(0, 2, 3, 1), pool=pool).permute(0, 3, 1, 2)
        with torch.autocast(maps.device.type, torch.bfloat16, enabled=mixed and index > 0):
            maps = functional.conv2d(maps, *self._convolutions[index], padding=1)
        return functional.max_pool2d(maps, 2) if pool else maps


def _scale_and_shift(norm: Arrays) -> Arrays:
    gamma, beta, mean, variance = norm
    with np.errstate(invalid="ignore", divide="ignore"):
        scale = gamma / np.sqrt(variance + _EPSILON)
        return [scale, beta - mean * scale]
