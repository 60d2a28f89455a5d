"""The network of `drl-base`, as functions of arrays.

It is written once, in what NumPy and torch have in common. Training and a GPU use torch, and a
processor uses NumPy, which spares a run the seconds that torch takes to import. Clips come as
(clips, frames, bands, planes), with zeros after each one's own frames.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from bioembed_drl.base.planes import STRIDE, Array, planes_of, room_for

PICTURE_STRIDES = ((2, 2), (1, 2), (2, 1))  # in time and in frequency
BLOCKS = 2
LAGS = (0, 1, 2, 4)
_EPSILON = 1e-5  # of torch's norms

Tensor = Any  # of NumPy or of torch


@dataclass(frozen=True)
class Backend:
    """`convolution` takes maps, a kernel, a bias and strides, and rectifies its result."""

    xp: ModuleType
    convolution: Callable[[Tensor, Tensor, Tensor, tuple[int, int]], Tensor]


@dataclass(frozen=True)
class Network:
    """Its weights are laid out to be multiplied from the right: (time, frequency, inputs,
    outputs), or the end of that."""

    weights: Mapping[str, Tensor]
    backend: Backend

    @classmethod
    def of(cls, stored: Mapping[str, Tensor], backend: Backend) -> "Network":
        """From weights as torch keeps them. Each batch norm is folded into the layer before it."""
        weights = dict(stored)
        norms = {f"local.picture.{n}.0.": f"local.picture.{n}.1." for n in range(3)}
        for layer, norm in (norms | {"local.last.": "local.centre."}).items():
            if norm + "running_var" in stored:
                kernel, bias = stored[layer + "weight"], stored.get(layer + "bias", 0)
                scale = (stored[norm + "running_var"] + _EPSILON) ** -0.5
                scale = scale * stored.get(norm + "weight", 1)
                weights[layer + "weight"] = kernel * scale.reshape(-1, *[1] * (kernel.ndim - 1))
                bias = (bias - stored[norm + "running_mean"]) * scale
                weights[layer + "bias"] = bias + stored.get(norm + "bias", 0)
        for name, values in weights.items():
            if values.ndim > 1:
                axes = tuple(range(values.ndim))
                weights[name] = backend.xp.moveaxis(values, axes, axes[::-1])
        return cls(weights, backend)

    @property
    def draws_envelope(self) -> bool:
        return "envelope.last.weight" in self.weights

    def from_numpy(self, array: Array) -> Tensor:
        return self.backend.xp.asarray(array, device=self.weights["local.norm.bias"].device)

    def to_numpy(self, tensor: Tensor) -> Array:
        return np.asarray(self.backend.xp.asarray(tensor, device="cpu"))

    def inputs(self, mels: Sequence[Array]) -> tuple[Tensor, Tensor]:
        """The clips' planes, and how many frames are each one's own."""
        frames = [mel.shape[1] for mel in mels]
        count = self.weights["local.picture.0.0.weight"].shape[2]
        planes = planes_of(mels, room_for(max(frames)), count)
        return self.from_numpy(planes), self.from_numpy(np.array(frames, np.float32))

    def steps(self, planes: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
        """(clips, steps, channels) of what is heard, and a mask that is 1 at a clip's own steps."""
        xp, maps = self.backend.xp, planes
        for layer, strides in enumerate(PICTURE_STRIDES):
            maps = self.backend.convolution(maps, *self._of(f"local.picture.{layer}.0"), strides)
        frames = frames[:, None, None]
        starts = xp.arange(0, planes.shape[1], STRIDE, device=planes.device)
        mask = xp.asarray(starts[:, None] < frames, dtype=xp.float32)
        # A mean forgets how long a call is. For a song, the network learns to ignore this.
        length = self._linear("local.of_length", xp.log(frames.clip(max=160) / 64))
        steps = self._linear("local.flatten", maps.reshape(*maps.shape[:2], -1)) + length
        for block in range(BLOCKS):
            active = self._norm(f"local.blocks.{block}.norm", steps).clip(min=0) * mask
            taps = xp.concatenate([self._later(active, -1), active, self._later(active, 1)], axis=2)
            kernel, bias = self._of(f"local.blocks.{block}.convolution")
            steps = steps + taps @ kernel.reshape(-1, len(bias)) + bias
        return self._norm("local.norm", steps), mask

    def pooled(self, steps: Tensor, mask: Tensor) -> Tensor:
        """What the notes look like, and which follows which, wherever and however often they come.

        The gate learns to shut out the steps that hold only background.
        """
        xp = self.backend.xp
        gate = mask / (1 + xp.exp(-self._linear("local.gate", steps).clip(min=-60)))
        shares = gate / (gate.sum(axis=1, keepdims=True) + 1e-6)
        features = self._linear("local.widen", steps).clip(min=0) * mask
        paired = self._linear("local.pair", steps) * (shares + 1e-9) ** 0.5 * mask
        lagged = xp.concatenate([paired.mT @ self._later(paired, lag) for lag in LAGS], axis=1)
        roots = lagged * (lagged * lagged + 1e-3) ** -0.25 / 2  # signed, with a finite slope at 0
        parts = (shares.mT @ features, xp.amax(features, axis=1), roots)
        return xp.concatenate([part.reshape(len(part), -1) for part in parts], axis=1)

    def code(self, name: str, features: Tensor) -> Tensor:
        """Each clip is a product of its own, so that no sum is rounded by the size of the batch."""
        return self._linear(f"{name}.last", features[:, None])[:, 0]

    def envelope(self, steps: Tensor, planes: Tensor) -> Tensor:
        """(clips, frames) logits of how loud the animal is, without noise, echo or others."""
        xp = self.backend.xp
        # A step is four frames long, so the finer timing has to come from the picture itself.
        loudest = planes
        while half := loudest.shape[2] // 2:  # NumPy's own maximum is slow along a middle axis
            loudest = xp.maximum(loudest[:, :, :half], loudest[:, :, half:])
        loudest = loudest.reshape(*steps.shape[:2], -1)
        given = [steps, self._later(loudest, -1), loudest, self._later(loudest, 1)]
        hidden = self._linear("envelope.first", xp.concatenate(given, axis=2))
        return self._linear("envelope.last", hidden.clip(min=0)).reshape(len(steps), -1)

    def _of(self, layer: str) -> tuple[Tensor, Tensor]:
        return self.weights[layer + ".weight"], self.weights[layer + ".bias"]

    def _linear(self, layer: str, steps: Tensor) -> Tensor:
        weight, bias = self._of(layer)
        return steps @ weight + bias

    def _norm(self, layer: str, steps: Tensor) -> Tensor:
        weight, bias = self._of(layer)
        centred = steps - steps.mean(axis=-1, keepdims=True)
        variance = (centred * centred).mean(axis=-1, keepdims=True)
        return centred * (variance + _EPSILON) ** -0.5 * weight + bias

    def _later(self, steps: Tensor, lag: int) -> Tensor:
        xp = self.backend.xp
        silence = xp.zeros_like(steps[:, : abs(lag)])
        parts = [steps[:, lag:], silence] if lag >= 0 else [silence, steps[:, :lag]]
        return xp.concatenate(parts, axis=1)
