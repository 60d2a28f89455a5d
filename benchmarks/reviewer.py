"""How far 50 answers to "check next" take a sorting, against 50 random questions.

    python benchmarks/reviewer.py RECORDINGS [--design] [--work DIR]

RECORDINGS holds the real type sets. Each is sorted by `cluster` with its defaults and no labels.
A simulated reviewer then answers from the true labels of only the clips that a question shows.
Random questions are drawn from the same candidates, first a kind and then one of that kind, and
have the same options. --design takes only the data that shaped the queue.
"""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np

import bioembed
from bioembed._util.files import write_json
from bioembed.clustering.labels import codes
from bioembed.evaluation.ami import adjusted_mutual_information
from bioembed.project import schema
from bioembed.questions import error_model
from bioembed.questions.candidates import FEATURES, KINDS, Floats
from bioembed.questions.queue import Choice, Queue

ANSWERS = 50
STEPS = (0, 10, 20, 30, 40, 50)
# A folder, and the values that a column must have.
SCORED = {
    "ovenbird": ("split", "test"),
    "zebra-finch": ("split", "test"),
    "bengalese-finch": (),
    "canary": (),
    "killer-whale": (),
    "bellbird": (),
    "chick": (),
}
DESIGN = {
    "ovenbird": ("split", "val"),
    "zebra-finch": ("split", "train", "val"),
    "bengalese-finch": ("individual", "bl26lb16"),
    "canary": (),
    "bellbird": (),
    "chick": (),
}
Truth = Mapping[str, str]


def true_answer(question: bioembed.Question, truth: Truth) -> Choice:
    """The clips are of the type that over half of those shown have, and else a mixture."""

    def commonest(ids: Sequence[str]) -> tuple[str, int]:
        return Counter(truth[id] for id in ids).most_common(1)[0]

    label, count = commonest(question.shown)
    if 2 * count <= len(question.shown):
        return "mixed"
    alike = (n for n, option in enumerate(question.options) if commonest(option.shown)[0] == label)
    return next(alike, "new")


def random_candidate(queue: Queue, worth: Floats, rng: np.random.Generator) -> int:
    kinds = queue.candidates.kinds
    kind = rng.choice(np.unique(kinds[worth > 0]))
    return int(rng.choice(np.flatnonzero((kinds == kind) & (worth > 0))))


def curve(project: bioembed.Project, truth: Truth, seed: int | None = None) -> list[float]:
    """AMI before each answer and after the last. With a seed, the questions are random."""
    labels, rng = codes([truth[id] for id in project.ids()]), np.random.default_rng(seed)
    scores = [adjusted_mutual_information(labels, project.type_codes())]
    for _ in range(ANSWERS):
        if seed is None:
            question = project.next_question()
        else:
            worth = (queue := project.queue()).weigh()
            question = queue.question(random_candidate(queue, worth, rng)) if worth.any() else None
        if question is not None:
            project.answer(question, true_answer(question, truth))
        scores.append(adjusted_mutual_information(labels, project.type_codes()))
    return scores


def sort(manifest: Path, wanted: Sequence[str], folder: Path) -> Truth:
    """The project is told nothing but where the sounds are."""
    clips = bioembed.load_data(manifest).clips
    clips = tuple(c for c in clips if not wanted or getattr(c, wanted[0]) in wanted[1:])
    bare = [bioembed.Clip(path=c.path, onset_s=c.onset_s, offset_s=c.offset_s) for c in clips]
    if not (folder / schema.FILE).exists():
        bioembed.cluster(bare, out=folder, report=False)
    labels = {(clip.path, clip.onset_s): str(clip.label) for clip in clips}
    with bioembed.open_project(folder) as project:
        return {each.id: labels[each.clip.path, each.clip.onset_s] for each in project.clips()}


@contextmanager
def copy_of(folder: Path) -> Iterator[bioembed.Project]:
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(folder / schema.FILE, scratch)
        project = bioembed.open_project(scratch)
        try:
            yield project
        finally:
            project.release()


