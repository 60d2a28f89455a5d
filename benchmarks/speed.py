"""Our speed against a baseline's, in turn, in one process and on the same cores.

    python benchmarks/speed.py CLIPS --birdnet MODEL.tflite --openl3 MEL256.h5

CLIPS is a folder of 3 s songs. A comparison is left out if its weights are not given. Each
figure is the best of --rounds. Speed does not depend on the values of the weights.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import numpy as np
import soundfile
import soxr
import torch
from torch import nn

import bioembed
from bioembed.plugin import default_threads, write_csv
from bioembed_openl3.frontend import Frontend, windows
from bioembed_openl3.keras_file import read_layers

Work = Callable[[], Any]
# What is compared, with what, the two runs, and whether they should give the same vectors.
Pair = tuple[str, str, Work, Work, bool]
CORES = default_threads()


def read(path: Path, rate: int) -> Any:
    samples, own = soundfile.read(path, dtype="float32")
    return soxr.resample(samples, own, rate)


def clips_of(files: Sequence[Path]) -> bioembed.Dataset:
    return bioembed.load_data([bioembed.Clip(path=path) for path in files], species="ovenbird")


def files_to_vectors(files: Sequence[Path], name: str, **options: object) -> Work:
    """All that `embed` does with an empty cache: opening, hashing, decoding and storing."""

    def work() -> Any:
        with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, BIOEMBED_CACHE=cache):
            data = clips_of(files)
            return bioembed.embed(data, name, options=options, device="cpu").vectors

    return work


def decoding(files: Sequence[Path]) -> Iterator[Pair]:
    def alone(job: Callable[[Path], Any]) -> None:
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(lambda path: len(job(path)), files))

    ours = files_to_vectors(files, "lagcov")
    yield "lagcov", "decoding alone", ours, lambda: alone(soundfile.read), False
    yield "lagcov", "decoding, resampling", ours, lambda: alone(lambda p: read(p, 22_050)), False


def plain_birdnet(files: Sequence[Path], weights: Path) -> Work:
    from ai_edge_litert.interpreter import Interpreter

    model = Interpreter(model_path=str(weights), num_threads=CORES)
    model.allocate_tensors()

    def plain() -> None:
        for path in files:
            window = np.resize(read(path, 48_000), (1, 144_000))
            model.set_tensor(model.get_input_details()[0]["index"], window)
            model.invoke()

    return plain


def birdnet(files: Sequence[Path], weights: Path) -> Iterator[Pair]:
    plain = plain_birdnet(files, weights)
    yield "lagcov", "BirdNET", files_to_vectors(files, "lagcov"), plain, False
    with tempfile.TemporaryDirectory() as folder:
        drl = bioembed.train("drl", clips_of(files[:32]), Path(folder, "drl"), options={"steps": 2})
        yield "drl quick", "BirdNET", files_to_vectors(files, "drl", weights=drl), plain, False


def process(folder: Path, *command: object) -> Work:
    """A process of its own with an empty cache, so that it pays for its imports. `OUT` is new."""

    def work() -> None:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            words = [str(word).replace("OUT", f"{scratch}/out") for word in command]
            environment = {**os.environ, "BIOEMBED_CACHE": f"{scratch}/cache"}
            subprocess.run(
                [sys.executable, *words], env=environment, check=True, capture_output=True
            )

    return work


def defaults(files: Sequence[Path], weights: Path) -> Iterator[Pair]:
    """Whole commands with no species named. The baseline is spared its imports and its loading."""
    plain = plain_birdnet(files, weights)
    with tempfile.TemporaryDirectory() as folder:
        manifest = Path(folder, "clips.csv")
        write_csv(manifest, ["path"], ([str(path.absolute())] for path in files))
        for command, out in (("embed", "OUT.npz"), ("cluster", "OUT")):
            ours = process(
                Path(folder), "-m", "bioembed", command, "--data", manifest, "--out", out
            )
            yield f"all of {command}", "BirdNET", ours, plain, False


def openl3(file: Path, weights: Path) -> Iterator[Pair]:
    options = {"weights": weights, "hop": 0.5, "precision": "float32"}
    ours = bioembed.load_embedder("openl3", options=options, device="cpu")
    layers: list[nn.Module] = []
    for index, arrays in enumerate(read_layers(weights.read_bytes())):
        tensors = [torch.tensor(array).float() for array in arrays]
        if index % 2:
            conv = nn.Conv2d(tensors[0].shape[2], tensors[0].shape[3], 3, padding=1)
            conv.load_state_dict({"weight": tensors[0].permute(3, 2, 0, 1), "bias": tensors[1]})
            layers.append(conv)
        else:
            norm = nn.BatchNorm2d(len(tensors[0]), eps=1e-3)
            norm.weight.data, norm.bias.data, norm.running_mean, norm.running_var = tensors
            layers += [norm, *[nn.ReLU()] * (index > 0), *[nn.MaxPool2d(2)] * (index in (4, 8, 12))]
    model = nn.Sequential(*layers, nn.MaxPool2d(8)).eval()
    frontend, clip = Frontend("mel256", "kapre", torch.device("cpu")), read(file, 48_000)

    @torch.inference_mode()
    def plain() -> Any:
        each = (frontend(torch.tensor(window)[None]) for window in windows(clip, 0.5, True))
        vectors = [model(picture[None])[0].permute(1, 2, 0).flatten() for picture in each]
        return np.mean(np.stack(vectors), axis=0)[None]

    yield "openl3, mel256", "a port, window by window", lambda: ours.embed([clip]), plain, True


def winograd(files: Sequence[Path], weights: Path) -> Iterator[Pair]:
    """Whole runs, from loading the weights on. The method is kept while it gains 1.5 times."""
    run = files_to_vectors(files, "openl3", weights=weights, precision="float32")

    def forced(used: bool) -> Any:
        with patch("bioembed_openl3.network.pays_on", return_value=used):
            return run()

    name = f"openl3 with Winograd, {torch.backends.cpu.get_cpu_capability()}"
    yield name, "torch's convolution", partial(forced, True), partial(forced, False), True


def timed(work: Work, clock: Callable[[], float]) -> tuple[float, Any]:
    started = clock()
    result = work()
    return clock() - started, result


def report(pair: Pair, rounds: int, clock: Callable[[], float]) -> None:
    name, baseline, ours, theirs, same = pair
    runs = [(timed(ours, clock), timed(theirs, clock)) for _ in range(rounds)]
    our_s, their_s = (min(run[side][0] for run in runs) for side in (0, 1))
    cosine = ""
    if same:
        first, second = (torch.as_tensor(np.asarray(runs[0][side][1])) for side in (0, 1))
        cosine = f"{float(torch.cosine_similarity(first, second).min()):.6f}"
    click.echo(
        f"| {name} | {baseline} | {our_s:.2f} | {their_s:.2f} | {their_s / our_s:.2f} | {cosine} |"
    )


@click.command(help=__doc__)
@click.argument("clips", type=click.Path(exists=True, path_type=Path))
@click.option("--birdnet", "birdnet_file", type=click.Path(exists=True, path_type=Path))
@click.option("--openl3", "openl3_file", type=click.Path(exists=True, path_type=Path))
@click.option("--most-clips", default=1200, help="For `defaults`.")
@click.option("--rounds", default=2)
@click.option("--cpu-time", is_flag=True, help="For a busy machine. Set OMP_NUM_THREADS=1 with it.")
@click.option("--only", multiple=True, help="decoding, birdnet, defaults, openl3 or winograd")
def main(
    clips: Path,
    birdnet_file: Path | None,
    openl3_file: Path | None,
    most_clips: int,
    rounds: int,
    cpu_time: bool,
    only: tuple[str, ...],
) -> None:
    files = sorted(path for path in clips.iterdir() if path.is_file())
    groups = {
        "decoding": decoding(files[:400]),
        "birdnet": birdnet(files[:150], birdnet_file) if birdnet_file else (),
        "defaults": defaults(files[:most_clips], birdnet_file) if birdnet_file else (),
        "openl3": openl3(files[0], openl3_file) if openl3_file else (),
        "winograd": winograd(files[:3], openl3_file) if openl3_file else (),
    }
    click.echo("| work | baseline | ours (s) | baseline (s) | times faster | least cosine |")
    click.echo("|---|---|---:|---:|---:|---:|")
    for name in only or groups:
        for pair in groups[name]:
            report(pair, rounds, time.process_time if cpu_time else time.perf_counter)


if __name__ == "__main__":
    main()
