"""`segment` against people's annotations of real recordings.

    python benchmarks/segment_recordings.py RECORDINGS [PART...] [--design]

The parts are `syllables`, `wild`, `like`, `few-shot`, `chain` and `speed`. With --design, only the
recordings that shaped the method are opened: the finch bl26lb16, and of the others the first and
every second one, in order of name.
"""

import csv
import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import click
import numpy as np
import soundfile
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_mutual_info_score

import bioembed
from bioembed import Agreement, Clip
from bioembed.core.species import Unit
from bioembed.segmentation.candidates import overlaps

PARTS = ("syllables", "wild", "like", "few-shot", "chain", "speed")
ANIMALS = ("mouse", "piha", "bellbird")
SHOTS, FEW_SHOT_OVERLAP = 5, 0.3
BIRDS = ("bl26lb16", "gy6or6")
Transitions = Counter[tuple[str, str]]


def row(*cells: object) -> None:
    click.echo("| " + " | ".join(map(str, cells)) + " |")


def heading(*cells: str) -> None:
    click.echo()
    row(*cells)
    row(*["---"] * len(cells))


def scores(agreement: Agreement | None) -> list[object]:
    assert agreement is not None
    errors = (1000 * (each or 0) for each in (agreement.onset_error_s, agreement.offset_error_s))
    return [
        *(agreement.true, agreement.found, f"{agreement.recall:.3f}", f"{agreement.precision:.3f}"),
        f"{2 * agreement.matched / (agreement.true + agreement.found):.3f}",
        "{:.1f}, {:.1f}".format(*errors),
    ]


def boxes_in(folder: Path) -> tuple[Clip, ...]:
    return bioembed.load_data(folder / "manifest.csv").clips


def whole(paths: Iterable[Path]) -> list[Clip]:
    return [Clip(path=path) for path in paths]


def syllables(recordings: Path, birds: Sequence[str]) -> None:
    heading(
        "bird", "run as", "true", "found", "recall", "precision", "F", "onset, offset error (ms)"
    )
    folder = recordings / "bengalese-finch"
    for bird in birds:
        truth = [clip for clip in boxes_in(folder) if clip.individual == bird]
        for species, flag in (("bengalese-finch", "--species bengalese-finch"), (None, "")):
            data = bioembed.load_data(folder / bird, species=species)
            found = bioembed.segment(data, unit=None if species else "note", truth=truth)
            row(f"`{bird}`", f"`{flag or '--unit note'}`", *scores(found.agreement))


def halves(recordings: Path, animal: str) -> tuple[list[Path], list[Path], tuple[Clip, ...]]:
    """The recordings that shaped the method, the others, and the boxes of all."""
    boxes = boxes_in(recordings / f"{animal}-recordings")
    paths = sorted({clip.path for clip in boxes})
    return paths[0::2], paths[1::2], boxes


def wild(recordings: Path, *, design: bool) -> None:
    heading("recordings", "run as", "true", "found", "recall", "precision", "F", "errors (ms)")
    for animal, unit in (("mouse", "note"), ("piha", "song")):
        shaped, others, boxes = halves(recordings, animal)
        for name, paths in {"design": shaped, **({} if design else {"held out": others})}.items():
            found = bioembed.segment(whole(paths), unit=cast(Unit, unit), truth=boxes)
            row(f"{animal}, {name}", f"`--unit {unit}`", *scores(found.agreement))


def like(recordings: Path, embedder: str | None, *, design: bool) -> None:
    """Held-out recordings get the design recordings' boxes, which are also split in two."""
    heading("searched", "examples", "true", "found", "recall", "precision", "F", "errors (ms)")
    for animal in ANIMALS:
        shaped, others, boxes = halves(recordings, animal)
        folds = {
            "design, one half": (shaped[0::2], shaped[1::2]),
            "design, the other": (shaped[1::2], shaped[0::2]),
        }
        for name, (teaching, searched) in (
            folds if design else {"held out": (shaped, others)}
        ).items():
            examples = [clip for clip in boxes if clip.path in teaching]
            found = bioembed.segment(whole(searched), like=examples, embedder=embedder, truth=boxes)
            row(f"{animal}, {name}", len(examples), *scores(found.agreement))


