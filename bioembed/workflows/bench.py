"""`bench`: split, fit, embed and score, alike for every embedder."""

import logging
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import get_args

from bioembed._util.progress import progress
from bioembed.audio.waveforms import decoding_once
from bioembed.clustering.protocol import Clusterer
from bioembed.core.defaults import DEFAULT_EMBEDDERS
from bioembed.core.embedder import EmbedderSpec
from bioembed.core.resources import Precision, Resources
from bioembed.embedding.compute import VectorsByModel, compute_vectors
from bioembed.embedding.fit import needs_training
from bioembed.embedding.model import Model
from bioembed.embedding.model_folder import existing_model, model_folder, read_description
from bioembed.embedding.request import Request, Settings, make_request
from bioembed.embedding.shared_fit import Fit
from bioembed.errors import InputError, UnavailableError, unknown_name
from bioembed.evaluation import provenance, requirements
from bioembed.evaluation.background import background_control
from bioembed.evaluation.plan import Plan, make_plan
from bioembed.evaluation.results import Results
from bioembed.evaluation.rows import (
    Outcome,
    compared_with_best,
    failed_outcome,
    fitted_on,
    scored_outcome,
)
from bioembed.evaluation.scoring import Mode
from bioembed.evaluation.task import Tasks, named_tasks
from bioembed.evaluation.tasks.types import site_floor
from bioembed.report.bench_files import bench_output, report_key, write_results
from bioembed.tables.dataset import Dataset
from bioembed.tables.dataset_spec import DatasetSpec
from bioembed.tables.screening import screen
from bioembed.tables.splits import Split, SplitBy, check_seed, split_data
from bioembed.workflows.auto_species import SPECIES_FILE, announce_species, measured, save_measured
from bioembed.workflows.band_warning import warn_of_band
from bioembed.workflows.load_data import Data, as_dataset, warn_of_skipped
from bioembed.workflows.train import learnt_from

log = logging.getLogger("bioembed")

Outcomes = dict[str, Outcome]


