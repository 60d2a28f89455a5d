"""Stand-ins for the slowest parts of a transformers model on a CPU. They compute the same."""

import platform
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_FRAMES_AT_ONCE = 1024  # of the second layer: the first is then never in memory whole
_ROWS_ROUNDED_TO = 10  # oneDNN compiles and keeps a kernel for each number of rows


def tune_for_cpu(model: Any, *, mixed: bool) -> None:
    """Change the model in place. With `mixed`, it must then run under bfloat16 autocast."""
    if Features.can_replace(model.config) and not mixed:
        model.feature_extractor = Features(model.feature_extractor.conv_layers)
    for parent in list(model.encoder.layers.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear) and mixed:
                child.bfloat16()  # autocast would convert the weights anew for every clip
            elif isinstance(child, nn.Linear) and Packed.available():
                setattr(parent, name, Packed(child))


class Packed(nn.Module):
    """A linear layer whose weights are put in the kernel's own order once, not on each call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 150)
        self._bias = linear.bias.detach()

    @staticmethod
    def available() -> bool:
        x86 = platform.machine().lower() in ("x86_64", "amd64")
        needed = "_reorder_linear_weight", "_linear_pointwise"
        return x86 and all(hasattr(torch.ops.mkldnn, name) for name in needed)

    def forward(self, input: Tensor) -> Tensor:
        rows = input.flatten(0, -2)
        padded = functional.pad(rows, (0, 0, 0, -len(rows) % _ROWS_ROUNDED_TO))
        linear = torch.ops.mkldnn._linear_pointwise
        output: Tensor = linear(padded, self._weight, self._bias, "none", [], "")
        return output[: len(rows)].view(*input.shape[:-1], -1)


class Features(nn.Module):
    """The base models' convolutions, as matrix products on (frames, channels)."""

    def __init__(self, layers: Any) -> None:
        super().__init__()
        self._first, self._norm = layers[0].conv, layers[0].layer_norm
        self._taps = [layer.conv.weight.detach().permute(2, 1, 0).contiguous() for layer in layers]

    @staticmethod
    def can_replace(config: Any) -> bool:
        later = set(zip(config.conv_kernel[1:], config.conv_stride[1:], strict=True))
        plain = config.feat_extract_activation == "gelu" and not config.conv_bias
        halving = bool(later) and later <= {(2, 2), (3, 2)}
        return config.feat_extract_norm == "group" and plain and halving

    def forward(self, audio: Tensor) -> Tensor:
        return torch.stack([self._of_one(clip) for clip in audio]).mT

    def _of_one(self, clip: Tensor) -> Tensor:
        patches = clip.unfold(0, self._first.kernel_size[0], self._first.stride[0])
        patches, weight = self._with_norm_folded(patches)
        second, parts = self._taps[1], []
        for start in range(0, len(patches) - len(second) + 1, 2 * _FRAMES_AT_ONCE):
            some = patches[start : start + 2 * _FRAMES_AT_ONCE + len(second) - 2]
            first = functional.gelu(torch.addmm(self._norm.bias, some, weight))
            parts.append(_halved(first, second))
        frames = torch.cat(parts)
        for taps in self._taps[2:]:
            frames = _halved(frames, taps)
        return frames

    def _with_norm_folded(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Each channel's variance over time follows from the covariance of the few samples."""
        centred = patches.double() - patches.double().mean(dim=0)
        weight = self._taps[0][:, 0].double()
        variance = (weight * (centred.T @ centred @ weight)).sum(dim=0) / len(centred)
        scale = self._norm.weight * (variance + self._norm.eps).rsqrt()
        return centred.float(), (weight * scale).float()


def _halved(frames: Tensor, taps: Tensor) -> Tensor:
    """A convolution of stride 2, and GELU. With three taps, two outputs share one product."""
    kernel = len(taps)
    count = (len(frames) - kernel) // 2 + 1
    if kernel == 2:
        return functional.gelu(frames[: 2 * count].view(count, -1) @ taps.flatten(0, 1))
    fives = functional.pad(frames, (0, 0, 0, 2)) if count % 2 else frames
    a, b, c, d, e = fives.unfold(0, 5, 4).unbind(dim=2)
    shared = c @ (taps[0] + taps[2])
    first = torch.addmm(shared, a - c, taps[0]).addmm_(b, taps[1])
    second = shared.addmm_(e - c, taps[2]).addmm_(d, taps[1])
    return functional.gelu(torch.stack([first, second], dim=1).flatten(0, 1)[:count])
