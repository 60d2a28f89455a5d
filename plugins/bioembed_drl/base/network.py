"""The local encoder of `drl-base`, and the global encoder and decoder that may train beside it."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from torch import Tensor, nn
from torch.nn import functional

from bioembed_drl.base.scenes import BANDS
from bioembed_drl.inputs import Array, padded
from bioembed_drl.layers import QUIET_LOG_STD, Conv, signed_root
from bioembed_drl.networks import Posterior

UNITS = 192
TIMING_UNITS = 2
# Frames of the spectrogram in one step of the encoders.
STRIDE = 4
_RANGE = 6.0  # natural logarithms of magnitude: 52 dB
_WIDTH = 192
_POOLED = 320
_PAIRED = 24
_LAGS = (0, 1, 2, 4)
_MOST_FRAMES = 4096


def levels_of(mel: Array) -> Array:
    levels: Array = np.maximum(mel - mel.max() + np.float32(_RANGE), 0)
    return levels


def _input_planes(mel: Array) -> Array:
    """(3, bands, frames): the level, what is not smooth in frequency, and what is not steady."""
    level = levels_of(mel)
    detail = level - uniform_filter1d(level, 15, axis=0, mode="nearest")
    change = level - uniform_filter1d(level, 21, axis=1, mode="nearest")
    planes: Array = np.stack([level / 3, detail * 1.5, change * 1.5])
    return planes


def _picture_layer(inputs: int, outputs: int, kernel: int, stride: tuple[int, int]) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        self.norm, self.convolution = nn.LayerNorm(width), Conv(width, width, kernel)

    def forward(self, steps: Tensor, mask: Tensor) -> Tensor:
        output: Tensor = steps + self.convolution(self.norm(steps).relu(), mask)
        return output


class LocalEncoder(nn.Module):
    """What the notes look like, and which follows which, wherever and however often they come."""

    def __init__(self) -> None:
        super().__init__()
        self.picture = nn.Sequential(
            _picture_layer(3, 24, 5, (2, 2)),
            _picture_layer(24, 48, 3, (2, 1)),
            _picture_layer(48, 48, 3, (1, 2)),
        )
        self.flatten = nn.Linear(48 * BANDS // 4, _WIDTH)
        self.blocks = nn.ModuleList(_Residual(_WIDTH, 3) for _ in range(2))
        self.norm = nn.LayerNorm(_WIDTH)
        self.widen = nn.Linear(_WIDTH, _POOLED)
        self.gate = nn.Linear(_WIDTH, 1)
        self.pair = nn.Linear(_WIDTH, _PAIRED)
        pooled = 2 * _POOLED + len(_LAGS) * _PAIRED**2
        self.last = nn.Linear(pooled, UNITS)
        self.of_length = nn.Linear(1, _WIDTH)
        self.centre = nn.BatchNorm1d(UNITS, affine=False)
        self.log_std = nn.Parameter(torch.full((UNITS,), QUIET_LOG_STD))

    def forward(self, planes: Tensor, frames: Tensor) -> Posterior:
        """`planes` is (clips, 3, bands, frames), with zeros after each clip's own `frames`."""
        # Channels last is faster, but on MPS batch norm's gradient then fails or is wrong.
        layout = torch.contiguous_format if planes.is_mps else torch.channels_last
        maps = self.picture(planes.contiguous(memory_format=layout))
        mask = step_mask(frames, planes)
        # A mean forgets how long a call is. For a song, the network learns to ignore this.
        length = self.of_length((frames[:, None, None].clamp(max=160) / 64).log())
        steps = self.flatten(maps.permute(0, 3, 2, 1).flatten(2)) + length
        for block in self.blocks:
            steps = block(steps, mask)
        mean = self.centre(self.last(self._pooled(self.norm(steps), mask[..., None])))
        return Posterior(mean, self.log_std.expand_as(mean))

    def _pooled(self, steps: Tensor, mask: Tensor) -> Tensor:
        """The gate learns to shut out the steps that hold only background."""
        weights = self.gate(steps).sigmoid() * mask
        weights = weights / (weights.sum(dim=1, keepdim=True) + 1e-6)
        features = self.widen(steps).relu() * mask
        paired = self.pair(steps) * (weights + 1e-9).sqrt()
        later = functional.pad(paired, (0, 0, 0, max(_LAGS)))
        lagged = [paired.mT @ later[:, lag : lag + paired.shape[1]] for lag in _LAGS]
        roots = signed_root(torch.cat(lagged, dim=1).flatten(1), 1e-3)
        return torch.cat([(features * weights).sum(dim=1), features.amax(dim=1), roots / 2], dim=1)


