"""From what each fold found to one row for each embedder. One split is a single fold."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from bioembed._util.files import digest
from bioembed.clustering.density import Space
from bioembed.clustering.labels import NOISE
from bioembed.evaluation.background import Heard
from bioembed.evaluation.intervals import Resampled, estimate, pooled
from bioembed.evaluation.plan import Plan
from bioembed.evaluation.results import Row, TaskRecord
from bioembed.evaluation.rows import Outcome
from bioembed.evaluation.tasks.types import site_floor
from bioembed.tables.dataset import Dataset
from bioembed.tables.splits import Split

_OF_ONE_FOLD = ("clusters", "hdbscan", "chosen", "weights")


@dataclass(frozen=True, kw_only=True)
class Fold:
    """`data` has the species that was in use. `outcomes` lacks the rows that failed."""

    data: Dataset
    split: Split
    plan: Plan
    outcomes: Mapping[str, Outcome]
    background: Heard | None = None


def pooled_tasks(folds: Sequence[Fold]) -> dict[str, TaskRecord]:
    """A task is scored only if it suits every fold."""
    tasks = {}
    for name, first in folds[0].plan.records.items():
        records = [fold.plan.records[name] for fold in folds]
        problems = _by_fold([[each.problem] * bool(each.problem) for each in records])
        notes = [] if problems else _by_fold([each.notes for each in records])
        tasks[name] = replace(first, notes=notes, problem="".join(problems[:1]))
    return tasks


def pooled_outcome(name: str, folds: Sequence[Fold], tasks: Mapping[str, TaskRecord]) -> Outcome:
    """A task that failed in one fold has no score, since the easier folds would flatter it."""
    outcomes = [fold.outcomes[name] for fold in folds]
    rows = [outcome.row for outcome in outcomes]
    failures = {
        task: _by_fold([[row.failures[task]] if task in row.failures else [] for row in rows])[0]
        for task in tasks
        if any(task in row.failures for row in rows)
    }
    sound = [task for key, task in tasks.items() if key not in failures and not task.problem]
    cells = sum(_cells(fold) for fold in folds)
    scores: dict[str, Resampled] = {}
    metrics = {}
    for key, score in (pair for task in sound for pair in task.scores.items()):
        if found := [outcome.scores[key] for outcome in outcomes if key in outcome.scores]:
            scores[key] = pooled(found, cells if score.of_clusters else None)
            metrics[key] = estimate(scores[key], score.lowest)
    ranked = {key: scores[key] for task in sound for key in task.ranked if key in scores}
    row = rows[0] if len(folds) == 1 else _of_folds(outcomes, folds)
    row = replace(row, metrics=metrics, failures=failures).keeping(ranked)
    return Outcome(row, scores, _joined([each.space for each in outcomes if each.space]))


def pooled_floor(folds: Sequence[Fold]) -> dict[str, float]:
    """In a fold of one site, the site tells nothing."""
    floors = [site_floor(fold.plan.test) for fold in folds]
    if not all(clip.site for fold in folds for clip in fold.plan.test.clips):
        return {}
    return {
        key: fmean([floor.get(key, 0.0) for floor in floors], _units(folds))
        for key in dict.fromkeys(key for floor in floors for key in floor)
    }


def _of_folds(outcomes: Sequence[Outcome], folds: Sequence[Fold]) -> Row:
    """What differs between folds is kept for each, and only what they share for the whole row."""
    rows = [outcome.row for outcome in outcomes]
    weights = _shared([row.weights for row in rows])
    if "model" in rows[0].weights:
        weights.setdefault("model", digest([row.weights["model"] for row in rows]))
    clustered = all(row.nmi_by_seed for row in rows)
    by_seed = zip(*(row.nmi_by_seed for row in rows), strict=False)
    speeds = [row.clips_per_second for row in rows if row.clips_per_second]
    return replace(
        rows[0],
        by_fold=[
            {
                "scores": {key: each.value for key, each in outcome.scores.items()},
                **{key: getattr(outcome.row, key) for key in _OF_ONE_FOLD},
            }
            for outcome in outcomes
        ],
        weights=weights,
        hdbscan=rows[0].hdbscan if all(row.hdbscan == rows[0].hdbscan for row in rows) else {},
        chosen=" or ".join(dict.fromkeys(row.chosen for row in rows if row.chosen)) or None,
        candidates={key: fmean(row.candidates[key] for row in rows) for key in rows[0].candidates},
        nmi_by_seed=[fmean(values, _units(folds)) for values in by_seed],
        clusters=sum(row.clusters or 0 for row in rows) if clustered else None,
        clips_per_second=fmean(speeds) if speeds else None,
    )


def _joined(spaces: Sequence[Space]) -> Space:
    """The folds' clips one after another. Vectors of two folds must never be compared."""
    if len(spaces) == 1:
        return spaces[0]
    width = max(space.vectors.shape[1] for space in spaces)
    vectors = [np.pad(s.vectors, ((0, 0), (0, width - s.vectors.shape[1]))) for s in spaces]
    firsts = np.cumsum([0, *(space.clusters.max() + 1 for space in spaces)])
    clusters = [
        np.where(space.clusters == NOISE, NOISE, space.clusters + first)
        for space, first in zip(spaces, firsts, strict=False)
    ]
    return Space(spaces[0].name, np.concatenate(vectors), np.concatenate(clusters))


def _cells(fold: Fold) -> int:
    """A type counts once for each unit that has it."""
    return len(np.unique([fold.plan.test.units, fold.plan.test.types], axis=1).T)


def _units(folds: Sequence[Fold]) -> list[int]:
    return [len(np.unique(fold.plan.test.units)) for fold in folds]


def _shared(mappings: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {k: v for k, v in mappings[0].items() if all(each.get(k) == v for each in mappings)}


def _by_fold(remarks: Sequence[Sequence[str]]) -> list[str]:
    """Each remark once, after the numbers of its folds unless it holds for all."""
    numbers = defaultdict(list)
    for number, own in enumerate(remarks, 1):
        for remark in own:
            numbers[remark].append(str(number))
    return [
        text if len(of) == len(remarks) else f"Fold{'s' * (len(of) > 1)} {', '.join(of)}: {text}"
        for text, of in numbers.items()
    ]
