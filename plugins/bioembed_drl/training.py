"""The optimisation loop. All that is random follows from the seed and the step, so a checkpoint
needs only the weights and the optimiser."""

import logging
import math
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch

from bioembed import BioembedError, TrainingRun
from bioembed.plugin import atomic_path
from bioembed_drl.losses import Terms
from bioembed_drl.options import SharedOptions

log = logging.getLogger("bioembed")

Objective = Callable[[int, np.random.Generator], Terms]

_STEPS_BETWEEN_CHECKPOINTS = 20
_SHARE_OF_TIME_FOR_CHECKPOINTS = 0.01
# No loss of a healthy run comes near this.
_RUNAWAY_LOSS = 1e12


def optimise(
    network: torch.nn.Module,
    objective: Objective,
    options: SharedOptions,
    run: TrainingRun,
    device: torch.device,
) -> str:
    """Train the network in place, and return the device and precision that were used."""
    optimiser = torch.optim.AdamW(
        network.parameters(), options.learning_rate, betas=(0.9, 0.98), weight_decay=0.01
    )
    checkpoint = run.checkpoints / "latest.pt"
    first = _resume(checkpoint, network, optimiser)
    mixed = options.precision == "bfloat16"
    hardware = f"{device.type}, {'bfloat16' if mixed else 'float32'}"
    log.info("Device: %s.", hardware)
    next_checkpoint = 0.0
    network.train()
    for step in range(first, options.steps):
        rng = np.random.default_rng([run.seed, 1, step])
        optimiser.param_groups[0]["lr"] = learning_rate(step, options)
        with seeded(int(rng.integers(2**62)), device):
            with torch.autocast(device.type, torch.bfloat16, enabled=mixed):
                terms = objective(step, rng)
            optimiser.zero_grad()
            torch.autograd.backward(terms["loss"])
        values = dict(zip(terms, torch.stack([*terms.values()]).tolist(), strict=True))
        if not abs(values["loss"]) < _RUNAWAY_LOSS:
            raise _diverged(step + 1, values["loss"], options, mixed)
        optimiser.step()
        done, now = step + 1, time.monotonic()
        run.report(done, options.steps, values)
        if done % _STEPS_BETWEEN_CHECKPOINTS == 0 and now >= next_checkpoint:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            with atomic_path(checkpoint) as scratch:
                torch.save({**state, "step": done}, scratch)
            next_checkpoint = now + (time.monotonic() - now) / _SHARE_OF_TIME_FOR_CHECKPOINTS
    network.eval()
    return hardware


def learning_rate(step: int, options: SharedOptions) -> float:
    if options.schedule == "constant":
        return options.learning_rate
    warmed = min((step + 1) / (0.1 * options.steps), 1.0)
    return options.learning_rate * warmed * 0.5 * (1 + math.cos(math.pi * step / options.steps))


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch for a while, and give the caller's random state back afterwards."""
    devices = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(devices, device_type=device.type if devices else "cuda"):
        if devices:
            torch.manual_seed(seed)
        else:
            torch.default_generator.manual_seed(seed)
        yield


def _resume(checkpoint: Path, network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> int:
    if not checkpoint.exists():
        return 0
    try:
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
    except (OSError, RuntimeError, EOFError, ValueError, pickle.UnpicklingError):
        log.warning("The checkpoint %s is damaged. Training starts again.", checkpoint)
        return 0
    network.load_state_dict(state["network"])
    optimiser.load_state_dict(state["optimiser"])
    log.info("Resuming after step %s.", f"{state['step']:,}")
    return int(state["step"])


def _diverged(step: int, loss: float, options: SharedOptions, mixed: bool) -> BioembedError:
    return BioembedError(
        f"Training diverged at step {step}: the loss is {loss:.3g}. Lower the option "
        f"learning_rate from {options.learning_rate:g}, say to a tenth"
        f"{', or set precision=float32' if mixed else ''}."
    )
