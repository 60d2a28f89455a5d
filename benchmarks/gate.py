"""The project's own gate: quick runs against the baselines in benchmarks/baselines.

    python benchmarks/gate.py                           # exits with 1 on a regression
    python benchmarks/gate.py --accept --only animals   # measure and write a new baseline
    python benchmarks/gate.py --reruns 20               # count false alarms under other seeds
    python benchmarks/gate.py --bfloat16                # hold training in bfloat16 to the baselines

`simulated` and `ovenbird` watch three embedders under the paper's clustering. `default` (simulated
songs) and `animals` (gate.toml) watch the clusterer of `cluster`, and train nothing. `small` is the
quick part of small_studies.py. The real sets
need BIOEMBED_TEST_DATA. The gate only watches: nothing is chosen by these scores.
"""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import click

import bioembed
from bioembed._util.files import read_versioned_json, write_json, write_text
from bioembed.errors import describe_error
from bioembed.report.comparison import as_junit, as_markdown, verdict
from small_studies import sorted_as_a_user, studies, summary
from stored_suites import store

BASELINES = Path(__file__).with_name("baselines")
ANIMALS = Path(__file__).with_name("gate.toml")
EMBEDDERS = {name: name for name in ("lagcov", "mel-stats", "drl")}
# bfloat16 would make the score depend on the processor.
SHORT_TRAINING = {"steps": 100, "batch": 16, "precision": "float32"}
BASELINE_SEEDS = range(100, 106)
# The rule for tolerances was settled on seeds 1 to 20, so those are no trial of it.
RERUN_SEEDS = range(21, 100)


Run = bioembed.Results | bioembed.SuiteResults


@cache
def simulated() -> bioembed.Dataset:
    return shortened(bioembed.load_data())


@cache
def ovenbirds() -> bioembed.Dataset:
    recordings = Path(os.environ["BIOEMBED_TEST_DATA"])
    data = bioembed.load_data(recordings / "data/ovenbird/manifest.csv", species="ovenbird")
    return replace(shortened(data), source="ovenbird/manifest.csv")


def shortened(data: bioembed.Dataset) -> bioembed.Dataset:
    """All test clips, and every third training individual. Fixed clustering needs no val."""
    training = sorted({clip.individual or "" for clip in data.clips if clip.split == "train"})[::3]
    kept = (i for i in data.items if i.clip.split == "test" or i.clip.individual in training)
    return data.with_items(list(kept))


def run(
    data: bioembed.Dataset,
    seed: int = 0,
    embedders: Mapping[str, str | bioembed.EmbedderSpec] = EMBEDDERS,
    options: Mapping[str, Mapping[str, Any]] | None = None,
) -> bioembed.Results:
    options = {"drl": SHORT_TRAINING, **(options or {})}
    return bioembed.bench(data, embedders, options=options, clustering="paper", seed=seed)


def by_default(seed: int) -> bioembed.SuiteResults:
    sets = {"simulated": simulated()}
    return replace(
        bioembed.bench_suite(sets, "lagcov", clustering="default", seed=seed), name="default"
    )


def _training(precision: str) -> dict[str, dict[str, Any]]:
    return {"drl": {**SHORT_TRAINING, "precision": precision}}


# Each takes a seed, and the precision of any training.
GATES: dict[str, Callable[[int, str], Run]] = {
    "simulated": lambda seed, precision: run(simulated(), seed, options=_training(precision)),
    "ovenbird": lambda seed, precision: run(ovenbirds(), seed, options=_training(precision)),
    "default": lambda seed, _: by_default(seed),
    "animals": lambda seed, _: bioembed.bench_suite(ANIMALS, seed=seed),
}
SMALL = "small"
NAMES = (*GATES, SMALL)
REAL = ("ovenbird", "animals", SMALL)
MOST_CLIPS_OF_A_SMALL_STUDY = 40
# Another processor's rounding may tip one or two of some fifteen studies.
SMALL_TOLERANCE = 0.15


def small_scores() -> dict[str, float]:
    every = studies(Path(os.environ["BIOEMBED_TEST_DATA"], "data"), repeats=1, seed=0)
    quick = [study for study in every if len(study.clips) <= MOST_CLIPS_OF_A_SMALL_STUDY]
    return summary(map(sorted_as_a_user, quick))


