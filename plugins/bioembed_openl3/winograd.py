"""A 3 x 3 convolution with a quarter of the multiplications (Lavin and Gray, arXiv:1509.09308).

Each 6 x 6 tile of the input gives 4 x 4 of the output from 36 products in place of 144, or each
8 x 8 tile gives 6 x 6 from 64 in place of 324.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

# By the side of a tile's output. Points near to 1 round the least.
_POINTS = {4: (0, 1, -1, 0.5, -2), 6: (0, 1, -1, 2, -2, 0.5, -0.5)}
# With more channels, the maps are too small to repay the larger tile's larger weights.
_MOST_CHANNELS_FOR_SIX = 128
_TILES_AT_ONCE = 200  # they stay in the processor's cache


def pays_on(device: torch.device) -> bool:
    """Only with AVX2 is this clearly faster than torch. A GPU's library has the trick already."""
    return device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX2"


class Winograd:
    """For the CPU. Maps are (windows, height, width, channels), and keep their size."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        outputs, inputs = weight.shape[:2]
        self._step = step = 6 if inputs <= _MOST_CHANNELS_FOR_SIX else 4
        taps = weight.permute(2, 3, 1, 0).double()
        self._weights = _both_ways(_evaluation(step, 3), taps).float().view(-1, inputs, outputs)
        self._input = torch.linalg.inv(_evaluation(step, step + 2)).T.float().contiguous()
        self._output = _evaluation(step, step).T.float().contiguous()
        self._bias = bias

    def __call__(self, maps: Tensor, *, pool: bool) -> Tensor:
        """With `pool`, the maximum of each 2 x 2 cell."""
        (windows, height, width, channels), step = maps.shape, self._step
        rows, columns = -(-height // step), -(-width // step)
        shrink = 2 if pool else 1
        side = step // shrink
        output = maps.new_empty(windows, rows, side, columns, side, len(self._bias))
        # Strips are alike, since a small last one would read all the weights for little.
        count = -(-rows // max(round(windows * rows * columns / _TILES_AT_ONCE), 1))
        for row in range(0, rows, count):
            strip = _tiles(maps, row * step, min(row + count, rows) * step, step)
            values = _both_ways(self._input, strip).view(len(self._weights), -1, channels)
            cells = _both_ways(self._output, torch.bmm(values, self._weights))
            cells = cells.view(step, step, *strip.shape[2:5], -1)
            if pool:
                cells = torch.maximum(cells[::2], cells[1::2])
                cells = torch.maximum(cells[:, ::2], cells[:, 1::2])
            torch.add(cells.permute(2, 3, 0, 4, 1, 5), self._bias, out=output[:, row : row + count])
        whole = output.view(windows, rows * side, columns * side, -1)
        return whole[:, : height // shrink, : width // shrink]


def _evaluation(step: int, terms: int) -> Tensor:
    """A polynomial's coefficients to its values at the points, and last at infinity."""
    at_points = np.vander(_POINTS[step], terms, increasing=True)
    return torch.tensor(np.vstack([at_points, np.eye(terms)[-1]]))


def _both_ways(matrix: Tensor, tiles: Tensor) -> Tensor:
    """Transform the tiles' rows and then their columns, which are the two first dimensions."""
    after, before = matrix.shape
    halfway = (matrix @ tiles.reshape(before, -1)).view(after, before, -1)
    return torch.bmm(matrix.expand(after, -1, -1), halfway)


def _tiles(maps: Tensor, top: int, bottom: int, step: int) -> Tensor:
    """(side, side, windows, rows, columns, channels). Padding a strip spares a large copy."""
    _, height, width, _ = maps.shape
    zeros = 0, 0, 1, 1 + -width % step, int(top == 0), max(bottom + 1 - height, 0)
    padded = functional.pad(maps[:, max(top - 1, 0) : bottom + 1], zeros)
    return padded.unfold(1, step + 2, step).unfold(2, step + 2, step).permute(4, 5, 0, 1, 2, 3)
