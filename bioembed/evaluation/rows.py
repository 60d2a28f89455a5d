"""From an embedder's vectors, or its failure, to its row of the results."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bioembed._util.arrays import Array
from bioembed.clustering.density import Space
from bioembed.clustering.labels import NOISE
from bioembed.core.options import build_options, options_as_dict
from bioembed.embedding.batch import TimedVectors
from bioembed.embedding.model import Model
from bioembed.embedding.request import Request
from bioembed.embedding.shared_fit import Fit
from bioembed.errors import BioembedError, UnavailableError, describe_error
from bioembed.evaluation.intervals import Resampled, paired_difference
from bioembed.evaluation.plan import Plan
from bioembed.evaluation.readout import Readout, learn_readout
from bioembed.evaluation.requirements import fitted_on_scored_clips
from bioembed.evaluation.results import Row
from bioembed.evaluation.scoring import oracle, tune
from bioembed.evaluation.sorting import clusterings
from bioembed.evaluation.task import Task, resolved
from bioembed.evaluation.tasks.types import nmi_by_seed
from bioembed.evaluation.trial import Trial
from bioembed.tables.clips import Item
from bioembed.tables.splits import Split
from bioembed.vectors.whitening import MOST_ROWS

log = logging.getLogger("bioembed")


@dataclass(frozen=True)
class Outcome:
    """A row, the resampled scores that pair it with other rows, and what the report draws."""

    row: Row
    scores: Mapping[str, Resampled] = field(default_factory=dict)
    space: Space | None = None
    readout: Readout | None = None


def clips_needed(split: Split, fit: Fit) -> list[Item]:
    """Those whose vectors `scored_outcome` reads."""
    return [*split.val, *split.test, *(_fitted_on(split) if fit == "shared" else ())]


def _fitted_on(split: Split) -> Sequence[Item]:
    """The clips that the shared fit learns from. Their order is that of digests, and so a draw."""
    return split.train[:MOST_ROWS]


def scored_outcome(model: Model, vectors: TimedVectors, split: Split, plan: Plan) -> Outcome:
    """One fold's scores, before they are pooled. A task fails alone, unless all do."""
    places = {key: place for place, key in enumerate(vectors.keys)}

    def rows_of(items: Sequence[Item]) -> Array:
        return vectors.rows[[places[item.audio.key] for item in items]]

    request, fit = model.request, plan.protocol.fit
    own = request.spec.fits_every_clip
    train = rows_of(_fitted_on(split)) if fit == "shared" and not own else None
    readout = learn_readout(model.candidates, train, rows_of(split.val), plan.val)
    row = replace(
        _bare_row(request),
        fit="own" if own else fit,
        fitted_on_scored_clips=fitted_on_scored_clips(request, split, fit),
        chosen=readout.chosen,
        candidates=readout.candidates,
        **model.describe(),
    )
    val, test = readout(rows_of(split.val)), readout(rows_of(split.test))
    test.flags.writeable = False  # tasks take turns with it
    sorting: Trial | None = None
    scores: dict[str, Resampled] = {}
    errors: dict[str, Exception] = {}
    for name, (task, trial) in plan.tasks.items():
        try:
            if task.needs_clusters:
                if sorting is None:
                    sorting, row = _sorted(val, test, plan, row)
                trial = replace(trial, clusterings=sorting.clusterings)
            scores |= _scores(name, task, test, trial)
        except Exception as error:
            log.debug("The traceback:", exc_info=True)
            errors[name] = error
    if not scores:
        raise next(iter(errors.values()))
    row = replace(
        row,
        failures={name: describe_error(error) for name, error in errors.items()},
        dimensions=vectors.rows.shape[1] // (len(model.candidates) or 1),
        clips_per_second=vectors.clips_per_second,
    )
    # With no clusters to show, the report's map and gallery go by the labels.
    groups = sorting.clusterings[0] if sorting else plan.test.types
    return Outcome(row, scores, Space(row.embedder, test, groups), readout)


def _sorted(val: Array, test: Array, plan: Plan, row: Row) -> tuple[Trial, Row]:
    """The test clips with their clusters, and the row with what it tells of them."""
    protocol = plan.protocol
    if protocol.mode == "tuned":
        clusterer = tune(val, plan.val, protocol)
    else:
        clusterer = protocol.clusterer or oracle(test, plan.test, protocol)
    unwhitened = row.fit == "none" or not row.fitted_on_scored_clips
    found = clusterings(test, clusterer, protocol.seeds(), unwhitened)
    trial = replace(plan.test, clusterings=found)
    return trial, replace(
        row,
        nmi_by_seed=nmi_by_seed(trial),
        clusters=float(np.mean([len(np.unique(run[run != NOISE])) for run in trial.clusterings])),
        hdbscan=clusterer.describe().get("hdbscan", {}),
    )


def _scores(name: str, task: Task, vectors: Array, trial: Trial) -> dict[str, Resampled]:
    """A score that is undefined on these clips is left out."""
    found = resolved(task.score)(vectors, trial)
    if not all(key in task.scores and isinstance(found[key], Resampled) for key in found):
        raise BioembedError(
            f"The task {name} must return what `trial.resample` gives, under the keys that it "
            f"declares ({', '.join(task.scores)})."
        )
    defined = {key: each for key, each in found.items() if math.isfinite(each.value)}
    if task.main not in defined:
        raise BioembedError(f"The task {name} gave no {task.scores[task.main].label}.")
    return defined


def failed_outcome(request: Request | str, error: Exception) -> Outcome:
    """`request` is a bare name where the plugin itself did not load."""
    row = Row(embedder=request, status="ok") if isinstance(request, str) else _bare_row(request)
    if isinstance(error, UnavailableError):
        return Outcome(replace(row, status="unavailable", message=str(error)))
    return Outcome(replace(row, status="failed", message=describe_error(error)))


def compared_with_best(
    outcomes: Sequence[Outcome], main: str
) -> tuple[tuple[Row, ...], str | None]:
    """The rows with their paired differences, and the name of the one with the highest `main`."""
    scored = [outcome for outcome in outcomes if main in outcome.scores]
    if not scored:
        return tuple(outcome.row for outcome in outcomes), None
    best = max(scored, key=lambda outcome: outcome.scores[main].value)
    rows = tuple(
        replace(
            outcome.row,
            versus_best={
                name: paired_difference(each, best.scores[name])
                for name, each in outcome.scores.items()
                if outcome is not best and name in best.scores
            },
        )
        for outcome in outcomes
    )
    return rows, best.row.embedder


def _bare_row(request: Request) -> Row:
    options = options_as_dict(request.options)
    preset = request.preset
    usual = options_as_dict(
        build_options(
            request.name, request.spec, {str(request.spec.roles.preset): preset} if preset else {}
        )
    )
    precision = request.spec.roles.precision or ""
    if options.get(precision) == "float32" and precision not in request.given:
        usual[precision] = "float32"  # it is what `auto` mostly becomes, and worth no remark
    return Row(
        embedder=request.name,
        status="ok",
        preset=preset,
        changed_options=[name for name in options if options[name] != usual[name]],
        version=request.spec.version,
        code=request.code,
        options=options,
        licence=request.spec.licence,
        citation=request.spec.citation,
    )
