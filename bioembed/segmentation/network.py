"""The note network, which says of each frame whether a note sounds or begins, and in which rows.

`benchmarks/train_note_network.py` trains it on generated scenes.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bioembed.segmentation.pictures import ROWS

STRIDE = 4  # the number of frames must be a multiple of this
_WIDTH = 64


class NoteNetwork(nn.Module):
    """Convolutions over the picture, and then over time on what any of its rows holds.

    Pooling over the rows makes a note the same wherever it lies in the band.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Conv2d(1, 16, (3, 6), stride=(1, 2), padding=(1, 2))
        self.middle = nn.Conv2d(16, 32, (4, 3), stride=2, padding=1)
        self.coarse = nn.Conv2d(32, 32, (4, 3), stride=2, padding=1)
        self.lasting = nn.ModuleList(
            nn.Conv2d(32, 32, 3, dilation=(step, 1), padding=(step, 1)) for step in (2, 5)
        )
        self.gather = _over_time(128, _WIDTH, 1)
        self.context = nn.ModuleList(
            _over_time(_WIDTH, _WIDTH, 3, step) for step in (1, 2, 4, 8, 16, 1)
        )
        self.to_middle = _over_time(_WIDTH + 64, 48, 3)
        self.to_fine = _over_time(48 + 32, 32, 3)
        self.edges = _over_time(32, 32, 5)
        self.frames = _over_time(32, 2, 3)
        self.to_rows = _over_time(48, 32, 1)
        self.from_coarse = nn.Conv2d(32, 32, 1)
        self.rows = nn.Conv2d(32, 2, 1)

    def forward(self, pictures: Tensor, *, rows: bool = True) -> tuple[Tensor, Tensor | None]:
        """From (batch, frames, ROWS) decibels to logits.

        The first are (batch, 2, frames): in a note, and at its beginning. The second, if asked
        for, are (batch, frames / 2, ROWS / 2): sounding.
        """
        relu = functional.relu_
        scaled = (pictures[:, None] / 15 - 0.7).contiguous(memory_format=torch.channels_last)
        fine = relu(self.fine(scaled))
        middle = relu(self.middle(fine))
        coarse = relu(self.coarse(middle))
        for layer in self.lasting:
            coarse = coarse + relu(layer(coarse))
        halves = _pooled(middle)
        context = self.gather(
            torch.cat([_pooled(coarse), functional.avg_pool2d(halves, (2, 1))], 1)
        )
        for layer in self.context:
            context = context + layer(context.relu())
        half = relu(self.to_middle(torch.cat([_doubled(context.relu()), halves], 1)))
        whole = relu(self.to_fine(torch.cat([_doubled(half), _pooled(fine)], 1)))
        frames = self.frames(whole + relu(self.edges(whole)))[..., 0]
        if not rows:
            return frames, None
        cells = middle + self.to_rows(half) + _doubled(self.from_coarse(coarse), 2)
        return frames, self.rows(relu(cells)).permute(0, 2, 3, 1).reshape(len(half), -1, ROWS // 2)


def _over_time(inputs: int, outputs: int, size: int, step: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, (size, 1), dilation=(step, 1), padding=(size // 2 * step, 0))


def _pooled(cells: Tensor) -> Tensor:
    rows = 1, cells.shape[3]
    return torch.cat([functional.max_pool2d(cells, rows), functional.avg_pool2d(cells, rows)], 1)


def _doubled(cells: Tensor, rows: int = 1) -> Tensor:
    return functional.interpolate(cells, scale_factor=(2, rows))
