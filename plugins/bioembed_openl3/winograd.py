"""A 3 x 3 convolution with a quarter of the multiplications (Lavin and Gray, arXiv:1509.09308).

Each 6 x 6 tile of the input gives 4 x 4 of the output from 36 products in place of 144.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

_STEP, _TILE = 4, 6
# Points this near to 1 round less than 2 and -2 alone would.
_POINTS = (0, 1, -1, 0.5, -2)
_NUMBERS_AT_ONCE = 300_000  # the transformed tiles stay in the processor's cache
_FEWEST_TILES = 96


def _evaluation(terms: int) -> np.ndarray:
    """A polynomial's coefficients to its values at the points, and last at infinity."""
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


def _in_two_dimensions(matrix: np.ndarray) -> Tensor:
    return torch.tensor(np.kron(matrix, matrix))


_KERNEL = _in_two_dimensions(_evaluation(3))
_INPUT = _in_two_dimensions(np.linalg.inv(_evaluation(_TILE)).T).float()
_OUTPUT = _in_two_dimensions(_evaluation(_STEP).T).float()


class Winograd:
    """For the CPU. Maps are (windows, height, width, channels), and keep their size."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        outputs, inputs = weight.shape[:2]
        taps = weight.permute(2, 3, 1, 0).reshape(9, -1).double()
        self._weights = (_KERNEL @ taps).float().view(-1, inputs, outputs)
        self._bias = bias

    def __call__(self, maps: Tensor, *, pool: bool) -> Tensor:
        """With `pool`, the maximum of each 2 x 2 cell."""
        windows, height, width, channels = maps.shape
        rows, columns = -(-height // _STEP), -(-width // _STEP)
        side = _STEP // 2 if pool else _STEP
        output = maps.new_empty(windows, rows, side, columns, side, len(self._bias))
        wanted = max(_NUMBERS_AT_ONCE // (_TILE**2 * channels), _FEWEST_TILES)
        step = max(wanted // (windows * columns), 1)
        for row in range(0, rows, step):
            strip = _tiles(maps, row * _STEP, min(row + step, rows) * _STEP)
            values = (_INPUT @ strip.reshape(_TILE**2, -1)).view(_TILE**2, -1, channels)
            cells = _OUTPUT @ torch.bmm(values, self._weights).flatten(1)
            cells = cells.view(_STEP, _STEP, *strip.shape[2:5], -1)
            if pool:
                cells = torch.maximum(cells[::2], cells[1::2])
                cells = torch.maximum(cells[:, ::2], cells[:, 1::2])
            torch.add(cells.permute(2, 3, 0, 4, 1, 5), self._bias, out=output[:, row : row + step])
        shrink = 2 if pool else 1
        whole = output.view(windows, rows * side, columns * side, -1)
        return whole[:, : height // shrink, : width // shrink]


def _tiles(maps: Tensor, top: int, bottom: int) -> Tensor:
    """(6, 6, windows, rows, columns, channels). Padding a strip at a time spares a large copy."""
    _, height, width, _ = maps.shape
    zeros = 0, 0, 1, 1 + -width % _STEP, int(top == 0), max(bottom + 1 - height, 0)
    padded = functional.pad(maps[:, max(top - 1, 0) : bottom + 1], zeros)
    return padded.unfold(1, _TILE, _STEP).unfold(2, _TILE, _STEP).permute(4, 5, 0, 1, 2, 3)
