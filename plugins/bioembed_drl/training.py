"""The training loop of every model here. All that is random follows from the seed and the step, so
a checkpoint needs only the weights and the optimisers."""

import logging
import math
import pickle
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch.optim import Optimizer

from bioembed import BioembedError
from bioembed.plugin import atomic_path
from bioembed_drl.losses import LossTerms
from bioembed_drl.options import SharedOptions

log = logging.getLogger("bioembed")

# It is told the steps that are done, all steps, and the last one's loss terms.
Report = Callable[[int, int, Mapping[str, float]], None]

CPU = torch.device("cpu")
_STEPS_BETWEEN_CHECKPOINTS = 20
_SHARE_OF_TIME_FOR_CHECKPOINTS = 0.01
# No loss of a healthy run comes near this.
_RUNAWAY_LOSS = 1e12


def train(
    network: torch.nn.Module,
    objective: Callable[[int, np.random.Generator], LossTerms],
    optimisers: Sequence[Optimizer],
    learning_rates: Sequence[float],
    *,
    seeds: Sequence[int],
    checkpoint: Path,
    report: Report,
    bfloat16: bool = False,
) -> None:
    """Train the network in place, with one step for each of the `learning_rates`."""
    device = next(network.parameters()).device
    next_checkpoint = 0.0
    network.train()
    for step in range(_resume(checkpoint, network, optimisers), len(learning_rates)):
        rng = np.random.default_rng([*seeds, step])
        with seeded(int(rng.integers(2**62)), device):
            with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
                terms = objective(step, rng)
            network.zero_grad()
            torch.autograd.backward(terms["loss"])
        values = dict(zip(terms, torch.stack([*terms.values()]).tolist(), strict=True))
        if not abs(values["loss"]) < _RUNAWAY_LOSS:
            raise BioembedError(
                f"Training diverged at step {step + 1}: the loss is {values['loss']:.3g}. Lower "
                "the option learning_rate, say to a tenth"
                f"{', or set precision=float32' if bfloat16 else ''}."
            )
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = learning_rates[step]
            optimiser.step()
        done, now = step + 1, time.monotonic()
        report(done, len(learning_rates), values)
        if done % _STEPS_BETWEEN_CHECKPOINTS == 0 and now >= next_checkpoint:
            states = [optimiser.state_dict() for optimiser in optimisers]
            with atomic_path(checkpoint) as scratch:
                torch.save((done, network.state_dict(), states), scratch)
            next_checkpoint = now + (time.monotonic() - now) / _SHARE_OF_TIME_FOR_CHECKPOINTS
    network.eval()


def adamw(parameters: Iterable[torch.Tensor], weight_decay: float) -> Optimizer:
    return torch.optim.AdamW(parameters, betas=(0.9, 0.98), weight_decay=weight_decay)


def learning_rate(step: int, options: SharedOptions) -> float:
    if options.schedule == "constant":
        return options.learning_rate
    warmed = min((step + 1) / (0.1 * options.steps), 1.0)
    return options.learning_rate * warmed * 0.5 * (1 + math.cos(math.pi * step / options.steps))


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Seed torch for a while, and give the caller's random state back afterwards."""
    devices = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(devices, device_type=device.type if devices else "cuda"):
        if devices:
            torch.manual_seed(seed)
        else:
            torch.default_generator.manual_seed(seed)
        yield


def _resume(checkpoint: Path, network: torch.nn.Module, optimisers: Sequence[Optimizer]) -> int:
    """The number of steps that are done already."""
    if not checkpoint.exists():
        return 0
    try:
        done, weights, states = torch.load(checkpoint, map_location="cpu", weights_only=True)
    except (OSError, RuntimeError, EOFError, ValueError, pickle.UnpicklingError):
        log.warning("The checkpoint %s is damaged. Training starts again.", checkpoint)
        return 0
    network.load_state_dict(weights)
    for optimiser, state in zip(optimisers, states, strict=True):
        optimiser.load_state_dict(state)
    log.info("Resuming after step %s.", f"{done:,}")
    return int(done)
