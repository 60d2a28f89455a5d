"""The project's own gate: three embedders against the baselines in benchmarks/baselines.

    python benchmarks/gate.py               # exits with 1 on a regression
    python benchmarks/gate.py --accept      # measure and write new baselines
    python benchmarks/gate.py --reruns 20   # count false alarms under other seeds
    python benchmarks/gate.py --bfloat16    # hold training in bfloat16 to the same baselines

It runs on the simulated great tits, and on the Ovenbirds if BIOEMBED_TEST_DATA names a folder with
data/ovenbird. The gate only watches: nothing is chosen by these test scores.
"""

import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import click

import bioembed
from bioembed.report.comparison import as_junit, as_markdown, verdict

BASELINES = Path(__file__).with_name("baselines")
EMBEDDERS = {name: name for name in ("lagcov", "mel-stats", "drl")}
# bfloat16 would make the score depend on the processor.
SHORT_TRAINING = {"steps": 100, "batch": 16, "precision": "float32"}
BASELINE_SEEDS = range(100, 106)
# The rule for tolerances was settled on seeds 1 to 20, so those are no trial of it.
RERUN_SEEDS = range(21, 100)


def simulated() -> bioembed.Dataset:
    return shortened(bioembed.load_data())


def ovenbirds(recordings: Path) -> bioembed.Dataset:
    data = bioembed.load_data(recordings / "data/ovenbird/manifest.csv", species="ovenbird")
    return replace(shortened(data), source="ovenbird/manifest.csv")


def shortened(data: bioembed.Dataset) -> bioembed.Dataset:
    """All test clips, and every third training individual. Fixed clustering needs no val."""
    training = sorted({clip.individual or "" for clip in data.clips if clip.split == "train"})[::3]
    kept = (i for i in data.items if i.clip.split == "test" or i.clip.individual in training)
    return replace(data, items=tuple(kept))


def run(
    data: bioembed.Dataset,
    seed: int = 0,
    embedders: Mapping[str, str | bioembed.EmbedderSpec] = EMBEDDERS,
    options: Mapping[str, Mapping[str, Any]] | None = None,
) -> bioembed.Results:
    options = {"drl": SHORT_TRAINING, **(options or {})}
    return bioembed.bench(data, embedders, options=options, clustering="paper", seed=seed)


def data_sets(only: str | None) -> Iterator[tuple[str, bioembed.Dataset]]:
    if only != "ovenbird":
        yield "simulated", simulated()
    if only == "simulated":
        return
    if recordings := os.environ.get("BIOEMBED_TEST_DATA"):
        yield "ovenbird", ovenbirds(Path(recordings))
    elif only:
        raise click.UsageError("The Ovenbirds need BIOEMBED_TEST_DATA.")
    else:
        click.echo("BIOEMBED_TEST_DATA is not set, so no real songs are gated.")


def check(name: str, data: bioembed.Dataset, out: Path, precision: str = "float32") -> bool:
    results = run(data, options={"drl": {**SHORT_TRAINING, "precision": precision}})
    comparison = bioembed.compare(BASELINES / f"{name}.json", results)
    out.mkdir(parents=True, exist_ok=True)
    (out / f"{name}.md").write_text(as_markdown(comparison), "utf-8")
    (out / f"{name}.xml").write_text(as_junit(comparison), "utf-8")
    click.echo(as_markdown(comparison))
    return comparison.passed


def rerun(name: str, data: bioembed.Dataset, count: int) -> bool:
    comparisons = []
    for seed in RERUN_SEEDS[:count]:
        comparisons.append(bioembed.compare(BASELINES / f"{name}.json", run(data, seed)))
        click.echo(f"Seed {seed}: {verdict(comparisons[-1])}")
    click.echo("| embedder | score | baseline | mean | deviation | largest drop | tolerance |")
    for changes in zip(*(comparison.changes for comparison in comparisons), strict=True):
        first, values = changes[0], [change.value for change in changes]
        figures = first.baseline, fmean(values), stdev(values), first.baseline - min(values)
        cells = " | ".join(f"{figure:z.3f}" for figure in (*figures, first.tolerance))
        click.echo(f"| {first.embedder} | {first.metric} | {cells} |")
    alarms = sum(not comparison.passed for comparison in comparisons)
    click.echo(f"{name}: {alarms} alarms in {count} reruns.")
    return not alarms


@click.command(help=__doc__)
@click.option("--only", type=click.Choice(["simulated", "ovenbird"]))
@click.option("--accept", is_flag=True)
@click.option("--reruns", type=click.IntRange(2, len(RERUN_SEEDS)))
@click.option("--bfloat16", "precision", flag_value="bfloat16")
@click.option("--out", type=click.Path(path_type=Path), default="bioembed-results/gate")
def main(
    only: str | None, accept: bool, reruns: int | None, precision: str | None, out: Path
) -> None:
    if precision and (accept or reruns):
        raise click.UsageError("--bfloat16 goes with neither --accept nor --reruns.")
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    passed = True
    for name, data in data_sets(only):
        if accept:
            runs = [run(data, seed) for seed in BASELINE_SEEDS]
            click.echo(f"Wrote {bioembed.accept_baseline(BASELINES / f'{name}.json', runs)}")
        else:
            passed &= (
                rerun(name, data, reruns)
                if reruns
                else check(name, data, out, precision or "float32")
            )
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
