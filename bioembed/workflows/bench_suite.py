"""`bench_suite`: `bench` on several sets, with one table of them all."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bioembed.clustering.protocol import Clusterer
from bioembed.core import registry
from bioembed.core.embedder import EmbedderSpec
from bioembed.core.resources import Precision, Resources
from bioembed.embedding.given import is_vectors
from bioembed.embedding.request import Settings, spec_of
from bioembed.embedding.shared_fit import Fit
from bioembed.errors import (
    BioembedError,
    InputError,
    UnavailableError,
    describe_error,
    unknown_name,
)
from bioembed.evaluation.division import check_folds
from bioembed.evaluation.scoring import Mode
from bioembed.evaluation.suite import SetOutcome, SuiteResults
from bioembed.evaluation.task import Tasks, named_tasks
from bioembed.report.bench_files import bench_output
from bioembed.report.suite_files import write_suite
from bioembed.tables.splits import SplitBy, check_seed, column_named
from bioembed.workflows.bench import bench
from bioembed.workflows.bench_rows import Embedders, Named, check_choices, named_rows
from bioembed.workflows.load_data import Data
from bioembed.workflows.suite_file import Suite, SuiteSet, read_suite, suite_of

log = logging.getLogger("bioembed")

_NOT_YET = "It was not reached. The same command goes on from here."


def bench_suite(
    sets: str | os.PathLike[str] | Sequence[Data] | Mapping[str, Data] | Suite,
    embedders: Embedders | None = None,
    *,
    options: Mapping[str, Settings] | None = None,
    tasks: Tasks | None = None,
    clustering: Mode | Clusterer | None = None,
    split_by: SplitBy | None = None,
    folds: int | None = None,
    fit: Fit | None = None,
    background: bool | None = None,
    peer: str | None = None,
    allow_seen_individuals: bool = False,
    out: str | os.PathLike[str] | None = None,
    report: bool = True,
    seed: int = 0,
    device: str = "auto",
    jobs: int | None = None,
    precision: Precision = "auto",
    scheduler: str | None = None,
) -> SuiteResults:
    """Score embedders on every set, and write `suite.json` and a folder for each set to `out`.

    sets: the path of a suite file, a list of data, or a mapping from names to data.
    peer: the embedder that the others are held against. Without one, that is the best.

    The other arguments are those of `bench`. One that is given wins over the suite file's. A set
    that cannot be scored stops no other, and raises only if none can be.
    """
    if isinstance(sets, str | os.PathLike):
        sets = read_suite(sets)
    suite = sets if isinstance(sets, Suite) else suite_of(sets)
    check_seed(seed)
    Resources(device, jobs, precision, scheduler)
    named_tasks("types" if tasks is None else tasks)
    named = named_rows(suite.embedders if embedders is None else embedders)
    if len(suite.sets) > 1 and any(map(is_vectors, named.values())):
        raise InputError("Finished vectors belong to one set. Give them to `bench`, with that set.")
    check_choices(named, options or {}, clustering or "tuned", fit or "none", precision)
    check_folds(folds, split_by or "auto")
    settings = _options_in_use(suite, named)
    settings |= {name: {**settings.get(name, {}), **own} for name, own in (options or {}).items()}
    if peer is not None and peer not in named:
        raise unknown_name("peer", peer, named)
    if out is not None:
        bench_output(Path(out)).check()

    given = {
        "tasks": tasks,
        "clustering": clustering,
        "split_by": split_by,
        "folds": folds,
        "fit": fit,
        "background": background,
    }
    asking = {key: value for key, value in given.items() if value is not None}
    found = {n: SetOutcome(problem=_NOT_YET, about=each.about) for n, each in suite.sets.items()}
    results = SuiteResults(name=suite.name, sets=found, peer=peer or suite.peer)
    errors = []
    for number, (name, each) in enumerate(suite.sets.items(), 1):
        log.info("Set %d of %d: %s", number, len(found), name)
        try:
            scored = bench(
                each.load(),
                named,
                options=settings,
                **_asked_of(each, asking),
                allow_seen_individuals=allow_seen_individuals,
                name=name,
                out=None if out is None else Path(out, name),
                report=report,
                seed=seed,
                device=device,
                jobs=jobs,
                precision=precision,
                scheduler=scheduler,
            )
            found[name] = SetOutcome(results=scored, about=each.about)
        except Exception as error:
            errors.append(error)
            found[name] = replace(found[name], problem=describe_error(error))
            log.warning("%s was not scored. %s", name, found[name].problem)
            log.debug("The traceback:", exc_info=True)
        # After each set, so that a killed run leaves a true account of how far it came.
        if out is not None and results.finished:
            write_suite(results, Path(out), report=report)
    if not results.finished:
        kind = InputError if all(isinstance(e, InputError) for e in errors) else BioembedError
        raise kind(f"No set could be scored. {describe_error(errors[0])}") from errors[0]
    return results


def _asked_of(each: SuiteSet, given: Mapping[str, Any]) -> dict[str, Any]:
    """Folds that are meant for a whole suite spare a set that holds nothing apart."""
    asking = {**each.asking, **given}
    return (
        asking | {"folds": None} if column_named(asking.get("split_by", "")) == "none" else asking
    )


def _options_in_use(suite: Suite, named: Named) -> dict[str, Settings]:
    """A suite may speak of more embedders than this run has, but of none that does not exist."""
    installed = registry.registered(registry.EMBEDDERS)
    for name in filter(None, (*suite.options, suite.peer)):
        if name not in named and name not in installed:
            raise unknown_name(f"embedder in the suite {suite.name}", name, installed)
    used = set(named)
    for embedder in (each for each in named.values() if isinstance(each, str | EmbedderSpec)):
        with suppress(UnavailableError):  # its row will say so
            used.add(spec_of(embedder).model_of or "")
    return {name: own for name, own in suite.options.items() if name in used}
