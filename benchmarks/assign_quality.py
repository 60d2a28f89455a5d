"""How well `assign` names known sounds and refuses new ones, and whether it keeps its promises.

    python benchmarks/assign_quality.py RECORDINGS [--part test] [--embedder NAME]

For each draw, two thirds of the names are known. Their clips from half of the events, recordings,
dates or birds make the catalogue, by `cluster --keep-labels`. All other clips of the known names,
and all clips of the other names, are assigned twice: as bare files, and with their columns.
The species is measured once for each set, without labels. The last line is one run in which every
zebra finch type is known: from the train birds to the val birds, or from both to the test birds.
"""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import click
import numpy as np

import bioembed


@dataclass(frozen=True)
class Study:
    """apart: the column that parts the catalogue from the new clips.
    test: the column and value of the clips that are scored only once. Without one, all are design.
    held_back: the whole set is scored only once.
    """

    apart: str
    by: Literal["type", "individual"] = "type"
    test: tuple[str, str] | None = None
    held_back: bool = False


STUDIES = {
    "ovenbird": Study("event", test=("split", "test")),
    "zebra-finch": Study("individual", test=("split", "test")),
    "bengalese-finch": Study("path", test=("individual", "gy6or6")),
    "canary": Study("recording"),
    "bellbird": Study("date"),
    "chickadee": Study("date", by="individual"),
    "cat": Study("context", by="individual", held_back=True),
}
Clips = Sequence[bioembed.Clip]
Outcome = list[list[float]]
RATES = ("right", "wrong", "missed", "refused")


def cell(clip: bioembed.Clip, column: str) -> str:
    return str(getattr(clip, column, None) or clip.extra.get(column))


def bare(clip: bioembed.Clip) -> bioembed.Clip:
    return bioembed.Clip(path=clip.path, onset_s=clip.onset_s, offset_s=clip.offset_s)


def described(clip: bioembed.Clip) -> bioembed.Clip:
    """Without the answer, which for the Ovenbirds and chickadees is the individual too."""
    individual = None if clip.individual == clip.label else clip.individual
    return replace(clip, label=None, split=None, individual=individual)


def drawn(clips: Clips, study: Study, seed: int, most: int | None) -> tuple[Clips, Clips]:
    """A catalogue, and the clips to assign."""
    rng = np.random.default_rng(seed)
    labels, occasions = (sorted({cell(c, name) for c in clips}) for name in ("label", study.apart))
    chosen = rng.permutation(labels)[: round(2 * len(labels) / 3)]
    early = set(rng.permutation(occasions)[: len(occasions) // 2])
    catalogue = []
    for label in chosen:
        own = [c for c in clips if c.label == label and cell(c, study.apart) in early]
        catalogue += [own[n] for n in np.sort(rng.permutation(len(own))[:most])]
    known = {clip.label for clip in catalogue}
    later = [c for c in clips if c.label not in known or cell(c, study.apart) not in early]
    return catalogue, later


def outcomes(
    catalogue: Clips, later: Clips, study: Study, species: bioembed.Species, embedder: str | None
) -> Iterator[Outcome]:
    """For bare, then described clips: each rate as found, as promised, and its interval."""
    truth = np.array([clip.label for clip in later])
    is_known = np.isin(truth, [str(clip.label) for clip in catalogue])
    if study.by == "type":
        catalogue = [replace(described(clip), label=clip.label) for clip in catalogue]
    with tempfile.TemporaryDirectory() as folder:
        named = bioembed.load_data(catalogue, species=species)
        bioembed.cluster(named, embedder, keep_labels=True, out=folder, report=False)
        for form in (bare, described):
            found = bioembed.assign(folder, list(map(form, later)), by=study.by)
            right, unknown = (np.array(found.names) == each for each in (truth, "unknown"))
            hits = [each[is_known] for each in (right, ~right & ~unknown, unknown)]
            shares = [each.mean() if len(each) else np.nan for each in (*hits, unknown[~is_known])]
            promises = (getattr(found.expected, name, None) for name in RATES)
            yield [
                [share, *((rate.value, rate.low, rate.high) if rate else [np.nan] * 3)]
                for share, rate in zip(shares, promises, strict=True)
            ]


def summary(draws: Sequence[Sequence[float]]) -> str:
    """One rate: the mean found, the mean promise, and how often the interval held the first."""
    rows = np.array(draws)
    if not len(rows := rows[~np.isnan(rows[:, 0])]):
        return " | | "
    if not len(promised := rows[~np.isnan(rows[:, 1])]):
        return f"{rows[:, 0].mean():.0%} | none | "
    found, value, low, high = promised.T
    promise = f"{value.mean():.0%} ({low.mean():.0%} to {high.mean():.0%})"
    inside = ((low <= found) & (found <= high)).sum()
    return f"{rows[:, 0].mean():.0%} | {promise} | {inside} of {len(promised)}"


def print_lines(name: str, draws: Sequence[Sequence[Outcome]]) -> None:
    for number, form in enumerate(("bare", "described")):
        by_rate = zip(*(each[number] for each in draws), strict=True)
        click.echo(f"| {name} | {form} | {' | '.join(map(summary, by_rate))} |")


def species_of(clips: Clips) -> bioembed.Species:
    return bioembed.load_data([replace(c, split=None) for c in clips], species="auto").species


def every_type_known(clips: Clips, part: str, embedder: str | None) -> list[Outcome]:
    earlier, scored = (("train", "val"), "test") if part == "test" else (("train",), "val")
    catalogue = [clip for clip in clips if clip.split in earlier]
    later = [clip for clip in clips if clip.split == scored]
    return [*outcomes(catalogue, later, Study("split"), species_of(catalogue), embedder)]


@click.command(help=__doc__)
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
@click.option("--set", "sets", multiple=True, type=click.Choice([*STUDIES]), default=[*STUDIES])
@click.option("--part", type=click.Choice(["design", "test"]), default="design")
@click.option("--embedder")
@click.option("--draws", default=10, type=click.IntRange(1))
@click.option("--most", type=click.IntRange(2), help="Clips of each name in the catalogue.")
def main(
    recordings: Path, sets: list[str], part: str, embedder: str | None, draws: int, most: int | None
) -> None:
    logging.getLogger("bioembed").setLevel(logging.ERROR)
    click.echo("| set | new clips |" + "".join(f" {name} | promised | inside |" for name in RATES))
    click.echo("|---|---|" + "---:|" * 3 * len(RATES))
    for name in (each for each in sets if part == "test" or not STUDIES[each].held_back):
        study, clips = STUDIES[name], bioembed.load_data(recordings / name / "manifest.csv").clips
        if study.test:
            column, value = study.test
            clips = tuple(c for c in clips if (cell(c, column) == value) == (part == "test"))
        species = species_of(clips)
        pairs = (drawn(clips, study, seed, most) for seed in range(draws))
        print_lines(name, [[*outcomes(*pair, study, species, embedder)] for pair in pairs])
    if "zebra-finch" in sets and most is None:
        clips = bioembed.load_data(recordings / "zebra-finch/manifest.csv").clips
        print_lines("zebra-finch, every type", [every_type_known(clips, part, embedder)])


if __name__ == "__main__":
    main()
