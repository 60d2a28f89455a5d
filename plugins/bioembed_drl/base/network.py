"""The weights of `drl-base` as torch modules, for training. `encoders.py` computes with them."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bioembed_drl.base.encoders import BLOCKS, LAGS, Backend, Network
from bioembed_drl.base.planes import BANDS, STRIDE
from bioembed_drl.layers import Conv

UNITS = 192
_WIDTH = 192
_POOLED = 320
_PAIRED = 24


def _convolution(maps: Tensor, kernel: Tensor, bias: Tensor, strides: tuple[int, int]) -> Tensor:
    # Channels last is faster, but on MPS the gradient then fails or is wrong.
    layout = torch.contiguous_format if maps.is_mps else torch.channels_last
    maps = maps.permute(0, 3, 1, 2).contiguous(memory_format=layout)
    output = functional.conv2d(maps, kernel.permute(3, 2, 0, 1), bias, strides, len(kernel) // 2)
    return output.relu_().permute(0, 2, 3, 1)


TORCH = Backend(torch, _convolution)


def network_of(modules: nn.Module) -> Network:
    """Gradients flow through it. Batch norms keep their statistics, since a batch of like lengths
    is no fair sample."""
    return Network.of(modules.state_dict(keep_vars=True), TORCH)


def on_device(network: Network, device: torch.device) -> Network:
    weights = {name: torch.tensor(each, device=device) for name, each in network.weights.items()}
    return Network(weights, TORCH)


class Residual(nn.Module):
    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        self.norm, self.convolution = nn.LayerNorm(width), Conv(width, width, kernel)

    def forward(self, steps: Tensor, mask: Tensor) -> Tensor:
        output: Tensor = steps + self.convolution(self.norm(steps).relu(), mask)
        return output


class LocalEncoder(nn.Module):
    def __init__(self, planes: int) -> None:
        super().__init__()
        self.picture = nn.ModuleList(
            nn.ModuleList([nn.Conv2d(inputs, outputs, size, bias=False), nn.BatchNorm2d(outputs)])
            for inputs, outputs, size in ((planes, 24, 5), (24, 48, 3), (48, 48, 3))
        )
        self.flatten = nn.Linear(48 * BANDS // 4, _WIDTH)
        self.blocks = nn.ModuleList(Residual(_WIDTH, 3) for _ in range(BLOCKS))
        self.norm = nn.LayerNorm(_WIDTH)
        self.widen = nn.Linear(_WIDTH, _POOLED)
        self.gate = nn.Linear(_WIDTH, 1)
        self.pair = nn.Linear(_WIDTH, _PAIRED)
        self.last = nn.Linear(2 * _POOLED + len(LAGS) * _PAIRED**2, UNITS)
        self.of_length = nn.Linear(1, _WIDTH)


class EnvelopeDecoder(nn.Module):
    def __init__(self, planes: int) -> None:
        super().__init__()
        self.first = nn.Linear(_WIDTH + 3 * STRIDE * planes, 128)
        self.last = nn.Linear(128, STRIDE)
