"""`inspect_model`: the figures and tables of one model on one data set."""

import json
import logging
import os
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
import torch

import bioembed
from bioembed.commands import Data, load_part
from bioembed.plugin import output_files, progress, write_csv
from bioembed_drl.analysis import figures
from bioembed_drl.analysis.probes import Probe, probe_codes
from bioembed_drl.embedders import Drl
from bioembed_drl.inputs import Array
from bioembed_drl.networks import Posterior
from bioembed_drl.units import informative_units

log = logging.getLogger("bioembed")

_MOST_SONGS = 2000
_LONGEST_PICTURE = 400
_FIGURES = "units-mean-variance", "units-kl", "reconstruction", "sweep", "swap"
_FILES = *(f"{name}.png" for name in _FIGURES), "units.csv", "disentanglement.csv"


def inspect_model(
    model: str | os.PathLike[str],
    data: Data,
    out: str | os.PathLike[str],
    *,
    part: Literal["train", "val", "test", "all"] | None = None,
    split_by: Literal["auto", "individual", "site"] = "auto",
    seed: int | None = None,
    device: str = "auto",
) -> str:
    """Write the figures and tables into `out`, and return a summary for people to read."""
    drl = cast(Drl, bioembed.load_embedder("drl", options={"weights": model}, device=device))
    if drl.options.encoders != "both":
        raise bioembed.InputError(
            f"{model} has no global encoder and no decoder to inspect. Train with encoders=both."
        )
    folder = Path(out)
    output = output_files("drl-inspect", folder, *_FILES, looks_ours=_looks_ours)
    output.check()
    description = _description(Path(model).expanduser())
    seed = int(description["seed"]) if seed is None else seed
    chosen = load_part(
        data, part, sample_rate=drl.sample_rate, split_by=split_by, seed=seed, most=_MOST_SONGS
    )
    heard = {clip.individual for clip in chosen.clips} & set(description["individuals"])
    if heard and chosen.name in ("val", "test"):
        log.warning(
            "%s was trained on %d of these %s individuals. Pass the --split-by of its training.",
            *(model, len(heard), chosen.name),
        )
    if len(chosen.clips) < 2:
        raise bioembed.InputError(
            f"Inspecting needs at least 2 clips, and part '{chosen.name}' of {chosen.data.source} "
            f"has {len(chosen.clips)}. Add clips, or choose another with --part."
        )
    songs, summaries = [], []
    with torch.inference_mode(), progress("Encoding", len(chosen.clips)) as advance:
        for waveform in chosen.waveforms:
            songs.append(drl.song(waveform))
            timing = drl.global_code(songs[-1]).cpu().numpy()
            summaries.append(np.concatenate([timing.mean(axis=0), timing.std(axis=0)]))
            advance()
        local = Posterior.joined(map(drl.local_code, songs))
        means, log_stds, kls = (x.cpu().numpy() for x in (*local, local.kl()))
        units = informative_units(drl.network.information)
        examples = [(i, songs[i][:_LONGEST_PICTURE]) for i in _unlike_songs(means, songs)]
        pictures = (
            figures.mean_against_variance(means, log_stds, units),
            figures.unit_kl(kls, units),
            figures.reconstructions(drl, examples, means),
            figures.sweep(drl, examples[0], means, units[:4]),
            figures.swap(drl, examples, means),
        )
    lengths = np.array([len(song) for song in songs])
    timings = np.stack(summaries)
    codes = {
        "local": means,
        "local, informative units": means[:, units],
        "global, mean and spread": timings,
        "global, summed": timings[:, : timings.shape[1] // 2] * lengths[:, None],
    }
    probes = probe_codes(codes, lengths, chosen.clips, chosen.data, seed)
    songs_are = f"{len(songs):,} {'SIMULATED ' * chosen.data.simulated}songs ({chosen.name})"
    with output.writing() as scratch:
        for name, picture in zip(_FIGURES, pictures, strict=True):
            picture.supxlabel(f"From {songs_are}", size="small")
            picture.savefig(scratch / f"{name}.png", dpi=110)
        _write_units(scratch / "units.csv", drl, means, log_stds, kls, units)
        header = [field.name for field in fields(Probe)]
        write_csv(scratch / "disentanglement.csv", header, map(astuple, probes))
    return _summary(songs_are, units, probes, folder)


def _description(model: Path) -> Any:
    folder = model if model.is_dir() else model.parent
    return json.loads((folder / "model.json").read_text(encoding="utf-8-sig"))


def _unlike_songs(means: Array, songs: list[Array]) -> list[int]:
    """Up to three clear songs, each as far as can be from those before it."""
    peakedness = np.array(
        [np.mean((song - song.mean()) ** 4) / (song.var() ** 2 + 1e-9) for song in songs]
    )
    clear = np.argsort(-peakedness, kind="stable")[: max(len(songs) // 4, 3)]
    chosen = [int(clear[0])]
    while len(chosen) < min(3, len(songs)):
        gaps = np.linalg.norm(means[clear, None] - means[chosen], axis=2).min(axis=1)
        chosen.append(int(clear[gaps.argmax()]))
    return chosen


def _looks_ours(path: Path) -> bool:
    marks = b"Matplotlib v", b"information_in_training", b"length_r2"
    return path.is_file() and any(mark in path.read_bytes() for mark in marks)


def _write_units(
    path: Path, drl: Drl, means: Array, log_stds: Array, kls: Array, units: list[int]
) -> None:
    columns = {
        "unit": list(range(means.shape[1])),
        "informative": [unit in units for unit in range(means.shape[1])],
        "information_in_training": drl.network.information.tolist(),
        "kl": kls.mean(axis=0).tolist(),
        "mean": means.mean(axis=0).tolist(),
        "variance_of_means": means.var(axis=0).tolist(),
        "posterior_variance": np.exp(2 * log_stds).mean(axis=0).tolist(),
    }
    write_csv(path, list(columns), zip(*columns.values(), strict=True))


def _summary(songs_are: str, units: list[int], probes: list[Probe], folder: Path) -> str:
    lines = [
        f"Measured on {songs_are}. {len(units)} local units are informative.",
        "",
        f"{'read from':<26}{'length (R²)':>12}{'type (accuracy)':>17}",
    ]
    for probe in probes:
        code, *scores = asdict(probe).values()
        length, kind = ("-" if score is None else f"{score:z.2f}" for score in scores)
        lines.append(f"{code:<26}{length:>12}{kind:>17}")
    if any(None in astuple(probe) for probe in probes):
        lines.append("-: this needs 20 songs from 5 events, which differ in length or in label.")
    return "\n".join([*lines, "", f"Figures and tables are in {folder}"])