def few_shot(recordings: Path, embedder: str | None, *, design: bool) -> None:
    """By DCASE's rule: a recording's first five boxes, without frequencies, find what follows."""
    heading("animal", "recordings", "true", "found", "recall", "precision", "F")
    for animal in ANIMALS:
        shaped, others, boxes = halves(recordings, animal)
        counts = []
        for path in shaped if design else others:
            spans = np.array(sorted((c.onset_s, c.offset_s) for c in boxes if c.path == path))
            if len(spans) > SHOTS:
                shown = [Clip(path=path, onset_s=a, offset_s=b) for a, b in spans[:SHOTS].tolist()]
                clips = bioembed.segment([path], like=shown, embedder=embedder).clips
                found = np.reshape([(c.onset_s or 0, c.offset_s or 0) for c in clips], (-1, 2))
                found = found[found[:, 0] >= spans[SHOTS - 1, 1]]
                fits = overlaps(spans[SHOTS:], found) >= FEW_SHOT_OVERLAP
                matched = fits[linear_sum_assignment(fits, maximize=True)].sum()
                counts.append((*fits.shape, matched))
        true, given, right = np.sum(counts, axis=0).tolist()
        shares = right / true, right / max(given, 1), 2 * right / (true + given)
        row(animal, len(counts), true, given, *(f"{share:.3f}" for share in shares))


def true_labels(clips: Sequence[Clip], truth: Sequence[Clip]) -> list[str | None]:
    """The label of the true box that shares half of its joint span with each clip."""

    def matches(one: Clip, other: Clip) -> bool:
        starts = one.onset_s or 0, other.onset_s or 0
        stops = one.offset_s or 0, other.offset_s or 0
        shared, joint = min(stops) - max(starts), max(stops) - min(starts)
        return shared >= joint / 2 and one.path.name == other.path.name

    return [next((box.label for box in truth if matches(clip, box)), None) for clip in clips]


def true_transitions(truth: Sequence[Clip], bout_gap_s: float) -> Transitions:
    ordered = sorted(truth, key=lambda clip: (clip.path, clip.onset_s))
    return Counter(
        (one.label or "", other.label or "")
        for one, other in pairwise(ordered)
        if one.path == other.path and (other.onset_s or 0) - (one.offset_s or 0) <= bout_gap_s
    )


def compare_transitions(found: Transitions, true: Transitions) -> tuple[float, float]:
    """The correlation of the matrices of probabilities, and the share of all transitions that the
    two tables of counts have in common."""
    names = sorted({name for pair in (*found, *true) for name in pair})
    counts = np.array([[[each[a, b] for b in names] for a in names] for each in (found, true)])
    known = counts[1].any(axis=1)
    chances = (counts / np.maximum(counts.sum(axis=2, keepdims=True), 1))[:, known]
    shares = counts / counts.sum(axis=(1, 2), keepdims=True)
    return np.corrcoef(chances.reshape(2, -1))[0, 1], shares.min(axis=0).sum()


