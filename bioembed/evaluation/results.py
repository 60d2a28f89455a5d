"""What a benchmark found, and `results.json`."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from bioembed._util.files import read_versioned_json
from bioembed.errors import InputError, unknown_name
from bioembed.evaluation.answer import Answer, answer_from
from bioembed.evaluation.frame import results_frame
from bioembed.evaluation.intervals import Estimate, Resampled, difference
from bioembed.evaluation.task import Score, Task
from bioembed.evaluation.tasks import TYPES
from bioembed.tables.clips import Skipped

_FORMAT = 1
_WHAT = "a results.json that `bioembed bench` wrote"


@dataclass(frozen=True, kw_only=True)
class Row:
    """One embedder's result. `versus_best` is its score minus that of `Results.best`.

    `by_seed` is filled in a baseline alone: the watched scores of each run that was accepted.
    `left_out` holds the ranked scores without each unit in turn, by which any two rows pair.
    With folds, so do `without_fold` and `least_error`, and `by_fold` has what each fold found.
    `failures` says why a task has no scores, where other tasks have.
    `fit` is the label-free fit that its vectors had: `none`, the `shared` one, or its `own`.
    Results from before that was recorded have None.
    """

    embedder: str
    status: Literal["ok", "unavailable", "failed"]
    message: str = ""
    metrics: Mapping[str, Estimate] = field(default_factory=dict)
    versus_best: Mapping[str, Estimate] = field(default_factory=dict)
    left_out: Mapping[str, list[float]] = field(default_factory=dict, repr=False)
    without_fold: Mapping[str, list[float]] = field(default_factory=dict, repr=False)
    least_error: Mapping[str, float] = field(default_factory=dict, repr=False)
    by_fold: list[dict[str, Any]] = field(default_factory=list, repr=False)
    failures: Mapping[str, str] = field(default_factory=dict)
    nmi_by_seed: list[float] = field(default_factory=list)
    by_seed: Mapping[str, list[float]] = field(default_factory=dict)
    clusters: float | None = None
    dimensions: int | None = None
    clips_per_second: float | None = None
    hdbscan: Mapping[str, Any] = field(default_factory=dict)
    preset: str | None = None
    chosen: str | None = None
    candidates: Mapping[str, float] = field(default_factory=dict)
    version: str = ""
    code: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    changed_options: list[str] = field(default_factory=list)
    weights: Mapping[str, Any] = field(default_factory=dict)
    fit: Literal["none", "shared", "own"] | None = None
    saw_test_individuals: bool = False
    fitted_on_scored_clips: bool = False
    licence: str = ""
    citation: str = ""

    def keeping(self, scores: Mapping[str, Resampled]) -> "Row":
        """The row with what pairs these scores with another row's."""
        finite = {key: each for key, each in scores.items() if np.isfinite(each.left_out).all()}
        folded = {key: each for key, each in finite.items() if each.least_error}
        return replace(
            self,
            left_out={key: each.left_out.round(6).tolist() for key, each in finite.items()},
            without_fold={key: each.without_fold.round(6).tolist() for key, each in folded.items()},
            least_error={key: each.least_error for key, each in folded.items()},
        )

    def resampled(self, key: str) -> Resampled:
        left_out, folds = (np.array(of.get(key, [])) for of in (self.left_out, self.without_fold))
        return Resampled(self.metrics[key].value, left_out, folds, self.least_error.get(key, 0.0))


@dataclass(frozen=True, kw_only=True)
class TaskRecord:
    """What results keep of a task, so that they are read without its plugin.

    `problem` says why the data did not suit it, and so why it has no scores.
    """

    summary: str
    main: str
    scores: Mapping[str, Score]
    version: str
    apart: str | None = None
    notes: list[str] = field(default_factory=list)
    problem: str = ""

    @classmethod
    def of(cls, task: Task) -> "TaskRecord":
        return cls(**_known(vars(task), cls))

    @property
    def ranked(self) -> list[str]:
        """The scores that a suite gives a table, the main one first."""
        others = (key for key, score in self.scores.items() if score.ranked and key != self.main)
        return [self.main, *others]


def _first_tasks() -> dict[str, TaskRecord]:
    """What was scored before results named their tasks."""
    return {"types": TaskRecord.of(TYPES)}


