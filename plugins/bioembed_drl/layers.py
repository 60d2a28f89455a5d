"""Layers on (songs, frames, channels). A mask marks the real frames; None means all of them."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

Mask = Tensor | None

# A code that starts with this little noise is of use to the decoder at once.
QUIET_LOG_STD = -2.0


class Conv(nn.Conv1d):
    """Keeps the length. Padding is zeroed first, so a song ends as it would in a batch of one."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 1) -> None:
        super().__init__(inputs, outputs, kernel, padding=kernel // 2)

    def forward(self, input: Tensor, mask: Mask = None) -> Tensor:
        if self.kernel_size == (1,):
            return functional.linear(input, self.weight[:, :, 0], self.bias)
        if mask is not None:
            input = input.masked_fill(~mask[..., None], 0)
        # As a channels-last picture one frame high, nothing has to be copied.
        picture = input[:, None].permute(0, 3, 1, 2)
        padding = (0, self.kernel_size[0] // 2)
        output = functional.conv2d(picture, self.weight[:, :, None], self.bias, padding=padding)
        return output.permute(0, 2, 3, 1)[:, 0]


class BatchNorm(nn.BatchNorm1d):
    def forward(self, input: Tensor, mask: Mask = None) -> Tensor:
        if mask is None:
            return super().forward(input.flatten(0, 1).contiguous()).view_as(input)
        real = super().forward(input[mask])
        return real.new_zeros(input.shape).index_put((mask,), real)


class LayerNorm(nn.LayerNorm):
    """Each frame is normalised alone, so the mask is not needed."""

    def forward(self, input: Tensor, mask: Mask = None) -> Tensor:
        return super().forward(input)


class Block(nn.Module):
    """Twice ReLU, norm and convolution, with or without a learned shortcut."""

    def __init__(
        self, width: int, kernel: int, norm: Callable[[int], nn.Module], *, shortcut: bool
    ) -> None:
        super().__init__()
        self.norms = nn.ModuleList(norm(width) for _ in range(2))
        self.convs = nn.ModuleList(Conv(width, width, kernel) for _ in range(2))
        self.shortcut = Conv(width, width) if shortcut else None

    def forward(self, frames: Tensor, mask: Mask = None) -> Tensor:
        hidden = frames
        for norm, conv in zip(self.norms, self.convs, strict=True):
            hidden = conv(norm(hidden.relu(), mask), mask)
        return hidden if self.shortcut is None else hidden + self.shortcut(frames)


class Attention(nn.Module):
    """Two-headed self-attention, then a convolutional feed-forward part."""

    def __init__(self, width: int, inner: int, kernel: int, dropout: float) -> None:
        super().__init__()
        self.queries_keys_values = nn.Linear(width, 3 * width)
        self.projection = nn.Linear(width, width)
        self.widen, self.narrow = Conv(width, inner, kernel), Conv(inner, width)
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, frames: Tensor, mask: Mask = None) -> Tensor:
        parts = self.queries_keys_values(frames).unflatten(2, (3, 2, -1)).unbind(2)
        queries, keys, values = (part.transpose(1, 2) for part in parts)
        visible = None if mask is None else mask[:, None, None]
        attended = functional.scaled_dot_product_attention(queries, keys, values, visible)
        attended = self.projection(attended.transpose(1, 2).flatten(2))
        frames = self.first_norm(frames + self.dropout(attended))
        fed = self.narrow(self.widen(frames, mask).relu_())
        output: Tensor = self.second_norm(frames + self.dropout(fed))
        return output


def start_as_identity(network: nn.Module) -> None:
    """Silence each branch that has a shortcut around it. Training brings it in."""
    for layer in network.modules():
        if isinstance(layer, Attention):
            nn.init.zeros_(layer.projection.weight)
            nn.init.zeros_(layer.narrow.weight)
        elif isinstance(layer, Block) and layer.shortcut is not None:
            nn.init.zeros_(layer.get_parameter("convs.1.weight"))
            nn.init.dirac_(layer.shortcut.weight)


def positions(frames: Tensor) -> Tensor:
    """Sinusoids to add to `frames`: sines in the even channels, cosines in the odd ones."""
    _, length, width = frames.shape
    rates = torch.exp(torch.arange(0, width, 2, device=frames.device) * -math.log(10_000) / width)
    angles = torch.arange(length, device=frames.device)[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


def signed_root(values: Tensor, softness: float) -> Tensor:
    """A signed square root whose slope at 0 is finite."""
    return values * (values.square() + softness).rsqrt().sqrt()


def masked_mean(values: Tensor, mask: Mask) -> Tensor:
    """The mean of (songs, frames) over each song's own frames."""
    if mask is None:
        return values.mean(dim=1)
    return values.masked_fill(~mask, 0).sum(dim=1) / mask.sum(dim=1)