def chain(recordings: Path, birds: Sequence[str], embedder: str | None, scratch: Path) -> None:
    """No species and no label goes in. Afterwards each type is named by its commonest label."""
    heading(
        *("bird", "notes", "types (true)", "AMI, matched notes", "AMI, all notes"),
        *("AMI from the true boxes", "transitions: correlation", "transitions: in common"),
    )
    folder = recordings / "bengalese-finch"
    for bird in birds:
        truth = [clip for clip in boxes_in(folder) if clip.individual == bird]
        out = scratch / bird
        notes = bioembed.segment(folder / bird, unit="note", out=out / "notes")
        types = bioembed.cluster(out / "notes", embedder, out=out / "project", report=False)
        bioembed.measure(out / "project", out / "tables", acoustics=False)

        labels = np.array([label or "none" for label in true_labels(types.clips, truth)])
        named = {
            name: Counter(labels[types.clusters == number].tolist()).most_common(1)[0][0]
            for number, name in enumerate(types.names)
        }
        found: Transitions = Counter()
        with (out / "tables/transitions.csv").open(encoding="utf-8-sig", newline="") as table:
            for line in csv.DictReader(table):
                found[named[line["from"]], named[line["to"]]] += int(line["count"])
        true = true_transitions(truth, notes.settings["bout_gap_s"])

        bare = [Clip(path=c.path, onset_s=c.onset_s, offset_s=c.offset_s) for c in truth]
        matched = labels != "none"
        figures = (
            adjusted_mutual_info_score(labels[matched], types.clusters[matched]),
            adjusted_mutual_info_score(labels, types.clusters),
            adjusted_mutual_info_score(
                [clip.label for clip in truth], bioembed.cluster(bare, embedder).clusters
            ),
            *compare_transitions(found, true),
        )
        kinds = f"{len(types.names)} ({len({clip.label for clip in truth})})"
        row(f"`{bird}`", len(labels), kinds, *(f"{figure:.2f}" for figure in figures))


def repeated(paths: Sequence[Path], target: Path, minutes: float) -> Path:
    sounds = [soundfile.read(path, dtype="float32") for path in paths]
    rate = sounds[0][1]
    samples = np.resize(np.concatenate([sound for sound, _ in sounds]), round(minutes * 60 * rate))
    soundfile.write(target, samples, rate)
    return target


def speed(recordings: Path, embedder: str | None, minutes: float, scratch: Path) -> None:
    """One thread, with measuring, learning and writing the folder. Neither held-out set is used."""
    heading("recording", "run as", "minutes", "times real time")
    shown, _, boxes = halves(recordings, "bellbird")
    finches = sorted((recordings / "bengalese-finch" / BIRDS[0]).glob("*.flac"))
    finch = repeated(finches, scratch / "finch.wav", minutes)
    forest = repeated(shown, scratch / "forest.wav", minutes)
    examples = [clip for clip in boxes if clip.path in shown]
    runs: list[tuple[Path, str, dict[str, Any]]] = [
        (finch, "no species", {}),
        (finch, "`--unit note`", {"unit": "note"}),
        (forest, "`--like`", {"like": examples, "embedder": embedder}),
    ]
    for number, (path, name, arguments) in enumerate(runs):
        started = time.perf_counter()
        found = bioembed.segment(path, jobs=1, out=scratch / f"run{number}", **arguments)
        times = found.seconds / (time.perf_counter() - started)
        rate = soundfile.info(path).samplerate
        row(f"{path.stem}, {rate // 1000} kHz", name, f"{minutes:g}", f"{times:,.0f}")


@click.command(help=__doc__)
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--design", is_flag=True, help="Leave the held-out recordings unopened.")
@click.option("--embedder", help="For `like` and `chain`.  [default: the commands' own]")
@click.option("--minutes", default=30.0, show_default=True, help="The length that is timed.")
def main(
    recordings: Path, parts: Sequence[str], design: bool, embedder: str | None, minutes: float
) -> None:
    birds, parts = BIRDS[:1] if design else BIRDS, parts or PARTS
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BIOEMBED_CACHE"] = str(Path(folder, "cache"))  # or a rerun would only resume
        if "syllables" in parts:
            syllables(recordings, birds)
        if "wild" in parts:
            wild(recordings, design=design)
        if "few-shot" in parts:
            few_shot(recordings, embedder, design=design)
        if "like" in parts:
            like(recordings, embedder, design=design)
        if "chain" in parts:
            chain(recordings, birds, embedder, Path(folder))
        if "speed" in parts:
            speed(recordings, embedder, minutes, Path(folder))


if __name__ == "__main__":
    main()
