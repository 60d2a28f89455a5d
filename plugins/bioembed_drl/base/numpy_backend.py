"""The network's convolutions in NumPy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bioembed_drl.base.encoders import Backend
from bioembed_drl.base.planes import Array

_VALUES_AT_ONCE = 200_000  # stays in the processor's cache


def _convolution(maps: Array, kernel: Array, bias: Array, strides: tuple[int, int]) -> Array:
    """As products of matrices, each of one clip, so that no sum is rounded by its batch."""
    (clips, frames, bands, inputs), size, edge = maps.shape, len(kernel), len(kernel) // 2
    padded = np.zeros((clips, frames + 2 * edge, bands + 2 * edge, inputs), np.float32)
    padded[:, edge:-edge, edge:-edge] = maps
    rows = padded.reshape(clips, len(padded[0]), -1)
    patches = sliding_window_view(rows, (size, size * inputs), axis=(1, 2))
    patches = patches[:, :: strides[0], :: strides[1] * inputs]
    matrix = kernel.reshape(-1, len(bias))
    output = np.empty((*patches.shape[:3], len(bias)), np.float32)
    stretch, biases = max(_VALUES_AT_ONCE // patches[0, 0].size, 1), np.tile(bias, output.shape[2])
    for own, results in zip(patches, output, strict=True):
        for start in range(0, len(own), stretch):
            given, result = own[start : start + stretch], results[start : start + stretch]
            np.matmul(given.reshape(-1, len(matrix)), matrix, out=result.reshape(-1, len(bias)))
            result = result.reshape(len(result), -1)
            result += biases
            np.maximum(result, np.zeros_like(biases), out=result)  # a scalar 0 is slower
    return output


NUMPY = Backend(np, _convolution)