def examples(project: bioembed.Project, truth: Truth) -> Iterator[tuple[int, Floats, bool]]:
    """Along a review, the best candidates and some others, each with its true outcome."""
    rng = np.random.default_rng(0)
    for step in range(ANSWERS):
        worth = (queue := project.queue()).weigh()
        best = np.argsort(-worth)[: min(np.count_nonzero(worth), 25)].tolist()
        if not best:
            return
        for number in (
            {*best, *(random_candidate(queue, worth, rng) for _ in best)} if step % 3 == 0 else ()
        ):
            asked = queue.question(number)
            choice = true_answer(asked, truth)
            joined = isinstance(choice, int) and asked.options[choice].type != asked.type
            changed = joined or (choice == "new" and asked.kind != "pair")
            yield KINDS.index(asked.kind), queue.candidates.evidence[number], changed
        asked = queue.question(best[0])
        project.answer(asked, true_answer(asked, truth))


def fitted_weights(projects: Mapping[Path, Truth]) -> Floats:
    """Each round asks with the last one's weights, and learns from all rounds so far.

    The last starts from coarser clusters, since these sets seldom leave two types in one cluster.
    """
    found: list[tuple[int, Floats, bool]] = []
    weights = error_model.FIRST_WEIGHTS
    for merge in (1.0, 1.0, 2.0):
        for folder, truth in projects.items():
            with copy_of(folder) as project:
                if merge > 1:
                    project.cut(merge)
                found += examples(project, truth)
        kinds, evidence, changed = map(np.array, zip(*found, strict=True))
        zeros = np.zeros(evidence.shape[1])
        for kind in np.unique(kinds):
            rows = kinds == kind
            weights[kind] = error_model.fitted(evidence[rows], changed[rows], zeros, zeros + 2)
    return weights.round(2)


def closed(scores: Sequence[float]) -> float | None:
    """The share of the gap between the first score and 1, if there is a gap."""
    return (scores[-1] - scores[0]) / (1 - scores[0]) if scores[0] < 1 - 1e-9 else None


def print_curves(projects: Mapping[Path, Truth], seeds: int) -> None:
    click.echo(f"| set | clips | questions | {' | '.join(map(str, STEPS))} | gap closed |")
    click.echo("|---|---:|---|" + "---:|" * (len(STEPS) + 1))
    shares: dict[str, list[float]] = {"check next": [], "random": []}
    for folder, truth in projects.items():
        runs = []
        for seed in (None, *range(seeds)):
            with copy_of(folder) as project:
                runs.append(curve(project, truth, seed))
        for name, scores in zip(shares, (runs[0], np.mean(runs[1:], axis=0)), strict=True):
            if (share := closed(scores)) is not None:
                shares[name].append(share)
            cells = [folder.name, f"{len(truth):,}", name, *(f"{scores[n]:.3f}" for n in STEPS)]
            click.echo(f"| {' | '.join(cells)} | {'no gap' if share is None else f'{share:.0%}'} |")
    means = ", ".join(f"{name} {np.mean(each):.0%}" for name, each in shares.items())
    click.echo(f"\nAMI after so many answers. Mean share of the gap closed: {means}.")


@click.command(help=__doc__)
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
@click.option("--design", is_flag=True, help="Leave out all data that are scored only once.")
@click.option("--fit", is_flag=True, help="Write the queue's error_weights.json. Implies --design.")
@click.option("--seeds", default=3, type=click.IntRange(1), help="Runs of random questions.")
@click.option("--work", type=click.Path(path_type=Path), help="Keep and reuse the projects here.")
def main(recordings: Path, design: bool, fit: bool, seeds: int, work: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = (work or Path(scratch)) / ("design" if design or fit else "scored")
        projects = {
            home / name: sort(recordings.absolute() / name / "manifest.csv", wanted, home / name)
            for name, wanted in (DESIGN if design or fit else SCORED).items()
        }
        if fit:
            rows = (
                dict(zip(FEATURES, row, strict=True)) for row in fitted_weights(projects).tolist()
            )
            write_json(error_model.WEIGHTS_FILE, dict(zip(KINDS, rows, strict=True)))
        print_curves(projects, seeds)


if __name__ == "__main__":
    main()