def bench(
    data: Data | None = None,
    embedders: requirements.Embedders | None = None,
    *,
    options: Mapping[str, Settings] | None = None,
    tasks: Tasks = "types",
    clustering: Mode | Clusterer = "tuned",
    split_by: SplitBy = "auto",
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
    embedders: names, or a mapping from the names of rows to names or `EmbedderSpec`s.
    options: by embedder, as in `{"spectrogram": {"frames": 16}}`.
    tasks: names, or a mapping from names to `Task`s. The first one's main score ranks the rows.
    clustering: UMAP with HDBSCAN (`tuned`, `paper` or `oracle`), the `default` one of `cluster`,
        or any `Clusterer`.
    split_by: the column to hold apart, or `none`. `auto` is the first task's choice, else the
        data's own split, else individuals, recordings or nothing, whichever there are enough of.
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
    asked = named_tasks(tasks)
    named, outcomes = check_choices(embedders, options or {}, clustering, fit, precision)
    if out is not None:
        bench_output(Path(out)).check()

    dataset = as_dataset(data)
    if not any(task.reads_labels for task in asked.values()):
        dataset = requirements.labelled_by_individual(dataset)
    requests = _requests(named, options or {}, dataset.spec, precision, outcomes)
    by = next(iter(asked.values())).split_by if split_by == "auto" else split_by
    split = requirements.labelled_only(split_data(dataset, by=by, seed=seed))
    make_plan(asked, dataset, split, clustering, fit, seed)  # to refuse before any training
    if dataset.species_choice == "measured":  # what is held out may shape nothing
        dataset = measured(dataset, split.train or split.val or split.test)
    announce_species(dataset)
    requests = _with_readable_models(requests, outcomes)
    seen = {
        request.name: requirements.saw_test_individuals(request, split, allow_seen_individuals)
        for request in requests
    }
    models, split = _load_and_train(requests, dataset, split, outcomes, seed, resources)
    heard = [*split.val, *split.test, *(fitted_on(split) if fit == "shared" else ())]
    computed = compute_vectors(models, list(dict.fromkeys(heard)), resources)
    split = _without_unusable(split, computed)
    plan = make_plan(asked, dataset, split, clustering, fit, seed)
    skipped = tuple(dict.fromkeys((*dataset.skipped, *split.skipped)))
    warn_of_skipped(skipped, "the results" if out is None else str(Path(out, "skipped.csv")))

    _score(models, computed, split, plan, outcomes)
    rows, best = compared_with_best([outcomes[each] for each in named], plan.main)
    by_name = {
        row.embedder: replace(row, saw_test_individuals=seen.get(row.embedder, False))
        for row in rows
    }
    control = {}
    if background:
        readouts = {name: each.readout for name, each in outcomes.items() if each.readout}
        scored = [model for model in models if model.request.name in readouts]
        control = background_control(scored, readouts, split.test, plan.test, dataset, resources)
    parts = provenance.describe_split(split, dataset)
    results = Results(
        rows=tuple(by_name.values()),
        best=best,
        site_floor=site_floor(plan.test) if plan.protocol.mode != "none" else {},
        tasks=plan.records,
        background=control,
        data=provenance.describe_data(dataset, name),
        split=parts,
        protocol={**plan.protocol.describe(), "interval": provenance.interval_words(parts)},
        run=provenance.describe_run(seed, resources, time.monotonic() - started),
        skipped=skipped,
    )
    if out is not None:
        key = report_key(results, split.test) if report else None
        if not write_results(results, Path(out), key) and key:
            from bioembed.report.bench_page import write_bench_report  # it imports matplotlib

            spaces = [space for each in named if (space := outcomes[each].space)]
            write_bench_report(results, spaces, split.test, dataset, Path(out), key)
        save_measured(dataset, Path(out, SPECIES_FILE))
    return results


def check_choices(
    embedders: requirements.Embedders | None,
    options: Mapping[str, Settings],
    clustering: str | Clusterer,
    fit: str,
    precision: Precision,
) -> tuple[dict[str, str | EmbedderSpec], Outcomes]:
    """The rows to make, and those whose plugins do not load.

    A misspelt name or option is refused here, so that it does not wait for the files to open.
    """
    if clustering not in get_args(Mode) and not isinstance(clustering, Clusterer):
        raise unknown_name("clustering", str(clustering), get_args(Mode))
    if fit not in get_args(Fit):
        raise unknown_name("fit", fit, get_args(Fit))
    named = requirements.named_embedders(DEFAULT_EMBEDDERS if embedders is None else embedders)
    outcomes: Outcomes = {}
    requests = _requests(named, options, None, precision, outcomes)
    requirements.check_all_used(options.keys() - named.keys(), requests)
    return named, outcomes


def _requests(
    named: Mapping[str, str | EmbedderSpec],
    options: Mapping[str, Settings],
    dataset: DatasetSpec | None,
    precision: Precision,
    outcomes: Outcomes,
) -> list[Request]:
    requests = []
    for name in [name for name in named if name not in outcomes]:
        try:
            requests.append(make_request(name, named[name], options, dataset, precision))
        except UnavailableError as error:
            log.warning("%s", error)
            outcomes[name] = failed_outcome(name, error)
    return requests


def _with_readable_models(requests: Sequence[Request], outcomes: Outcomes) -> list[Request]:
    for request in requests:
        if request.weights is not None:
            with _alone(request, outcomes):
                read_description(model_folder(request.weights))
    return [request for request in requests if request.name not in outcomes]


def _load_and_train(
    requests: Sequence[Request],
    data: Dataset,
    split: Split,
    outcomes: Outcomes,
    seed: int,
    resources: Resources,
) -> tuple[list[Model], Split]:
    """Loading comes first, so that missing weights are reported before any training starts."""
    models = []
    for request in requests:
        if not needs_training(request):
            with _alone(request, outcomes, stop_on=InputError):
                models.append(existing_model(request, data.species, resources.local_device))
    warn_of_band(data, {model.request.name: model.embedder.sample_rate for model in models})
    for model in [model for model in models if model.candidates]:
        # With nothing held apart there is no val to repair, so the others go on.
        with _alone(model.request, outcomes, stop_on=InputError if split.held_apart else ()):
            requirements.check_val_can_choose(split, data)
    models = [model for model in models if model.request.name not in outcomes]
    learners = list(filter(needs_training, requests))
    with decoding_once() if learners else nullcontext():
        usable, unusable = screen(split.train, resources.threads)
        for request in learners:
            with _alone(request, outcomes):
                models.append(learnt_from(request, data, usable, seed, resources))
    return models, replace(split, train=tuple(usable), skipped=(*split.skipped, *unusable))


def _score(
    models: Sequence[Model], computed: VectorsByModel, split: Split, plan: Plan, outcomes: Outcomes
) -> None:
    with progress("Scoring", len(models)) as advance:
        for model in models:
            name = model.request.name
            advance(0, name)
            with _alone(model.request, outcomes):
                if isinstance(vectors := computed.by_model[name], Exception):
                    raise vectors
                outcomes[name] = scored_outcome(model, vectors, split, plan)
            advance()


@contextmanager
def _alone(
    request: Request, outcomes: Outcomes, stop_on: type[Exception] | tuple[()] = ()
) -> Iterator[None]:
    """One embedder's failure becomes its row, and costs the others nothing."""
    try:
        yield
    except stop_on:
        raise
    except Exception as error:
        outcome = outcomes[request.name] = failed_outcome(request, error)
        log.warning("%s: %s. %s", request.name, outcome.row.status, outcome.row.message)
        log.debug("The traceback:", exc_info=True)


def _without_unusable(split: Split, computed: VectorsByModel) -> Split:
    usable = {item.audio.key for item in computed.items}
    val, test = (
        tuple(i for i in part if i.audio.key in usable) for part in (split.val, split.test)
    )
    return replace(split, val=val, test=test, skipped=(*split.skipped, *computed.skipped))