@dataclass(frozen=True, kw_only=True)
class Results:
    """`results["lagcov"]` is that embedder's row. `best` names the row with the highest `main`."""

    rows: tuple[Row, ...]
    best: str | None = None
    site_floor: Mapping[str, float] = field(default_factory=dict)
    tasks: Mapping[str, TaskRecord] = field(default_factory=_first_tasks, repr=False)
    background: Mapping[str, Any] = field(default_factory=dict, repr=False)
    data: Mapping[str, Any] = field(default_factory=dict, repr=False)
    split: Mapping[str, Any] = field(default_factory=dict, repr=False)
    protocol: Mapping[str, Any] = field(default_factory=dict, repr=False)
    run: Mapping[str, Any] = field(default_factory=dict, repr=False)
    skipped: tuple[Skipped, ...] = field(default=(), repr=False)

    def __getitem__(self, embedder: str) -> Row:
        for row in self.rows:
            if row.embedder == embedder:
                return row
        raise unknown_name("embedder", embedder, (row.embedder for row in self.rows))

    @property
    def main(self) -> str:
        """The key of the first task's main score."""
        return next(task.main for task in self.tasks.values() if not task.problem)

    @property
    def scores(self) -> dict[str, Score]:
        """Every task's scores by their keys."""
        return {key: score for task in self.tasks.values() for key, score in task.scores.items()}

    @property
    def fit(self) -> str:
        """`shared` if every embedder had a label-free fit, and else `none`."""
        return str(self.protocol.get("fit", "none"))

    @property
    def held_apart(self) -> str | None:
        """The column whose values learners and tuning never shared with the test clips."""
        first = "site" if self.split.get("method") == "site" else "individual"
        column: str | None = self.split.get("held_apart", first)
        return column

    @property
    def folds(self) -> list[Mapping[str, Any]]:
        """Each fold's train, val and test parts. With one split there are none."""
        return list(self.split.get("folds", ()))

    @property
    def units(self) -> tuple[int, str]:
        """How many units the intervals resample, and of what kind."""
        test = self.split["test"]
        return test.get("units", len(test["individuals"])), self.split.get("unit", "individual")

    @property
    def has_unscored_units(self) -> bool:
        """Whether folds would score more than this one split did."""
        return self.held_apart not in (None, "clip") and not self.folds

    @property
    def types_to_find(self) -> int:
        """What a row's `clusters` should be. Each fold is sorted alone, and they are added up."""
        return sum(each["test"]["types"] for each in self.folds or [self.split])

    @property
    def answer(self) -> Answer | None:
        """Which rows cannot be told from the best, and about how many more units would do it."""
        main = self.main
        if self.best is None or main not in self[self.best].metrics:
            return None
        best, (count, unit) = self[self.best].resampled(main), self.units
        if not len(best.left_out) and self[self.best].metrics[main].low is not None:
            return None  # the first results do not keep what pairs their rows
        gaps = {
            row.embedder: difference(row.resampled(main), best)
            for row in self.rows
            if main in row.metrics and row.embedder != self.best
        }
        found = answer_from(self.best, gaps, self.scores[main].label, unit, count)
        caveats = self.advantages(self.best)
        if any(found.tied.values()) and self.has_unscored_units:
            caveats.insert(0, "That counts the test part alone, and --folds scores the rest too.")
        return replace(found, caveats=caveats)

    def advantages(self, embedder: str) -> list[str]:
        """Sentences on what a row had, and some other row had not."""
        row, others = self[embedder], [each for each in self.rows if each.status == "ok"]
        found = []
        if row.saw_test_individuals:
            found.append(f"But {embedder} was trained on what it is tested on.")
        if row.fit == "own" and any(each.fit == "none" for each in others):
            found.append(f"But {embedder} fits itself: --fit shared compares like with like.")
        elif row.fitted_on_scored_clips and not all(each.fitted_on_scored_clips for each in others):
            found.append(f"But {embedder} was fitted on the scored clips, and others were not.")
        return found

    def to_frame(self) -> pd.DataFrame:
        """The content of `results.csv`: a row for each embedder, with each score's interval.

        `SCORE_versus_best` is the paired difference from the row that `best` names.
        """
        return results_frame(self)

    def to_dict(self) -> dict[str, Any]:
        """The content of `results.json`."""
        content = asdict(self)
        skipped = list(content.pop("skipped"))
        return {"format": _FORMAT, "results": [*content.pop("rows")], **content, "skipped": skipped}


def results_file(path: str | os.PathLike[str]) -> Path:
    return Path(path) / "results.json" if Path(path).is_dir() else Path(path)


def load_results(path: str | os.PathLike[str]) -> Results:
    """Read a `results.json`, or the folder that holds one."""
    source = results_file(path)
    return results_from(read_versioned_json(source, _WHAT, _FORMAT), source)


def results_from(content: dict[str, Any], source: Path) -> Results:
    try:
        rows = tuple(_row(entry) for entry in content["results"])
        skipped = tuple(Skipped(**entry) for entry in content.get("skipped", ()))
        tasks = {name: _task(entry) for name, entry in content.get("tasks", {}).items()}
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{source} is incomplete ({error}). Give the path of {_WHAT}.") from error
    parts = {"rows": rows, "skipped": skipped, "tasks": tasks or _first_tasks()}
    return Results(**_known({**content, **parts}, Results))


def _task(entry: dict[str, Any]) -> TaskRecord:
    scores = {key: Score(**_known(each, Score)) for key, each in entry["scores"].items()}
    return TaskRecord(**_known({**entry, "scores": scores}, TaskRecord))


def _row(entry: dict[str, Any]) -> Row:
    estimates = {
        group: {name: Estimate(**_known(e, Estimate)) for name, e in entry.get(group, {}).items()}
        for group in ("metrics", "versus_best")
    }
    if any(not isinstance(each.value, int | float) for each in estimates["metrics"].values()):
        raise TypeError("a score is not a number")
    return Row(**_known({**entry, **estimates}, Row))


def _known(content: dict[str, Any], kind: type) -> dict[str, Any]:
    """Later releases may add keys within a format."""
    return {part.name: content[part.name] for part in fields(kind) if part.name in content}
