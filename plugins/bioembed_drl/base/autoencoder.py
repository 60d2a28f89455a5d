"""The first `drl-base` as the two-encoder VAE that it was trained as, for `drl.preset=base`."""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from bioembed_drl.base.network import UNITS, LocalEncoder, Residual, network_of
from bioembed_drl.base.planes import BANDS, STRIDE, Array, pieces_of
from bioembed_drl.base.shipped import shipped_file
from bioembed_drl.layers import QUIET_LOG_STD, Conv
from bioembed_drl.networks import Posterior
from bioembed_drl.weights_file import read_weights

TIMING_UNITS = 2


class GlobalNetwork(nn.Module):
    """An encoder of when notes come, and a decoder that draws the sound from both codes."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(3 * STRIDE * BANDS // 4, 48)
        self.encoder = Residual(48, 5)
        self.timing = nn.Linear(48, 2 * TIMING_UNITS)
        self.of_timing = Conv(TIMING_UNITS, 128, 7)
        self.of_local = nn.Linear(UNITS, 2 * 128)
        self.decoder = nn.ModuleList(Residual(128, 3) for _ in range(2))
        self.last = nn.Linear(128, STRIDE * BANDS)
        with torch.no_grad():
            self.timing.bias[TIMING_UNITS:] = QUIET_LOG_STD

    def encode(self, planes: Tensor, mask: Tensor) -> Posterior:
        coarse = functional.max_pool2d(planes.transpose(1, 3), (4, 1)).flatten(1, 2).mT
        steps = self.first(coarse.reshape(len(planes), mask.shape[1], -1))
        return Posterior(*self.timing(self.encoder(steps, mask)).chunk(2, dim=-1))

    def decode(self, timing: Tensor, local: Tensor, mask: Tensor) -> Tensor:
        """(clips, bands, frames)"""
        scale, shift = self.of_local(local)[:, None].chunk(2, dim=-1)
        steps = self.of_timing(timing, mask) * (1 + scale) + shift
        for block in self.decoder:
            steps = block(steps, mask)
        picture: Tensor = self.last(steps).reshape(len(steps), -1, BANDS).mT
        return picture


class BaseAutoencoder(nn.ModuleDict):
    """Its methods take (bands, frames) log-mel spectrograms."""

    def __init__(self, encoders: str) -> None:
        local = LocalEncoder(planes=3)
        local.centre = nn.BatchNorm1d(UNITS, affine=False)
        local.log_std = nn.Parameter(torch.full((UNITS,), QUIET_LOG_STD))
        super().__init__({"local": local})
        if encoders == "both":
            self["global"] = GlobalNetwork()
        read_weights(self, shipped_file(1), "Install bioembed again.")

    @property
    def global_network(self) -> GlobalNetwork:
        return cast(GlobalNetwork, self["global"])

    def inputs(self, mels: list[Array]) -> tuple[Tensor, Tensor]:
        return network_of(self).inputs(mels)

    def encode_local(self, planes: Tensor, frames: Tensor) -> Posterior:
        network = network_of(self)
        mean = network.code("local", network.pooled(*network.steps(planes, frames)))
        return Posterior(mean, self.get_parameter("local.log_std").expand_as(mean))

    def local_code(self, mel: Array) -> Posterior:
        codes = Posterior.joined(self.encode_local(*self.inputs([p])) for p in pieces_of(mel))
        return Posterior(*(part.mean(dim=0, keepdim=True) for part in codes))

    def global_code(self, mel: Array) -> Tensor:
        """(steps, units) of means."""
        planes, frames = self.inputs([mel])
        return self.global_network.encode(planes, step_mask(frames, planes)).mean[0]

    def redraw(self, mel: Array, local: Tensor) -> Tensor:
        """The levels that the decoder draws from the clip's global code and any local one."""
        planes, frames = self.inputs([mel])
        timing = self.global_code(mel)[None]
        drawn = self.global_network.decode(timing, local, step_mask(frames, planes))
        return 2 * drawn[0, :, : mel.shape[1]] + 2


def decoder_target(power: Tensor) -> Tensor:
    """The top 35 dB, from 0 to 2, which is half the scale of the levels."""
    return (power.clamp(min=1e-30).log() / 4 + 2).relu()


def step_mask(frames: Tensor, planes: Tensor) -> Tensor:
    return torch.arange(0, planes.shape[1], STRIDE, device=frames.device) < frames[:, None]
