"""Train the network of `segment` on generated scenes. A killed run resumes.

python benchmarks/train_note_network.py bioembed/segmentation/note-network.safetensors
"""

import time
from pathlib import Path

import click
import numpy as np
import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from bioembed.segmentation.network import NoteNetwork
from bioembed_drl.base.muon import Muon
from scenes.scene import Scene, draw_scene

BATCH = 8
NEW_IN_A_STEP = 3  # drawing a scene takes as long as learning from it, so each serves again
KEPT = 2000
LEARNING_RATE = 3e-3
SAVE_EVERY = 500


def losses(network: NoteNetwork, scenes: list[Scene], rng: np.random.Generator) -> Tensor:
    def stacked(name: str) -> Tensor:
        return torch.from_numpy(np.stack([getattr(scene, name) for scene in scenes]))

    pictures, sounding, weight = stacked("picture"), stacked("sounding"), stacked("weight")
    pictures += torch.from_numpy(rng.normal(0, 1, (len(scenes), 1, 1)).astype(np.float32))
    frames, rows = network(pictures)
    assert rows is not None
    # A beginning is seldom sure to the frame, so its neighbours count too.
    begins = functional.conv1d(
        stacked("begins")[:, None], torch.tensor([[[0.7, 1, 0.7]]]), padding=1
    )
    loss = functional.binary_cross_entropy_with_logits
    return torch.stack(
        [
            loss(frames[:, 0], stacked("in_a_note"), weight),
            3 * loss(frames[:, 1], begins[:, 0].clip(max=1), weight),
            loss(rows, functional.max_pool2d(sounding, 2), weight[:, ::2, None]),
        ]
    )


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--steps", default=6000)
@click.option("--seed", default=0)
def main(out: Path, steps: int, seed: int) -> None:
    torch.manual_seed(seed)
    network, first = NoteNetwork().to(memory_format=torch.channels_last), 0  # type: ignore[call-overload]
    for layer in (*network.lasting, *network.context):
        layer.weight.data *= 0.3
    wide = [each for each in network.parameters() if each.dim() > 1 and min(each.shape[:2]) > 2]
    others = [each for each in network.parameters() if not any(each is one for one in wide)]
    optimisers = [Muon(wide), torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0)]
    if (checkpoint := out.with_suffix(".partial")).exists():
        state = safetensors.torch.load_file(checkpoint)
        first = int(state.pop("step"))
        network.load_state_dict(state)
    rng = np.random.default_rng([seed, first])
    kept, recent, started = [draw_scene(rng) for _ in range(200)], [], time.perf_counter()
    for step in range(first + 1, steps + 1):
        kept = [*kept[-KEPT:], *(draw_scene(rng) for _ in range(NEW_IN_A_STEP))]
        each = losses(network, [kept[n] for n in rng.integers(len(kept), size=BATCH)], rng)
        network.zero_grad()
        torch.autograd.backward(each.sum())
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        for optimiser in optimisers:
            share = min((step - first) / 100, 1, 2 * (1 - step / steps) + 0.01)
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * share
            optimiser.step()
        recent.append(each.detach().numpy())
        if step % SAVE_EVERY == 0 or step == steps:
            weights = {name: value.contiguous() for name, value in network.state_dict().items()}
            safetensors.torch.save_file(weights | {"step": torch.tensor(step)}, checkpoint)
            safetensors.torch.save_file(weights, out)
            minutes = (time.perf_counter() - started) / 60
            click.echo(f"{step:6} {np.mean(recent, axis=0).round(4)} {minutes:.1f} min")
            recent.clear()
    checkpoint.unlink()


if __name__ == "__main__":
    main()
