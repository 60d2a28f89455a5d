"""The loss of each model, with its terms by name. `loss` is the one that is minimised."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from bioembed_drl.base.autoencoder import BaseAutoencoder, decoder_target, step_mask
from bioembed_drl.base.channel import Recording
from bioembed_drl.base.planes import STRIDE
from bioembed_drl.inputs import padded
from bioembed_drl.layers import Mask, masked_mean
from bioembed_drl.networks import Autoencoder, Posterior
from bioembed_drl.options import MOST_UNITS, DrlOptions, VaeOptions

LossTerms = dict[str, Tensor]

_BASE_TEMPERATURE = 0.1
_BASE_RECONSTRUCTION_WEIGHT = 10.0
# Nats a step, which is 0.4 a frame as in the paper. Only what goes beyond is paid for.
_BASE_GLOBAL_CAPACITY = 0.4 * STRIDE
_BASE_LOCAL_WEIGHT = 1e-4


def reconstruction_error(decoded: Tensor, songs: Tensor, mask: Mask) -> Tensor:
    """The mean of a Laplace and a Gaussian likelihood, summed over bands, per frame."""
    error = decoded - songs
    return masked_mean((0.5 * error.abs() + 0.25 * error.square()).sum(dim=-1), mask).mean()


def kl_per_frame(timing: Posterior, mask: Mask) -> Tensor:
    return masked_mean(timing.kl().sum(dim=-1), mask).mean()


def contrastive_error(means: Tensor, temperature: float) -> Tensor:
    """Each view must pick its pair, which is in the batch's other half, among all other views."""
    with torch.autocast(means.device.type, enabled=False):
        unit = functional.normalize(means, dim=1)
        itself = torch.eye(len(unit), dtype=torch.bool, device=unit.device)
        logits = (unit @ unit.T / temperature).masked_fill(itself, -torch.inf)
        pairs = torch.arange(len(unit), device=unit.device).roll(len(unit) // 2)
        return functional.cross_entropy(logits, pairs)


def capacity_share(step: int, options: DrlOptions) -> float:
    """Capacities rise from 0 at step 0, by default over a tenth of the steps."""
    ramp = options.steps // 10 if options.ramp_steps is None else options.ramp_steps
    return min(step / ramp, 1.0) if ramp else 1.0


def _global_weight_share(step: int, options: DrlOptions) -> float:
    """A ceiling that bites from the start empties the global code, and nothing refills it."""
    return min(2 * step / options.steps, 1.0) ** 3 if options.loss == "ceiling" else 1.0


def drl_terms(
    network: Autoencoder, songs: Tensor, mask: Mask, views: Tensor, options: DrlOptions, step: int
) -> LossTerms:
    limits, share = options.capacities, capacity_share(step, options)
    # The published loss pulls the KL up to its capacity too. A ceiling only holds it down.
    excess = torch.abs if options.loss == "published" else torch.relu
    local = network.encode_local(views)
    terms = {"kl_local": local.kl().sum(dim=-1).mean()}
    loss = limits.local_weight * excess(terms["kl_local"] - share * limits.local_capacity)
    if options.encoders == "both":
        timing = network.encode_global(songs, mask)
        decoded = network.decode(timing.sample(), local.sample()[: len(songs)], mask)
        terms["kl_global"] = kl_per_frame(timing, mask)
        terms["reconstruction"] = reconstruction_error(decoded, songs, mask)
        over = excess(terms["kl_global"] - share * limits.global_capacity)
        loss = (
            loss
            + terms["reconstruction"]
            + limits.global_weight * _global_weight_share(step, options) * over
        )
    if options.contrastive:
        means = local.mean[:, :MOST_UNITS] if options.sparsity else local.mean
        terms["contrastive"] = contrastive_error(means, options.temperature)
        loss = loss + options.contrastive * terms["contrastive"]
    if options.sparsity:
        # Under a ceiling the KL spreads over all units, unless most of them have to pay for it.
        terms["kl_spare"] = local.kl()[:, MOST_UNITS:].sum(dim=-1).mean()
        loss = loss + options.sparsity * terms["kl_spare"]
    return {"loss": loss, **terms}


def vae_terms(network: Autoencoder, songs: Tensor, mask: Mask, options: VaeOptions) -> LossTerms:
    timing = network.encode_global(songs, mask)
    error = reconstruction_error(network.decode(timing.sample(), mask=mask), songs, mask)
    kl = kl_per_frame(timing, mask)
    return {"loss": error + options.kl_weight * kl, "reconstruction": error, "kl": kl}


def base_terms(network: BaseAutoencoder, sounds: Sequence[Recording]) -> LossTerms:
    """The second half of `sounds` holds another rendition of each type in the first."""
    planes, lengths = network.inputs([each.mel for each in sounds])
    local = network.encode_local(planes, lengths)
    contrastive = contrastive_error(local.mean, _BASE_TEMPERATURE)
    if "global" not in network:
        return {"loss": contrastive, "contrastive": contrastive}
    # Each sound is drawn, without its channel, from its own timing and its partner's local code.
    clean = padded([each.clean.T for each in sounds], planes.device, planes.shape[1])[0].mT
    mask, global_network = step_mask(lengths, planes), network.global_network
    timing = global_network.encode(planes, mask)
    drawn = global_network.decode(timing.sample(), local.sample().roll(len(sounds) // 2, 0), mask)
    errors = functional.mse_loss(drawn, decoder_target(clean), reduction="none").mean(dim=1)
    terms = {
        "contrastive": contrastive,
        "reconstruction": errors[mask.repeat_interleave(STRIDE, dim=1)].mean(),
        "kl_global": kl_per_frame(timing, mask),
        "kl_local": local.kl().sum(dim=1).mean(),
    }
    loss = contrastive + _BASE_RECONSTRUCTION_WEIGHT * terms["reconstruction"]
    loss = loss + (terms["kl_global"] - _BASE_GLOBAL_CAPACITY).relu()
    return {"loss": loss + _BASE_LOCAL_WEIGHT * terms["kl_local"], **terms}
