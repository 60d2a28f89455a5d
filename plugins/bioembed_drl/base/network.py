"""The local encoder of `drl-base`, and the global encoder and decoder that may train beside it."""

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from torch import Tensor, nn
from torch.nn import functional

from bioembed_drl.base.scenes import BANDS
from bioembed_drl.inputs import Array
from bioembed_drl.layers import QUIET_LOG_STD, Conv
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


def levels_of(mel: Array) -> Array:
    levels: Array = np.maximum(mel - mel.max() + np.float32(_RANGE), 0)
    return levels


def views_of(mel: Array) -> Array:
    """(3, bands, frames): the level, what is not smooth in frequency, and what is not steady."""
    level = levels_of(mel)
    detail = level - uniform_filter1d(level, 15, axis=0, mode="nearest")
    change = level - uniform_filter1d(level, 21, axis=1, mode="nearest")
    views: Array = np.stack([level / 3, detail * 1.5, change * 1.5])
    return views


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

    def forward(self, views: Tensor, frames: Tensor) -> Posterior:
        """`views` is (clips, 3, bands, frames), with zeros after each clip's own `frames`."""
        maps = self.picture(views.contiguous(memory_format=torch.channels_last))
        mask = step_mask(frames, views)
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
        products = torch.cat(lagged, dim=1).flatten(1)
        roots = products * (products.square() + 1e-3).rsqrt().sqrt()  # a signed square root
        return torch.cat([(features * weights).sum(dim=1), features.amax(dim=1), roots / 2], dim=1)


class GlobalHalf(nn.Module):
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

    def encode(self, views: Tensor, mask: Tensor) -> Posterior:
        coarse = functional.max_pool2d(views, (4, 1)).flatten(1, 2).mT
        steps = self.first(coarse.reshape(len(views), mask.shape[1], -1))
        return Posterior(*self.timing(self.encoder(steps, mask)).chunk(2, dim=-1))

    def decode(self, timing: Tensor, local: Tensor, mask: Tensor) -> Tensor:
        """(clips, bands, frames)"""
        scale, shift = self.of_local(local)[:, None].chunk(2, dim=-1)
        steps = self.of_timing(timing, mask) * (1 + scale) + shift
        for block in self.decoder:
            steps = block(steps, mask)
        picture: Tensor = self.last(steps).reshape(len(steps), -1, BANDS).mT
        return picture


def step_mask(frames: Tensor, views: Tensor) -> Tensor:
    return torch.arange(0, views.shape[3], STRIDE, device=frames.device) < frames[:, None]


def followed_by_silence(mel: Array, device: torch.device) -> tuple[Tensor, Tensor]:
    """One clip's views and length. Silence follows it, as it did most clips in training."""
    frames = mel.shape[1]
    views = np.pad(views_of(mel), ((0, 0), (0, 0), (0, STRIDE + -frames % STRIDE)))
    return torch.from_numpy(views)[None].to(device), torch.tensor([frames], device=device)


@torch.inference_mode()
def local_code(encoder: LocalEncoder, mel: Array) -> Array:
    vector: Array = encoder(*followed_by_silence(mel, encoder.log_std.device)).mean[0].cpu().numpy()
    return vector
