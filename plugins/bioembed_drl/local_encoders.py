"""A song to one vector. Short songs are tiled before they get here, so there is no padding."""

import numpy as np
import torch
from scipy.fft import dct
from torch import Tensor, nn
from torch.nn import functional

from bioembed_drl.layers import QUIET_LOG_STD, Block, Conv, LayerNorm, signed_root

LOCAL_UNITS = 128

# Stored models depend on these numbers.
_LAGS = (0, 2, 4, 6, 8, 12)
_FIRST_RIPPLE = 3
_RIPPLES_KEPT = (21, 16, 13, 10, 7)


class AveragingEncoder(nn.Module):
    """As published: convolutions, and their mean over time."""

    def __init__(self, bands: int, width: int) -> None:
        super().__init__()
        self.first = Conv(bands, width)
        self.blocks = nn.ModuleList(Block(width, k, LayerNorm, shortcut=True) for k in (3, 3, 5))
        self.norm = LayerNorm(width)
        self.last = nn.Linear(width, 2 * LOCAL_UNITS)

    def forward(self, frames: Tensor) -> Tensor:
        hidden = self.first(frames)
        for block in self.blocks:
            hidden = block(hidden)
            pairs = hidden.shape[1] // 2
            hidden = hidden[:, : 2 * pairs].unflatten(1, (pairs, 2)).mean(dim=2)
        output: Tensor = self.last(self.norm(hidden.relu()).mean(dim=1))
        return output.float()


class LaggedEncoder(nn.Module):
    """Convolutions, and the mean over time of their products with themselves a little later.

    A mean of convolutions takes far more than a CPU's budget to learn which note follows which.
    The products say it from the first step, and training is left to sharpen what goes into them.
    """

    def __init__(self, bands: int, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(bands, width, bias=False)
        self.block = Block(width, 3, LayerNorm, shortcut=False)
        self.last = nn.Linear(sum(kept**2 for kept in _RIPPLES_KEPT), 2 * LOCAL_UNITS)
        ripples = _cosines(width)[_FIRST_RIPPLE : _FIRST_RIPPLE + _RIPPLES_KEPT[0]]
        self.over_channels = nn.Buffer(ripples, persistent=False)
        self.over_lags = nn.Buffer(_cosines(len(_LAGS))[: len(_RIPPLES_KEPT)], persistent=False)
        with torch.no_grad():
            self.first.weight.copy_(functional.adaptive_avg_pool1d(torch.eye(bands), width).T)
            self.block.get_parameter("convs.1.weight").zero_()
            self.last.weight[LOCAL_UNITS:] = 0
            self.last.bias[LOCAL_UNITS:] = QUIET_LOG_STD

    def forward(self, frames: Tensor) -> Tensor:
        hidden = self.first(frames)
        hidden = (hidden + self.block(hidden)).float()
        with torch.autocast(hidden.device.type, enabled=False):
            output: Tensor = self.last(self._pooled(hidden))
        return output

    def _pooled(self, hidden: Tensor) -> Tensor:
        hidden = hidden - hidden.mean(dim=1, keepdim=True)
        length = hidden.shape[1]
        lagged = [hidden[:, : length - lag].mT @ hidden[:, lag:] for lag in _LAGS]
        roots = signed_root(torch.stack(lagged, dim=1) / length, 1e-4)
        ripples = self.over_channels @ roots @ self.over_channels.T
        ripples = torch.unflatten(self.over_lags @ ripples.flatten(2), 2, ripples.shape[2:])
        kept = torch.cat([ripples[:, i, :n, :n].flatten(1) for i, n in enumerate(_RIPPLES_KEPT)], 1)
        scaled: Tensor = functional.normalize(kept) * kept.shape[1] ** 0.5
        return scaled


def _cosines(size: int) -> Tensor:
    return torch.tensor(dct(np.eye(size), axis=0, norm="ortho"), dtype=torch.float32)
