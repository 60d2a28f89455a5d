"""Results as a data frame, which is also `results.csv`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from bioembed.evaluation.answer import Answer
    from bioembed.evaluation.intervals import Estimate
    from bioembed.evaluation.results import Results, Row

COUNTS = ("types", "dimensions", "folds", "more_needed")


def results_frame(results: Results) -> pd.DataFrame:
    answer = results.answer
    frame = pd.DataFrame([_record_of(row, results, answer) for row in results.rows])
    scores = [
        name
        for name in frame
        if str(name).removesuffix("_low").removesuffix("_high").removesuffix("_versus_best")
        in results.scores
    ]
    kinds = dict.fromkeys(scores, "float64") | dict.fromkeys(COUNTS[1:], "Int64")
    return frame.astype({**kinds, "tied_with_best": "boolean"})


def _record_of(row: Row, results: Results, answer: Answer | None) -> dict[str, object]:
    record: dict[str, object] = {
        "embedder": row.embedder,
        "preset": row.preset,
        "status": row.status,
    }
    for name in results.scores:
        record |= _columns(name, row.metrics.get(name))
    for task in results.tasks.values():
        record |= _columns(f"{task.main}_versus_best", row.versus_best.get(task.main))
    failures = (f"{task}: {why}" for task, why in row.failures.items())
    record |= {
        "clusters": row.clusters,
        "types": results.types_to_find,
        "dimensions": row.dimensions,
        "clips_per_second": row.clips_per_second,
        "clustering": results.protocol["clustering"],
        "optimistic": results.protocol["optimistic"] or row.saw_test_individuals,
        "simulated": results.data["simulated"],
        "message": row.message or " ".join(failures),
        "dataset": results.data.get("name", results.data["source"]),
        "held_apart": results.held_apart or "nothing",
        "fitted_on_scored_clips": row.fitted_on_scored_clips,
        "fit": row.fit,
        "folds": len(results.folds) or 1,
        "best": results.best,
        "tied_with_best": _is_tied(row.embedder, answer),
        "more_needed": answer.tied.get(row.embedder) if answer else None,
    }
    for key in (key for task in results.tasks.values() for key in task.ranked[1:]):
        record |= _columns(f"{key}_versus_best", row.versus_best.get(key))
    verdict = results.background.get("embedders", {}).get(row.embedder, {})
    return record | {f"background_{name}": value for name, value in verdict.items()}


def _is_tied(name: str, answer: Answer | None) -> bool | None:
    """None for a row with no main score."""
    if answer is None or name not in (answer.best, *answer.tied, *answer.behind):
        return None
    return name not in answer.behind


def _columns(name: str, score: Estimate | None) -> dict[str, object]:
    parts = (score.value, score.low, score.high) if score else (None, None, None)
    return dict(zip((name, f"{name}_low", f"{name}_high"), parts, strict=True))
