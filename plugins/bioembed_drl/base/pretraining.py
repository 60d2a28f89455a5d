"""Train `drl-base` from nothing. All that is random follows from the seed and the step."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save
from torch import nn

from bioembed import InputError
from bioembed.plugin import atomic_path
from bioembed_drl.base.network import GlobalHalf, LocalEncoder
from bioembed_drl.base.objective import generated_terms
from bioembed_drl.base.optimiser import Optimiser
from bioembed_drl.training import seeded

FORMAT = 1
_STEPS_BETWEEN_CHECKPOINTS = 100


@dataclass(frozen=True, kw_only=True)
class Pretraining:
    """`types` are drawn for each step, and two recordings of each."""

    steps: int
    encoders: str
    seed: int = 0
    types: int = 48
    learning_rate: float = 4e-3


def learning_rate(step: int, steps: int, highest: float) -> float:
    """It rises quickly, holds, and falls to nothing over the last 60% of the steps."""
    return highest * min((step + 1) / min(50, 0.2 * steps), 1, (steps - step) / (0.6 * steps))


def pretrain(
    recipe: Pretraining, out: Path, report: Callable[[int, Mapping[str, float]], None]
) -> None:
    """Write the weights to `out`. A killed run resumes from a checkpoint beside it."""
    cpu = torch.device("cpu")
    with seeded(recipe.seed, cpu):
        local, other = LocalEncoder(), GlobalHalf() if recipe.encoders == "both" else None
    network = nn.ModuleDict({"local": local, **({"global": other} if other else {})})
    optimiser, first = Optimiser(network), 0
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    if checkpoint.exists():
        state = torch.load(checkpoint, weights_only=True)
        if state["recipe"] != asdict(recipe):
            raise InputError(f"{checkpoint} is of a run with other settings. Delete it.")
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
        first = state["step"]
    for step in range(first, recipe.steps):
        rng = np.random.default_rng([recipe.seed, step])
        with seeded(int(rng.integers(2**62)), cpu):
            terms = generated_terms(local, other, recipe.types, rng)
        torch.autograd.backward(terms["loss"])
        optimiser.step(learning_rate(step, recipe.steps, recipe.learning_rate))
        if (step + 1) % _STEPS_BETWEEN_CHECKPOINTS == 0:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            with atomic_path(checkpoint) as scratch:
                torch.save({**state, "step": step + 1, "recipe": asdict(recipe)}, scratch)
        report(step + 1, {name: term.item() for name, term in terms.items()})
    tensors = {
        name: (value.half() if value.is_floating_point() else value).contiguous()
        for name, value in network.state_dict().items()
    }
    about = {name: str(value) for name, value in {"format": FORMAT, **asdict(recipe)}.items()}
    with atomic_path(out) as scratch:
        scratch.write_bytes(save(tensors, metadata=about))
    checkpoint.unlink(missing_ok=True)
