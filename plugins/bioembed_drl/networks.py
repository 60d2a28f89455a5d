"""The two encoders and the decoder."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from bioembed_drl.layers import (
    QUIET_LOG_STD,
    Attention,
    BatchNorm,
    Block,
    Conv,
    LayerNorm,
    Mask,
    positions,
    start_as_identity,
)
from bioembed_drl.local_encoders import LOCAL_UNITS, AveragingEncoder, LaggedEncoder
from bioembed_drl.options import MOST_UNITS

# Lets the loudness of a template switch on and off within the first steps.
_GAIN = 3.0


@dataclass(frozen=True, kw_only=True)
class Size:
    """The numbers, but for `local_width`, describe the global encoder and the decoder.

    With `head_start` all have shortcuts throughout and begin nearly linear, with a quiet global
    code. Without it, a few hundred steps leave a decoder that draws the mean and ignores its input.
    `templates` are spectra that the decoder reads off the local vector and mixes in each frame.
    `timing_units` stand in for `global_units` beside a local encoder. A fraction of a nat that is
    spread over many units is drowned by their noise, and the decoder gives up on it.
    """

    local_width: int
    width: int
    global_units: int
    attention_layers: int
    inner_width: int
    inner_kernel: int
    dropout: float
    head_start: bool
    local_encoder: type[AveragingEncoder | LaggedEncoder] = AveragingEncoder
    templates: int = 0
    timing_units: int | None = None


# Stored models depend on these. Add a size rather than change one.
SIZES = {
    "paper": Size(
        local_width=256,
        width=256,
        global_units=128,
        attention_layers=2,
        inner_width=1024,
        inner_kernel=9,
        dropout=0.2,
        head_start=False,
    ),
    "small": Size(
        local_width=96,
        width=48,
        global_units=32,
        attention_layers=1,
        inner_width=96,
        inner_kernel=3,
        dropout=0.0,
        head_start=True,
    ),
}
SIZES["lagged"] = replace(
    SIZES["small"], local_encoder=LaggedEncoder, local_width=40, templates=6, timing_units=2
)


class Posterior(NamedTuple):
    """A diagonal Gaussian."""

    mean: Tensor
    log_std: Tensor

    @classmethod
    def joined(cls, batches: Iterable[Self]) -> Self:
        return cls(*(torch.cat(parts) for parts in zip(*batches, strict=True)))

    def sample(self) -> Tensor:
        return self.mean + self.log_std.exp() * torch.randn_like(self.mean)

    def kl(self) -> Tensor:
        """Each unit's divergence from a standard normal, in nats."""
        return 0.5 * (self.mean.square() + (2 * self.log_std).exp() - 1) - self.log_std


class FrameNetwork(nn.Module):
    """Frames to frames: the shape that the global encoder and the decoder share."""

    def __init__(self, inputs: int, outputs: int, size: Size, *, decoder: bool) -> None:
        super().__init__()
        norm = LayerNorm if decoder else BatchNorm
        self.first = Conv(inputs, size.width)
        shortcut = decoder or size.head_start
        self.blocks = nn.ModuleList(Block(size.width, 3, norm, shortcut=shortcut) for _ in range(2))
        self.norm = norm(size.width)
        self.attention = nn.ModuleList(
            Attention(size.width, size.inner_width, size.inner_kernel, size.dropout)
            for _ in range(size.attention_layers)
        )
        self.last = Conv(size.width, outputs)
        if size.head_start and not decoder and self.last.bias is not None:
            nn.init.constant_(self.last.bias[outputs // 2 :], QUIET_LOG_STD)

    def forward(self, frames: Tensor, mask: Mask = None) -> Tensor:
        hidden = self.first(frames)
        for block in self.blocks:
            hidden = block(hidden, mask)
        hidden = self.norm(hidden.relu(), mask) + positions(hidden)
        for layer in self.attention:
            hidden = layer(hidden, mask)
        output: Tensor = self.last(hidden)
        return output.float()


class Templates(nn.Module):
    """A direct way from the local vector to the picture: it gives the spectra, and the decoder's
    last channels say how loud each is. Through the decoder alone, that takes long to learn."""

    def __init__(self, count: int, bands: int) -> None:
        super().__init__()
        self.shape = count, bands
        self.spectra = nn.Linear(MOST_UNITS, count * bands)
        nn.init.zeros_(self.spectra.weight)

    def forward(self, decoded: Tensor, local: Tensor) -> Tensor:
        loudness, rest = decoded[..., : self.shape[0]], decoded[..., self.shape[0] :]
        spectra = self.spectra(local[:, :MOST_UNITS]).unflatten(1, self.shape).float()
        mixed: Tensor = functional.softplus(loudness * _GAIN) @ spectra
        return rest + mixed.float()


class Autoencoder(nn.Module):
    """`drl` has both encoders and `vae` the global one. The local one alone needs no decoder."""

    def __init__(self, bands: int, size: Size, *, local: bool, frames: bool = True) -> None:
        super().__init__()
        if local:
            self.local_encoder = size.local_encoder(bands, size.local_width)
            # Nats for each local unit, measured on the training songs once training ends.
            self.information = nn.Buffer(torch.zeros(LOCAL_UNITS))
        if frames:
            units = size.timing_units if local and size.timing_units else size.global_units
            codes = units + LOCAL_UNITS * local
            self.global_encoder = FrameNetwork(bands, 2 * units, size, decoder=False)
            count = size.templates * local
            self.decoder = FrameNetwork(codes, bands + count, size, decoder=True)
            self.templates = Templates(count, bands) if count else None
            if count:
                # Most local units are noise, which would drown the timing code from the start.
                nn.init.zeros_(self.decoder.first.weight[:, units:])
        if size.head_start:
            start_as_identity(self)

    def encode_local(self, frames: Tensor) -> Posterior:
        return Posterior(*self.local_encoder(frames).chunk(2, dim=-1))

    def encode_global(self, frames: Tensor, mask: Mask = None) -> Posterior:
        return Posterior(*self.global_encoder(frames, mask).chunk(2, dim=-1))

    def decode(self, timing: Tensor, local: Tensor | None = None, mask: Mask = None) -> Tensor:
        if local is not None:
            timing = torch.cat([timing, local[:, None].expand(-1, timing.shape[1], -1)], dim=-1)
        output: Tensor = self.decoder(timing, mask)
        if self.templates is not None:
            output = self.templates(output, local)
        return output
