"""Train `drl-base` from nothing, on generated sounds."""

from dataclasses import asdict, astuple, dataclass
from pathlib import Path

import numpy as np
from torch import Tensor

from bioembed.plugin import output_files
from bioembed_drl.base.generator import LENGTHS, recordings
from bioembed_drl.base.muon import Muon
from bioembed_drl.base.network import BaseAutoencoder
from bioembed_drl.losses import LossTerms, base_terms
from bioembed_drl.training import Report, adamw, seeded, train
from bioembed_drl.weights_file import write_weights

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Pretraining:
    """`types` are drawn for each step, and two recordings of each."""

    steps: int
    encoders: str
    seed: int = 0
    types: int = 48
    learning_rate: float = 4e-3

    def rate_at(self, step: int) -> float:
        """It rises quickly, holds, and falls to nothing over the last 60% of the steps."""
        rising, falling = min(50, 0.2 * self.steps), 0.6 * self.steps
        return self.learning_rate * min((step + 1) / rising, 1, (self.steps - step) / falling)


def pretrain(recipe: Pretraining, out: Path, report: Report) -> None:
    """Write the weights to `out`. A killed run resumes from its own checkpoint beside it."""
    output = output_files("drl-pretrain", out.parent, out.name, looks_ours=_is_pretrained)
    output.check()
    with seeded(recipe.seed):
        network = BaseAutoencoder(recipe.encoders)

    def objective(_: int, rng: np.random.Generator) -> LossTerms:
        frames = int(rng.choice(LENGTHS))
        sounds = [recording for _, recording in recordings(recipe.types, 2, frames, rng)]
        return base_terms(network, sounds[::2] + sounds[1::2], frames)

    optimisers = (
        Muon(filter(_is_matrix, network.parameters())),
        adamw((each for each in network.parameters() if not _is_matrix(each)), weight_decay=0),
    )
    rates = [recipe.rate_at(step) for step in range(recipe.steps)]
    checkpoint = out.with_name(f"{out.name}.{'-'.join(map(str, astuple(recipe)))}.checkpoint")
    train(
        network,
        objective,
        optimisers,
        rates,
        seeds=[recipe.seed],
        checkpoint=checkpoint,
        report=report,
    )
    about = {name: str(value) for name, value in {"format": FORMAT, **asdict(recipe)}.items()}
    with output.writing() as scratch:
        write_weights(network.half(), scratch / out.name, about)
    checkpoint.unlink(missing_ok=True)


def _is_pretrained(path: Path) -> bool:
    return path.is_file() and b'"local.log_std"' in path.read_bytes()


def _is_matrix(parameter: Tensor) -> bool:
    return parameter.ndim > 1 and min(parameter.shape[:2]) > 2