def check_small(out: Path) -> bool:
    baseline = read_versioned_json(BASELINES / f"{SMALL}.json", "a baseline of the gate", 1)
    scores = [(name, baseline[name], score) for name, score in small_scores().items()]
    passed = all(now >= then - SMALL_TOLERANCE for _, then, now in scores)
    rows = "".join(f"| {name} | {then:.2f} | {now:.2f} |\n" for name, then, now in scores)
    title = f"Small studies {'pass' if passed else 'FAIL'}: each score may fall {SMALL_TOLERANCE}."
    write_text(
        out / f"{SMALL}.md", text := f"{title}\n\n| | baseline | now |\n|---|---|---|\n{rows}"
    )
    click.echo(text)
    return passed


def chosen(only: Sequence[str]) -> Sequence[str]:
    if os.environ.get("BIOEMBED_TEST_DATA"):
        return only or NAMES
    if set(only) & set(REAL):
        raise click.UsageError("The real recordings need BIOEMBED_TEST_DATA.")
    click.echo("BIOEMBED_TEST_DATA is not set, so no real recordings are gated.")
    return only or [name for name in GATES if name not in REAL]


def write_baseline(name: str, seeds: int) -> None:
    if name == SMALL:
        write_json(BASELINES / f"{SMALL}.json", {"format": 1, **small_scores()})
        return
    runs = [GATES[name](seed, "float32") for seed in BASELINE_SEEDS[:seeds]]
    path = bioembed.accept_baseline(BASELINES / f"{name}.json", runs)
    if isinstance(runs[0], bioembed.SuiteResults):
        store(bioembed.load_suite(path), path)
    click.echo(f"Wrote {path}")


def check(name: str, out: Path, precision: str = "float32") -> bool:
    out.mkdir(parents=True, exist_ok=True)
    if name == SMALL:
        return check_small(out)
    comparison = bioembed.compare(BASELINES / f"{name}.json", GATES[name](0, precision))
    (out / f"{name}.md").write_text(as_markdown(comparison), "utf-8")
    (out / f"{name}.xml").write_text(as_junit(comparison), "utf-8")
    click.echo(as_markdown(comparison))
    return comparison.passed


def rerun(name: str, count: int) -> bool:
    comparisons = []
    for seed in RERUN_SEEDS[:count]:
        comparisons.append(
            bioembed.compare(BASELINES / f"{name}.json", GATES[name](seed, "float32"))
        )
        click.echo(f"Seed {seed}: {verdict(comparisons[-1])}")
    click.echo(
        "| set | embedder | score | baseline | mean | deviation | largest drop | tolerance |"
    )
    for changes in zip(*(comparison.changes for comparison in comparisons), strict=True):
        first, values = changes[0], [change.value for change in changes]
        figures = first.baseline, fmean(values), stdev(values), first.baseline - min(values)
        cells = " | ".join(f"{figure:z.3f}" for figure in (*figures, first.tolerance))
        click.echo(f"| {first.data or name} | {first.embedder} | {first.metric} | {cells} |")
    alarms = sum(not comparison.passed for comparison in comparisons)
    click.echo(f"{name}: {alarms} alarms in {count} reruns.")
    return not alarms


@click.command(help=__doc__)
@click.option("--only", type=click.Choice(NAMES), multiple=True)
@click.option("--accept", is_flag=True)
@click.option("--seeds", type=click.IntRange(3, len(BASELINE_SEEDS)), default=len(BASELINE_SEEDS))
@click.option("--reruns", type=click.IntRange(2, len(RERUN_SEEDS)))
@click.option("--bfloat16", "precision", flag_value="bfloat16")
@click.option("--out", type=click.Path(path_type=Path), default="bioembed-results/gate")
def main(
    only: tuple[str, ...],
    accept: bool,
    seeds: int,
    reruns: int | None,
    precision: str | None,
    out: Path,
) -> None:
    if precision and (accept or reruns):
        raise click.UsageError("--bfloat16 goes with neither --accept nor --reruns.")
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    passed = True
    try:
        for name in chosen(only):
            if accept:
                write_baseline(name, seeds)
            elif reruns and name != SMALL:
                passed &= rerun(name, reruns)
            else:
                passed &= check(name, out, precision or "float32")
    except Exception as error:
        click.echo(f"Error: {describe_error(error)}", err=True)
        raise SystemExit(getattr(error, "exit_status", 1)) from error
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
