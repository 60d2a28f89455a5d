"""Train `drl-base` on generated sounds, starting from the first model."""

from dataclasses import asdict, astuple, dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from bioembed.plugin import output_files, torch_device
from bioembed_drl.base.codes import FORMAT
from bioembed_drl.base.generator import families
from bioembed_drl.base.muon import Muon
from bioembed_drl.base.network import EnvelopeDecoder, LocalEncoder, network_of
from bioembed_drl.base.readout import last_layers
from bioembed_drl.base.shipped import shipped_file
from bioembed_drl.losses import LossTerms, contrastive_error
from bioembed_drl.training import Report, adamw, seeded, train

_PLANES = 4
_TEMPERATURE = 0.07
_ENVELOPE_WEIGHT = 3.0
_READOUT_BATCHES = 200


@dataclass(frozen=True, kw_only=True)
class Pretraining:
    steps: int
    encoders: str
    seed: int = 0
    learning_rate: float = 2.5e-3

    def rate_at(self, step: int) -> float:
        """It rises quickly, holds, and falls to nothing over the last 60% of the steps."""
        rising, falling = min(50, 0.2 * self.steps), 0.6 * self.steps
        return self.learning_rate * min((step + 1) / rising, 1, (self.steps - step) / falling)


def pretrain(recipe: Pretraining, out: Path, report: Report, device: str = "auto") -> None:
    """Write the weights to `out`. A killed run resumes from its own checkpoint beside it."""
    output = output_files("drl-pretrain", out.parent, out.name, looks_ours=_is_pretrained)
    output.check()
    checkpoint = out.with_name(f"{out.name}.{'-'.join(map(str, astuple(recipe)))}.checkpoint")
    content = _file_of(_trained(recipe, checkpoint, report, torch_device(device)), recipe)
    with output.writing() as scratch:
        (scratch / out.name).write_bytes(content)
    checkpoint.unlink(missing_ok=True)


def _trained(
    recipe: Pretraining, checkpoint: Path, report: Report, device: torch.device
) -> nn.ModuleDict:
    with seeded(recipe.seed):
        modules = _first_model_widened(recipe.encoders).to(device)
    optimisers = (
        Muon(filter(_is_matrix, modules.parameters())),
        adamw((each for each in modules.parameters() if not _is_matrix(each)), weight_decay=0),
    )
    train(
        modules,
        lambda _, rng: _terms(modules, rng),
        optimisers,
        [recipe.rate_at(step) for step in range(recipe.steps)],
        seeds=[recipe.seed],
        checkpoint=checkpoint,
        report=report,
    )
    return modules


def _first_model_widened(encoders: str) -> nn.ModuleDict:
    """It starts out deaf to the new plane."""
    modules = nn.ModuleDict({"local": LocalEncoder(_PLANES)})
    first, kernel = load_file(shipped_file(1)), "local.picture.0.0.weight"
    first[kernel] = functional.pad(first[kernel], (0, 0, 0, 0, 0, 1))
    modules.load_state_dict({name: first[name] for name in modules.state_dict()})
    if encoders == "both":
        modules["envelope"] = EnvelopeDecoder(_PLANES)
    return modules


def _terms(modules: nn.Module, rng: np.random.Generator) -> LossTerms:
    """Each recording must find its partner, and draw its envelope as it left the animal."""
    network, pooled, drawn, true = network_of(modules), [], [], []
    for sounds in families(rng):
        planes, frames = network.inputs([sound.mel for sound in sounds])
        steps, mask = network.steps(planes, frames)
        pooled.append(network.pooled(steps, mask))
        if network.draws_envelope:
            own = torch.arange(planes.shape[1], device=planes.device) < frames[:, None]
            drawn.append(network.envelope(steps, planes)[own])
            true += [sound.envelope for sound in sounds]
    codes = network.code("local", torch.cat(pooled))
    codes = functional.batch_norm(codes, None, None, training=True)
    contrastive = contrastive_error(torch.cat([codes[::2], codes[1::2]]), _TEMPERATURE)
    if not drawn:
        return {"loss": contrastive, "contrastive": contrastive}
    target = torch.from_numpy(np.concatenate(true)).to(codes.device)
    envelope = functional.binary_cross_entropy_with_logits(torch.cat(drawn), target)
    loss = contrastive + _ENVELOPE_WEIGHT * envelope
    return {"loss": loss, "contrastive": contrastive, "envelope": envelope}


@torch.no_grad()
def _file_of(modules: nn.Module, recipe: Pretraining) -> bytes:
    weights = {name: each.cpu().numpy() for name, each in modules.state_dict().items()}
    weights |= last_layers(network_of(modules), min(recipe.steps, _READOUT_BATCHES), recipe.seed)
    stored = {
        name: np.array(each, np.float16 if each.ndim > 1 else np.float32, order="C")
        for name, each in weights.items()
    }
    return save(
        stored, {k: str(value) for k, value in {"format": FORMAT, **asdict(recipe)}.items()}
    )


def _is_pretrained(path: Path) -> bool:
    return path.is_file() and b'"local.of_length.weight"' in path.read_bytes()


def _is_matrix(parameter: Tensor) -> bool:
    return parameter.ndim > 1 and min(parameter.shape[:2]) > 2
