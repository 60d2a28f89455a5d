"""From an embedder's vectors, or its failure, to its row of the results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bioembed.clustering.density import Space
from bioembed.clustering.labels import NOISE
from bioembed.core.options import build_options, options_as_dict
from bioembed.embedding.batch import TimedVectors
from bioembed.errors import UnavailableError, describe_error
from bioembed.evaluation.intervals import Resampled, estimate, paired_difference
from bioembed.evaluation.metrics import LOWEST, agreement_of_each
from bioembed.evaluation.results import Row
from bioembed.evaluation.scoring import Protocol, best_candidate, score, tune
from bioembed.evaluation.truth import Truth
from bioembed.models.model import Model
from bioembed.models.request import Request


@dataclass(frozen=True)
class Outcome:
    """A row, the resampled scores that pair it with other rows, and what the report draws."""

    row: Row
    scores: Mapping[str, Resampled] = field(default_factory=dict)
    space: Space | None = None


def scored_outcome(
    model: Model, vectors: TimedVectors, val: Truth, test: Truth, protocol: Protocol
) -> Outcome:
    """`vectors` holds the val clips and then the test clips."""
    rows, count = vectors.rows, len(val.types)
    chosen, candidates = None, {}
    if model.candidates:
        blocks = np.split(rows, len(model.candidates), axis=1)
        index, precisions = best_candidate([block[:count] for block in blocks], val)
        rows, chosen = blocks[index], model.candidates[index]
        candidates = dict(zip(model.candidates, precisions, strict=True))
    tuned = tune(rows[:count], val, protocol) if protocol.mode == "tuned" else None
    scored = score(rows[count:], test, protocol, tuned)
    row = replace(
        _bare_row(model.request),
        metrics={
            name: estimate(each, LOWEST.get(name, 0.0)) for name, each in scored.scores.items()
        },
        nmi_by_seed=agreement_of_each("nmi", test.types, scored.runs),
        clusters=float(np.mean([len(np.unique(run[run != NOISE])) for run in scored.runs])),
        dimensions=rows.shape[1],
        clips_per_second=vectors.clips_per_second,
        hdbscan=scored.clusterer.describe().get("hdbscan", {}),
        chosen=chosen,
        candidates=candidates,
        **model.describe(),
    )
    return Outcome(row, scored.scores, Space(row.embedder, rows[count:], scored.runs[0]))


def failed_outcome(request: Request | str, error: Exception) -> Outcome:
    """`request` is a bare name where the plugin itself did not load."""
    row = Row(embedder=request, status="ok") if isinstance(request, str) else _bare_row(request)
    if isinstance(error, UnavailableError):
        return Outcome(replace(row, status="unavailable", message=str(error)))
    return Outcome(replace(row, status="failed", message=describe_error(error)))


def compared_with_best(outcomes: Sequence[Outcome]) -> tuple[tuple[Row, ...], str | None]:
    """The rows with their paired differences, and the name of the one with the highest NMI."""
    scored = [outcome for outcome in outcomes if outcome.scores]
    if not scored:
        return tuple(outcome.row for outcome in outcomes), None
    best = max(scored, key=lambda outcome: outcome.scores["nmi"].value)
    rows = tuple(
        replace(
            outcome.row,
            versus_best={
                name: paired_difference(each, best.scores[name])
                for name, each in outcome.scores.items()
                if outcome is not best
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
