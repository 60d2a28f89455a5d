"""How well `assign` names known sounds and refuses new ones, beside the rates that it promises.

    python benchmarks/assign_quality.py DATA_FOLDER [--part test] [--embedder NAME]

For each draw, two thirds of the types are known. Half of the events (Ovenbirds), recordings
(canary) or birds (zebra finch) make the catalogue, by `cluster --keep-labels`. The known types'
other clips and all clips of the other types are assigned twice: as bare files, and with the
columns `event`, `recording` and, for the zebra finch, `individual`.
"""

import argparse
import logging
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import bioembed

SETS = ("ovenbird", "canary", "zebra-finch")


def occasion(clip: bioembed.Clip) -> str:
    return clip.event or clip.extra.get("recording") or clip.individual or ""


def bare(clip: bioembed.Clip) -> bioembed.Clip:
    return bioembed.Clip(path=clip.path, onset_s=clip.onset_s, offset_s=clip.offset_s)


def described(clip: bioembed.Clip) -> bioembed.Clip:
    """Without the answer, which for the Ovenbirds is the individual too."""
    individual = None if clip.individual == clip.label else clip.individual
    return replace(clip, label=None, split=None, individual=individual)


def one_draw(
    clips: list[bioembed.Clip], seed: int, arguments: argparse.Namespace
) -> list[list[float]]:
    """For bare and for described clips: right and refused, each as found and as promised."""
    rng = np.random.default_rng(seed)
    labels, occasions = (
        sorted({clip.label or "" for clip in clips}),
        sorted(set(map(occasion, clips))),
    )
    chosen = set(rng.permutation(labels)[: round(2 * len(labels) / 3)])
    early = set(rng.permutation(occasions)[: len(occasions) // 2])
    catalogue = [c for c in clips if c.label in chosen and occasion(c) in early]
    known = {clip.label for clip in catalogue}
    later = [c for c in clips if c.label not in known or occasion(c) not in early]
    labelled = [replace(described(clip), label=clip.label) for clip in catalogue]
    lines: list[list[float]] = []
    with tempfile.TemporaryDirectory() as folder:
        data = (
            bioembed.load_data(labelled, species=arguments.species, labels="shared")
            if arguments.species
            else labelled
        )
        bioembed.cluster(data, arguments.embedder, keep_labels=True, out=folder, report=False)
        truth = {clip.path: clip.label for clip in later}
        for form in (bare, described):
            found = bioembed.assign(folder, list(map(form, later)))
            pairs = [
                (truth[c.path], name) for c, name in zip(found.clips, found.names, strict=True)
            ]
            right = np.mean([name == label for label, name in pairs if label in known])
            refused = np.mean([name == "unknown" for label, name in pairs if label not in known])
            assert found.expected is not None
            promised = found.expected.right.value, found.expected.refused.value
            lines.append([float(right), promised[0], float(refused), promised[1]])
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--part", choices=["design", "test"], default="design")
    parser.add_argument("--embedder")
    parser.add_argument("--species")
    parser.add_argument("--draws", type=int, default=10)
    arguments = parser.parse_args()
    logging.getLogger("bioembed").setLevel(logging.ERROR)
    print("| set | new clips | known: right | promised | new: unknown | promised |")
    print("|---|---|---|---|---|---|")
    for name in arguments.sets:
        clips = bioembed.load_data(arguments.data / name / "manifest.csv").clips
        part = [
            c for c in clips if not c.split or (c.split == "test") == (arguments.part == "test")
        ]
        draws = np.array([one_draw(part, seed, arguments) for seed in range(arguments.draws)])
        for form, means, spreads in zip(
            ("bare", "described"), draws.mean(0), draws.std(0), strict=True
        ):
            cells = (
                f"{mean:.1%} ± {spread:.0%}" for mean, spread in zip(means, spreads, strict=True)
            )
            print(f"| {name} | {form} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
