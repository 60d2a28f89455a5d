"""`bench`: split, fit, embed and score, alike for every embedder."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bioembed.clustering.protocol import Clusterer
from bioembed.core.resources import Precision, Resources
from bioembed.embedding.given import Vectors
from bioembed.embedding.request import Settings
from bioembed.embedding.shared_fit import Fit
from bioembed.errors import InputError
from bioembed.evaluation import provenance
from bioembed.evaluation.background import background_control
from bioembed.evaluation.division import check_folds, divide
from bioembed.evaluation.plan import Asking
from bioembed.evaluation.pooling import Fold, pooled_floor, pooled_outcome, pooled_tasks
from bioembed.evaluation.requirements import (
    heard_in_training,
    labelled_by_individual,
    saw_test_individuals,
)
from bioembed.evaluation.results import Results, TaskRecord
from bioembed.evaluation.rows import Outcome, compared_with_best
from bioembed.evaluation.scoring import Mode
from bioembed.evaluation.task import Tasks, named_tasks
from bioembed.report.bench_files import bench_output, report_key, write_results
from bioembed.tables.splits import SplitBy, check_seed
from bioembed.workflows.auto_species import SPECIES_FILE, save_measured
from bioembed.workflows.bench_folds import run_folds
from bioembed.workflows.bench_rows import Embedders, check_choices, named_rows, requests_for
from bioembed.workflows.load_data import Data, as_dataset, warn_of_skipped


def bench(
    data: Data | None = None,
    embedders: Embedders | None = None,
    *,
    vectors: Mapping[str, Vectors] | None = None,
    options: Mapping[str, Settings] | None = None,
    tasks: Tasks = "types",
    clustering: Mode | Clusterer = "tuned",
    split_by: SplitBy = "auto",
    folds: int | None = None,
    fit: Fit = "none",
    background: bool = False,
    allow_seen_individuals: bool = False,
    name: str | None = None,
    out: str | os.PathLike[str] | None = None,
    report: bool = True,
    seed: int = 0,
    device: str = "auto",
    jobs: int | None = None,
    precision: Precision = "auto",
    scheduler: str | None = None,
) -> Results:
    """Score embedders on one data set, and write the tables to `out` if it is given.

    data: without it, the simulated great tits.
    embedders: names and functions of waveforms, or a mapping from the names of rows to those, to
        `EmbedderSpec`s or to arrays.
    vectors: embeddings made elsewhere, by the names of their rows. Each is what `embed` returns or
        writes, or an array with a row for each clip in the data's order.
    options: by embedder, as in `{"spectrogram": {"frames": 16}}`.
    tasks: names, or a mapping from names to `Task`s. The first one's main score ranks the rows.
    clustering: UMAP with HDBSCAN (`tuned`, `paper` or `oracle`), the `default` one of `cluster`,
        or any `Clusterer`.
    split_by: the column to hold apart, or `none`. `auto` is the first task's choice, else the
        data's own split, else individuals, recordings or nothing, whichever there are enough of.
    folds: cross-validate in this many, so that everything held apart is scored once. 1 is one
        split. By default there are folds if a drawn split would test under five individuals.
    fit: `shared` gives every embedder the label-free fit that `blend` has, learnt on the training
        clips. With `none`, as in the paper, one that fits itself is marked.
    background: whether to check also if the sound beside each clip tells its type.
    name: what the results call the data set.
    report: whether `out` also gets the HTML report and the t-SNE figure.

    Bad input raises `InputError`. An embedder that fails or is unavailable gets a row that says so.
    """
    started = time.monotonic()
    check_seed(seed)
    resources = Resources(device, jobs, precision, scheduler)
    asking = Asking(
        tasks=named_tasks(tasks), clustering=clustering, fit=fit, background=background, seed=seed
    )
    named = named_rows(embedders, vectors)
    failed = check_choices(named, options or {}, clustering, fit, precision)
    check_folds(folds, split_by)
    if out is not None:
        bench_output(Path(out)).check()

    dataset = as_dataset(data)
    requests = requests_for(named, options or {}, dataset, precision, failed)
    if not any(task.reads_labels for task in asking.tasks.values()):
        dataset = labelled_by_individual(dataset)
    division = divide(
        dataset,
        asking,
        split_by,
        folds,
        threads=resources.threads,
        was_heard=lambda split: any(heard_in_training(r, split.test, split) for r in requests),
    )
    seen = [
        r.name for r in requests if saw_test_individuals(r, division.splits, allow_seen_individuals)
    ]
    done = run_folds(requests, dataset, division.splits, asking, resources, failed)

    records = pooled_tasks(done)
    outcomes = [failed.get(each) or pooled_outcome(each, done, records) for each in named]
    results = _results(outcomes, done, records, division.note)
    results = replace(
        results,
        rows=tuple(replace(r, saw_test_individuals=r.embedder in seen) for r in results.rows),
        data=provenance.describe_data(done[0].data, name),
        run=provenance.describe_run(seed, resources, time.monotonic() - started),
    )
    warn_of_skipped(
        results.skipped, "the results" if out is None else str(Path(out, "skipped.csv"))
    )
    if out is not None:
        _write(results, outcomes, done, Path(out), report)
    return results


def _results(
    outcomes: Sequence[Outcome], folds: Sequence[Fold], tasks: Mapping[str, TaskRecord], note: str
) -> Results:
    suited = [task for task in tasks.values() if not task.problem]
    if not suited:
        raise InputError(f"No task suits every fold. {next(iter(tasks.values())).problem}")
    rows, best = compared_with_best(outcomes, suited[0].main)
    protocol, splits = folds[0].plan.protocol, [fold.split for fold in folds]
    parts = provenance.describe_splits(splits, [fold.data for fold in folds])
    heard = [fold.background for fold in folds if fold.background]
    scored = [row.embedder for row in rows if row.status == "ok"]
    skipped = (*folds[0].data.skipped, *(each for split in splits for each in split.skipped))
    return Results(
        rows=rows,
        best=best,
        site_floor=pooled_floor(folds) if protocol.mode != "none" else {},
        tasks=tasks,
        background=background_control(heard, scored) if heard else {},
        split=parts | ({"note": note} if note else {}),
        protocol={**protocol.describe(), "interval": provenance.interval_words(parts)},
        skipped=tuple(dict.fromkeys(skipped)),
    )


def _write(
    results: Results, outcomes: Sequence[Outcome], folds: Sequence[Fold], out: Path, report: bool
) -> None:
    test = [item for fold in folds for item in fold.split.test]
    key = report_key(results, test) if report else None
    if not write_results(results, out, key) and key:
        from bioembed.report.bench_page import write_bench_report  # it imports matplotlib

        spaces = [outcome.space for outcome in outcomes if outcome.space]
        write_bench_report(results, spaces, test, folds[0].data, out, key)
    save_measured(folds[0].data, out / SPECIES_FILE)
