"""Convolutions with fewer multiplications. On a CPU, plain ones are most of a `paper` step.

Each tile of frames and each kernel is taken to values that only need multiplying in pairs: by
Winograd's method for a kernel of 3, and by the Fourier transform for wider ones.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

_FOURIER_TILE = 32
_WINOGRAD_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)


class _Transforms(NamedTuple):
    of_tile: Tensor
    of_kernel: Tensor
    to_frames: Tensor


def tiled_conv(frames: Tensor, weight: Tensor, bias: Tensor, mask: Tensor | None) -> Tensor:
    """As `conv1d` with zero padding, on (songs, frames, channels). Masked frames count as zeros.

    The result runs on for some meaningless frames, which the caller cuts off when that is cheap.
    """
    result: Tensor = _TiledConv.apply(frames, weight, bias, mask)  # type: ignore[no-untyped-call]
    return result


class _TiledConv(torch.autograd.Function):
    """The songs lie end to end with zeros between them, so that tiles are views and not copies."""

    @staticmethod
    def forward(
        ctx: Any, frames: Tensor, weight: Tensor, bias: Tensor, mask: Tensor | None
    ) -> Tensor:
        songs, length, channels = frames.shape
        outputs, _, kernel = weight.shape
        of_tile, of_kernel, to_frames = _transforms(kernel)
        step, half = len(to_frames), kernel // 2
        stride = -(-(length + half) // step) * step
        line = _empty(songs * stride + 2 * half, channels).zero_()
        placed = line[half:-half].view(songs, stride, channels)[:, :length].copy_(frames)
        if mask is not None:
            placed[~mask] = 0
        values = _transformed(of_tile, line.unfold(0, of_tile.shape[1], step).mT)
        taps = weight.permute(2, 0, 1).reshape(1, kernel, -1)
        weights = _transformed(of_kernel, taps).view(-1, outputs, channels)
        ctx.save_for_backward(values, weights, mask)
        ctx.sizes = length, kernel
        result = _empty(songs, stride, outputs)
        _transformed(to_frames, _paired(values, weights.mT), result.view(-1, step, outputs))
        return result.add_(bias)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        values, weights, mask = ctx.saved_tensors
        (length, kernel), (_, outputs, channels) = ctx.sizes, weights.shape
        of_tile, of_kernel, to_frames = _transforms(kernel)
        step, half = len(to_frames), kernel // 2
        products = _transformed(to_frames.T, gradient.reshape(-1, step, outputs))
        of_weights = _empty(*weights.shape)
        torch.bmm(products.permute(1, 2, 0), values.transpose(0, 1), out=of_weights)
        taps = (of_kernel.T @ of_weights.flatten(1)).view(kernel, outputs, channels)
        of_values = _paired(products, weights)
        # A tile's last frames are also the first of the next.
        line = _empty(len(values) + 1, step, channels)
        line[-1] = 0
        _transformed(of_tile.T[:step], of_values, line[:-1])
        line[1:, : 2 * half] += _transformed(of_tile.T[step:], of_values)
        frames = line.flatten(0, 1)[half : half - step].view(len(gradient), -1, channels)
        frames = frames[:, :length]
        if mask is not None:
            frames[~mask] = 0
        return frames, taps.permute(1, 2, 0), gradient.sum(dim=(0, 1)), None


def _transformed(matrix: Tensor, tiles: Tensor, out: Tensor | None = None) -> Tensor:
    out = _empty(len(tiles), len(matrix), tiles.shape[2]) if out is None else out
    return torch.bmm(matrix.contiguous().expand(len(tiles), -1, -1), tiles, out=out)


def _paired(values: Tensor, weights: Tensor) -> Tensor:
    """(tiles, values, channels): each value's channels times that value's matrix."""
    products = _empty(*values.shape[:2], weights.shape[2])
    for index, matrix in enumerate(weights):
        torch.mm(values[:, index], matrix, out=products[:, index])
    return products


def _empty(*shape: int) -> Tensor:
    """numpy asks for huge pages and torch does not. Touching small ones took a fifth of a step."""
    return torch.from_numpy(np.empty(shape, dtype=np.float32))


@cache
def _transforms(kernel: int) -> _Transforms:
    matrices = _winograd(kernel) if kernel == 3 else _fourier(kernel)
    return _Transforms(*(torch.tensor(matrix, dtype=torch.float32) for matrix in matrices))


def _winograd(kernel: int) -> tuple[np.ndarray, ...]:
    def at_points(terms: int) -> np.ndarray:
        """A polynomial's coefficients to its values at the points, and last at infinity."""
        return np.vstack([np.vander(_WINOGRAD_POINTS, terms, increasing=True), np.eye(terms)[-1]])

    tile = len(_WINOGRAD_POINTS) + 1
    return np.linalg.inv(at_points(tile)).T, at_points(kernel), at_points(tile - kernel + 1).T


def _fourier(kernel: int) -> tuple[np.ndarray, ...]:
    """Three real products stand for each complex one, after Gauss, and one for each real bin."""
    spectrum = np.fft.rfft(np.eye(_FOURIER_TILE), axis=0)
    x, w = spectrum, spectrum[:, :kernel].conj()
    inner = slice(1, -1)
    of_tile = np.vstack([x.real + x.imag, x.real[inner], x.imag[inner]])
    of_kernel = np.vstack([w.real, (w.imag - w.real)[inner], (w.imag + w.real)[inner]])
    # The real part is the first product less the third, and the imaginary the first two summed.
    bins = np.eye(len(spectrum))
    mixed = np.hstack([bins * (1 + 1j), bins[:, inner] * 1j, -bins[:, inner]])
    return of_tile, of_kernel, np.fft.irfft(mixed, axis=0)[: _FOURIER_TILE - kernel + 1]
