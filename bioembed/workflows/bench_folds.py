"""Measure, train, fit, tune and score, afresh for each split. One split is a single fold."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from bioembed._util.progress import progress
from bioembed.audio.waveforms import decoding_once
from bioembed.core.resources import Resources
from bioembed.embedding.batch import TimedVectors
from bioembed.embedding.compute import compute_vectors
from bioembed.embedding.fit import needs_training
from bioembed.embedding.given import GivenVectors
from bioembed.embedding.model import Model
from bioembed.embedding.model_folder import existing_model
from bioembed.embedding.request import Request
from bioembed.errors import InputError
from bioembed.evaluation.background import background_answers
from bioembed.evaluation.plan import Asking, Plan, make_plan
from bioembed.evaluation.pooling import Fold
from bioembed.evaluation.requirements import check_val_can_choose
from bioembed.evaluation.rows import clips_needed, scored_outcome
from bioembed.tables.clips import Item, Skipped
from bioembed.tables.dataset import Dataset
from bioembed.tables.screening import screen
from bioembed.tables.splits import PARTS, Split
from bioembed.workflows.auto_species import announce_species, measured
from bioembed.workflows.band_warning import warn_of_band
from bioembed.workflows.bench_rows import Outcomes, alone
from bioembed.workflows.train import learnt_from

log = logging.getLogger("bioembed")


@dataclass(kw_only=True)
class _Run:
    """`failed` gathers the rows that fail, and later folds leave those out."""

    requests: Sequence[Request]
    asking: Asking
    resources: Resources
    failed: Outcomes

    def still(self, models: Sequence[Model]) -> list[Model]:
        return [model for model in models if model.request.name not in self.failed]


@dataclass
class _Embedded:
    """By row, the vectors that are made so far, and the clips that turned out to be unusable."""

    vectors: dict[str, TimedVectors | Exception] = field(default_factory=dict)
    lost: set[Item] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)

    def and_those_of(
        self, models: Sequence[Model], splits: Sequence[Split], run: _Run
    ) -> "_Embedded":
        needed = (item for split in splits for item in clips_needed(split, run.asking.fit))
        items = list(dict.fromkeys(needed))
        new = [model for model in models if model.request.name not in self.vectors]
        made = compute_vectors(new, items, run.resources)
        lost = self.lost | (set(items) - set(made.items))
        return _Embedded(self.vectors | made.by_model, lost, [*self.skipped, *made.skipped])


def run_folds(
    requests: Sequence[Request],
    data: Dataset,
    splits: Sequence[Split],
    asking: Asking,
    resources: Resources,
    failed: Outcomes,
) -> list[Fold]:
    """A row that fails in any fold is added to `failed`."""
    run = _Run(requests=requests, asking=asking, resources=resources, failed=failed)
    folded, measures = len(splits) > 1, data.species_choice == "measured"
    folds: list[Fold] = []
    loaded, known = list[Model](), _Embedded()
    for number, split in enumerate(splits, 1):
        if folded:
            log.info("Fold %d of %d", number, len(splits))
        if measures:  # what is held out may shape nothing
            data = measured(data, split.train or split.val or split.test)
        if measures or not folds:
            announce_species(data)
            # Loading comes first, so that missing weights are reported before any training.
            loaded = _load(run, data, warn=not folds)
        _check_choosers(run, loaded, data, split)
        if folded and not measures and not folds:  # their vectors are the same in every fold
            known = known.and_those_of(run.still(loaded), splits, run)
        trained, split = _train(run, data, split)
        models = run.still([*loaded, *trained])
        made = known.and_those_of(models, [split], run)
        folds.append(_fold(run, models, made, data, split, folded))
    return folds


def _load(run: _Run, data: Dataset, *, warn: bool) -> list[Model]:
    models = []
    for request in run.requests:
        if not needs_training(request) and request.name not in run.failed:
            with alone(request, run.failed, stop_on=InputError):
                models.append(existing_model(request, data.species, run.resources.local_device))
    if warn:
        hearing = (model for model in models if not isinstance(model.embedder, GivenVectors))
        warn_of_band(data, {model.request.name: model.embedder.sample_rate for model in hearing})
    return models


def _check_choosers(run: _Run, models: Sequence[Model], data: Dataset, split: Split) -> None:
    for model in [model for model in run.still(models) if model.candidates]:
        # With nothing held apart there is no val to repair, so the others go on.
        with alone(model.request, run.failed, stop_on=InputError if split.held_apart else ()):
            check_val_can_choose(split, data)


def _train(run: _Run, data: Dataset, split: Split) -> tuple[list[Model], Split]:
    learners = [r for r in run.requests if needs_training(r) and r.name not in run.failed]
    models = []
    with decoding_once() if learners else nullcontext():
        usable, unusable = screen(split.train, run.resources.threads)
        for request in learners:
            with alone(request, run.failed):
                models.append(learnt_from(request, data, usable, run.asking.seed, run.resources))
    return models, replace(split, train=tuple(usable), skipped=(*split.skipped, *unusable))


def _fold(
    run: _Run, models: Sequence[Model], made: _Embedded, data: Dataset, split: Split, folded: bool
) -> Fold:
    train, val, test = (
        tuple(item for item in getattr(split, part) if item not in made.lost) for part in PARTS
    )
    split = replace(split, train=train, val=val, test=test, skipped=(*split.skipped, *made.skipped))
    plan = make_plan(run.asking, data, split, folded)
    fold = Fold(data=data, split=split, plan=plan, outcomes=_score(run, models, made, split, plan))
    if not run.asking.background:
        return fold
    readouts = {name: each.readout for name, each in fold.outcomes.items() if each.readout}
    heard = background_answers(run.still(models), readouts, test, plan.test, data, run.resources)
    return replace(fold, background=heard)


def _score(
    run: _Run, models: Sequence[Model], made: _Embedded, split: Split, plan: Plan
) -> Outcomes:
    outcomes = {}
    with progress("Scoring", len(models)) as advance:
        for model in models:
            name = model.request.name
            advance(0, name)
            with alone(model.request, run.failed):
                if isinstance(vectors := made.vectors[name], Exception):
                    raise vectors
                outcomes[name] = scored_outcome(model, vectors, split, plan)
            advance()
    return outcomes
