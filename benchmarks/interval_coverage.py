"""How often do the 95% intervals hold the true score? A check by simulation.

A population's individuals differ in how well an embedder clusters them. The true score is the
mean over many test sets of one size, and each test set's interval either holds it or does not.

    python benchmarks/interval_coverage.py           # NMI of one split
    python benchmarks/interval_coverage.py --folds   # whole small studies, cross-validated
"""

from collections.abc import Sequence
from dataclasses import dataclass

import click
import numpy as np
from numpy.typing import NDArray

from bioembed.evaluation.intervals import Estimate, Resampled, estimate, paired_difference, resample
from bioembed.evaluation.metrics import agreement
from simulated_studies import Study, cross_validated

Labels = NDArray[np.intp]


@dataclass(frozen=True)
class Scenario:
    """`errors` is the mean share of an individual's clips that are clustered wrongly."""

    individuals: int
    most_types: int
    errors: float


SCENARIOS = (
    Scenario(14, 1, 0.03),
    Scenario(14, 1, 0.30),
    Scenario(12, 7, 0.05),
    Scenario(12, 7, 0.30),
    Scenario(40, 7, 0.15),
    Scenario(4, 7, 0.15),
)
STUDIES = (
    Study(3, 3, "several", 0.6),
    Study(4, 2, "shared", 0.4),
    Study(5, 2, "one", 0.5),
    Study(5, 2, "one", 0.9),
    Study(5, 2, "several", 0.35),
    Study(5, 2, "several", 0.8),
    Study(5, 2, "shared", 0.6),
    Study(5, 5, "several", 0.35),
    Study(5, 5, "several", 0.8),
    Study(5, 5, "shared", 0.6),
    Study(8, 4, "one", 0.7),
    Study(15, 5, "one", 0.6),
    Study(15, 5, "shared", 0.6),
)


@dataclass(frozen=True)
class Coverage:
    """The share of intervals that held the truth, and their width, alone and for a paired gap."""

    truth: float
    held: float
    width: float
    gap_held: float
    gap_width: float

    def __str__(self) -> str:
        return (
            f"{self.truth:.2f} | {self.held:.0%} | {self.width:.2f} | {self.gap_held:.0%} | "
            f"{self.gap_width:.2f} |"
        )


def simulated_scores(scenario: Scenario, rng: np.random.Generator) -> tuple[Resampled, Resampled]:
    """The NMI of an embedder, and of a worse one, on one new test set."""
    owners = np.repeat(
        np.arange(scenario.individuals),
        rng.integers(1, scenario.most_types + 1, scenario.individuals),
    )
    typical_clips = 50 if scenario.most_types == 1 else 13
    sizes = rng.lognormal(np.log(typical_clips), 0.5, len(owners)).astype(int) + 3
    types = np.repeat(np.arange(len(owners)), sizes)
    # A skewed law: most individuals are easy and a few are hard, for both embedders alike.
    hardness = rng.beta(0.7, 0.7 / scenario.errors - 0.7, scenario.individuals)[owners]

    def score(factor: float) -> Resampled:
        clusters = _clustered(types, np.minimum(hardness * factor, 1), rng)
        return resample(lambda kept: agreement("nmi", types[kept], clusters[kept]), owners[types])

    return score(1.0), score(1.6)


def _clustered(types: Labels, hardness: NDArray[np.float64], rng: np.random.Generator) -> Labels:
    """Whole types are merged or split, and single clips go astray or become noise."""
    count = len(hardness)
    home = np.where(rng.random(count) < hardness / 2, rng.integers(0, count, count), range(count))
    halved = (rng.random(count) < hardness / 2)[types] & (rng.random(len(types)) < 0.5)
    astray = np.where(rng.random(len(types)) < 0.5, -1, rng.integers(0, count, len(types)))
    lost = rng.random(len(types)) < hardness[types] / 2
    return np.where(lost, astray, np.where(halved, count + types, home[types]))


def coverage(scenario: Scenario, trials: int, seed: int = 0) -> Coverage:
    rng = np.random.default_rng(seed)
    return coverage_of([simulated_scores(scenario, rng) for _ in range(trials)])


def coverage_in_folds(study: Study, trials: int, seed: int = 0) -> dict[str, Coverage]:
    rng = np.random.default_rng(seed)
    pairs = [cross_validated(study, rng) for _ in range(trials)]
    return {
        key: coverage_of([(one[key], other[key]) for one, other in pairs]) for key in pairs[0][0]
    }


def coverage_of(pairs: Sequence[tuple[Resampled, Resampled]]) -> Coverage:
    """From each trial's scores of a better and a worse embedder."""
    truth, held, width = _held([estimate(better) for better, _ in pairs])
    gaps = [paired_difference(worse, better) for better, worse in pairs]
    return Coverage(truth, held, width, *_held(gaps)[1:])


def _held(estimates: Sequence[Estimate]) -> tuple[float, float, float]:
    """The mean, the share of the intervals that hold it, and their median width."""
    value, low, high = np.array([(e.value, e.low, e.high) for e in estimates], dtype=float).T
    truth = float(value.mean())
    return truth, float(np.mean((low <= truth) & (truth <= high))), float(np.median(high - low))


@click.command(help=__doc__)
@click.option("--trials", default=400, show_default=True)
@click.option("--folds", is_flag=True)
def main(trials: int, folds: bool) -> None:
    columns = "true | covered | width | difference covered | width |"
    if folds:
        click.echo(f"| individuals | folds | types | score | {columns}\n{'|---:' * 9}|")
        for study in STUDIES:
            for key, found in coverage_in_folds(study, trials).items():
                click.echo(
                    f"| {study.individuals} | {study.folds} | {study.types} | {key} | {found}"
                )
        return
    click.echo(f"| individuals | types each | {columns}\n{'|---:' * 7}|")
    for scenario in SCENARIOS:
        types = "1" if scenario.most_types == 1 else f"1 to {scenario.most_types}"
        click.echo(f"| {scenario.individuals} | {types} | {coverage(scenario, trials)}")


if __name__ == "__main__":
    main()
