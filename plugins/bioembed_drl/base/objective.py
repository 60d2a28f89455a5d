"""The loss of `drl-base`."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from bioembed_drl.base.channel import Recording
from bioembed_drl.base.generator import LENGTHS, padded, recordings
from bioembed_drl.base.network import STRIDE, GlobalHalf, LocalEncoder, step_mask, views_of
from bioembed_drl.losses import Terms, contrastive_error, kl_per_frame

_TEMPERATURE = 0.1
_RECONSTRUCTION_WEIGHT = 10.0
# Nats a step, which is 0.4 a frame as in the paper. Only what goes beyond is paid for.
_TIMING_CAPACITY = 0.4 * STRIDE
_LOCAL_KL_WEIGHT = 1e-4


def generated_terms(
    local: LocalEncoder, other: GlobalHalf | None, types: int, rng: np.random.Generator
) -> Terms:
    frames = int(rng.choice(LENGTHS))
    heard = [recording for _, recording in recordings(types, 2, frames, rng)]
    return terms_of(heard[::2] + heard[1::2], frames, local, other)


def terms_of(
    heard: Sequence[Recording], frames: int, local: LocalEncoder, other: GlobalHalf | None
) -> Terms:
    """The second half of `heard` holds another rendition of each type in the first."""
    device = local.log_std.device
    views = torch.from_numpy(padded([views_of(each.mel) for each in heard], frames)).to(device)
    lengths = torch.tensor([each.mel.shape[1] for each in heard], device=device)
    code = local(views, lengths)
    contrastive = contrastive_error(code.mean, _TEMPERATURE)
    if other is None:
        return {"loss": contrastive, "contrastive": contrastive}
    # Each sound is drawn, without its channel, from its own timing and its partner's local code.
    clean = torch.from_numpy(padded([each.clean for each in heard], frames)).to(device)
    mask = step_mask(lengths, views)
    timing = other.encode(views, mask)
    drawn = other.decode(timing.sample(), code.sample().roll(len(heard) // 2, dims=0), mask)
    errors = functional.mse_loss(drawn, _picture(clean), reduction="none").mean(dim=1)
    terms = {
        "contrastive": contrastive,
        "reconstruction": errors[mask.repeat_interleave(STRIDE, dim=1)].mean(),
        "kl_global": kl_per_frame(timing, mask),
        "kl_local": code.kl().sum(dim=1).mean(),
    }
    loss = contrastive + _RECONSTRUCTION_WEIGHT * terms["reconstruction"]
    loss = loss + (terms["kl_global"] - _TIMING_CAPACITY).relu()
    return {"loss": loss + _LOCAL_KL_WEIGHT * terms["kl_local"], **terms}


def _picture(power: Tensor) -> Tensor:
    """From 0, at 35 dB below the peak, to 2."""
    return (power.clamp(min=1e-30).log() / 4 + 2).relu()