class GlobalNetwork(nn.Module):
    """An encoder of when notes come, and a decoder that draws the sound from both codes."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(3 * STRIDE * BANDS // 4, 48)
        self.encoder = _Residual(48, 5)
        self.timing = nn.Linear(48, 2 * TIMING_UNITS)
        self.of_timing = Conv(TIMING_UNITS, 128, 7)
        self.of_local = nn.Linear(UNITS, 2 * 128)
        self.decoder = nn.ModuleList(_Residual(128, 3) for _ in range(2))
        self.last = nn.Linear(128, STRIDE * BANDS)
        with torch.no_grad():
            self.timing.bias[TIMING_UNITS:] = QUIET_LOG_STD

    def encode(self, planes: Tensor, mask: Tensor) -> Posterior:
        coarse = functional.max_pool2d(planes, (4, 1)).flatten(1, 2).mT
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
        super().__init__({"local": LocalEncoder()})
        if encoders == "both":
            self["global"] = GlobalNetwork()

    @property
    def global_network(self) -> GlobalNetwork:
        return cast(GlobalNetwork, self["global"])

    def inputs(self, mels: Sequence[Array], frames: int) -> tuple[Tensor, Tensor]:
        """The clips' planes, padded to `frames`, and their lengths."""
        device = self.get_parameter("local.log_std").device
        planes, _ = padded([_input_planes(mel).T for mel in mels], device, frames)
        lengths = torch.tensor([mel.shape[1] for mel in mels], device=device)
        return planes.transpose(1, 3), lengths

    def local_code(self, mel: Array) -> Posterior:
        """A very long clip is heard in pieces, so that memory stays bounded."""
        pieces = np.array_split(mel, -(-mel.shape[1] // _MOST_FRAMES), axis=1)
        codes = Posterior.joined(self["local"](*self._alone(piece)) for piece in pieces)
        return Posterior(*(part.mean(dim=0, keepdim=True) for part in codes))

    def global_code(self, mel: Array) -> Tensor:
        """(steps, units) of means."""
        planes, frames = self._alone(mel)
        return self.global_network.encode(planes, step_mask(frames, planes)).mean[0]

    def redraw(self, mel: Array, local: Tensor) -> Tensor:
        """The levels that the decoder draws from the clip's global code and any local one."""
        planes, frames = self._alone(mel)
        timing = self.global_code(mel)[None]
        drawn = self.global_network.decode(timing, local, step_mask(frames, planes))
        return 2 * drawn[0, :, : mel.shape[1]] + 2

    def _alone(self, mel: Array) -> tuple[Tensor, Tensor]:
        """Silence follows the clip, as it did most clips in training."""
        return self.inputs([mel], mel.shape[1] + STRIDE + -mel.shape[1] % STRIDE)


def decoder_target(power: Tensor) -> Tensor:
    """The top 35 dB, from 0 to 2, which is half the scale of the levels."""
    return (power.clamp(min=1e-30).log() / 4 + 2).relu()


def step_mask(frames: Tensor, planes: Tensor) -> Tensor:
    return torch.arange(0, planes.shape[3], STRIDE, device=frames.device) < frames[:, None]
