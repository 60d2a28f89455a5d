"""What training, the second encoder and adaptation each give `drl-base`.

    python benchmarks/drl_base.py codes [WEIGHTS...]        # against the generator's true factors
    python benchmarks/drl_base.py stages RECORDINGS [WEIGHTS...]   # mAP on the design sets

WEIGHTS are files of `bioembed drl pretrain`, to set beside the shipped one.
"""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import click
import numpy as np
import torch
from safetensors.torch import load_file
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.preprocessing import scale

import bioembed
from any_animal import SETS, bare, clips_of, mean_average_precision, show
from bioembed._util.arrays import Array, unit_rows
from bioembed_drl.base.embedder import SHIPPED, pretrained
from bioembed_drl.base.generator import recordings as generated
from bioembed_drl.base.network import BaseAutoencoder
from bioembed_drl.weights_file import write_weights

TYPES, TAKES, FRAMES = 240, 6, 96
# Training draws from two numbers, the seed and the step. This is none of those.
UNSEEN = (2**40, 2**40)
MOST_CLIPS = 300
FILES = click.argument("weights", nargs=-1, type=click.Path(exists=True, path_type=Path))


@click.group(help=__doc__)
def main() -> None:
    pass


def untrained(folder: str) -> Path:
    torch.manual_seed(0)
    write_weights(BaseAutoencoder("local"), path := Path(folder, "untrained"), {})
    return path


@main.command()
@FILES
@torch.inference_mode()
def codes(weights: tuple[Path, ...]) -> None:
    """Type is nearest-neighbour accuracy. The rest are R² of a linear probe, within types."""
    sounds = list(generated(TYPES, TAKES, FRAMES, np.random.default_rng(UNSEEN)))
    factors = {
        "onset": [heard.onset for _, heard in sounds],
        "tempo": [sung.tempo for sung, _ in sounds],
        "repeats": [sung.repeats for sung, _ in sounds],
        "noise": [heard.noise_db for _, heard in sounds],
        "echo": [float(np.log(heard.echo)) for _, heard in sounds],
        "tilt": [heard.tilt_db for _, heard in sounds],
    }
    click.echo(f"| code | type | variance between types | {' | '.join(factors)} |")
    with tempfile.TemporaryDirectory() as folder:
        for path in (untrained(folder), *weights, SHIPPED):
            both = any(name.startswith("global") for name in load_file(path))
            network = pretrained("both" if both else "local", path)
            vectors = [network.local_code(heard.mel).mean[0].numpy() for _, heard in sounds]
            probe(f"{path.stem}, local", np.stack(vectors), factors)
            if both:
                timings = np.stack([timing(network, heard.mel) for _, heard in sounds])
                probe(f"{path.stem}, global", timings, factors)


def timing(network: BaseAutoencoder, mel: Array) -> Array:
    code = network.global_code(mel).numpy()
    padded: Array = np.pad(code, ((0, FRAMES // 4 + 1 - len(code)), (0, 0))).ravel()
    return padded


def probe(title: str, vectors: Array, factors: Mapping[str, list[float]]) -> None:
    def within(values: Array) -> Array:
        by_type = values.reshape(TYPES, TAKES, -1)
        return np.reshape(by_type - by_type.mean(axis=1, keepdims=True), values.shape)

    types, unit = np.arange(len(vectors)) // TAKES, unit_rows(vectors)
    cosines = unit @ unit.T - 2 * np.eye(len(unit))
    scores = [np.mean(types[cosines.argmax(axis=1)] == types)]
    scores.append(1 - within(unit).var(axis=0).sum() / unit.var(axis=0).sum())
    for values in factors.values():
        model, folds = RidgeCV(np.logspace(0, 5, 6)), GroupKFold(4)
        given = scale(within(vectors.astype(float))), within(np.array(values))
        scores.append(cross_val_score(model, *given, groups=types, cv=folds).mean())
    click.echo(f"| {title} | {' | '.join(f'{score:z.2f}' for score in scores)} |")


@main.command()
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
@FILES
def stages(recordings: Path, weights: tuple[Path, ...]) -> None:
    """On an even sample of up to 300 clips of each set. Adaptation hears those, without labels."""
    sets = {
        name: clips[:: -(-len(clips) // MOST_CLIPS)]
        for name in SETS
        if (clips := clips_of(recordings, name, design=True))
    }
    click.echo(f"| | {' | '.join(SETS)} | mean |")
    with tempfile.TemporaryDirectory() as folder:
        rows: dict[str, tuple[str, dict[str, object]]] = {
            **{p.stem: ("drl-base", {"weights": p}) for p in (untrained(folder), *weights)},
            "pretrained": ("drl-base", {}),
            "adapted": ("drl", {"preset": "base"}),
        }
        for title, (embedder, options) in rows.items():
            scores = {}
            for name, clips in sets.items():
                vectors = bioembed.embed(bare(clips), embedder, options=options).vectors
                scores[name] = mean_average_precision(vectors, clips)
            show(title, scores)


if __name__ == "__main__":
    main()
