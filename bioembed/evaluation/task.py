"""What a task is: the light description that a `bioembed.tasks` entry point names."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from bioembed.core import registry
from bioembed.errors import InputError

if TYPE_CHECKING:
    from bioembed._util.arrays import Array
    from bioembed.evaluation.intervals import Resampled
    from bioembed.evaluation.trial import Trial


@dataclass(frozen=True)
class Score:
    """One of a task's scores, which runs from `lowest` to 1. `label` heads its column.

    tolerance: the least drop that `compare` takes for a regression. Without it the score is not
        watched. `training_adds` more is allowed for an embedder that was trained.
    ranked: whether a suite gives it a table, as it does the task's main score.
    of_clusters: whether it reads `Trial.clusterings`, which are made only if some score does.
    """

    label: str
    lowest: float = 0.0
    tolerance: float | None = None
    training_adds: float = 0.03
    ranked: bool = False
    of_clusters: bool = False


@dataclass(frozen=True, kw_only=True)
class Task:
    """One question to ask of the test clips' vectors.

    score: takes the vectors and the `Trial`, and returns what `Trial.resample` gave for each key of
        `scores`. As text, `"module:attribute"`, it is imported only when the task is used.
    main: the key of the score by which embedders are ranked. Higher is better.
    check: takes the `Trial` before anything is embedded. It raises `InputError` if the data does
        not suit the task, and else returns notes for the table.
    split_by: what learners are kept from, where this task comes first and `--split-by` is `auto`.
    apart: a column that a clip never shares with those that it is matched to. Users choose
        another as `NAME:COLUMN`. It becomes `Trial.groups`.
    reads_labels: if no task of a run does, each clip's individual stands in for its label.
    version: raise it when the scores change, and `compare` refuses to mix them.
    """

    score: str | Callable[[Array, Trial], Mapping[str, Resampled]]
    scores: Mapping[str, Score]
    main: str
    summary: str = ""
    check: str | Callable[[Trial], Iterable[str]] | None = None
    split_by: str = "auto"
    apart: str | None = None
    reads_labels: bool = True
    version: str = "1"

    def __post_init__(self) -> None:
        if self.main not in self.scores:
            raise InputError(f"A task's main score, '{self.main}', must be one of its scores.")

    @property
    def needs_clusters(self) -> bool:
        return any(score.of_clusters for score in self.scores.values())


Tasks = str | Sequence[str] | Mapping[str, str | Task]


def list_tasks() -> dict[str, Task]:
    """Every installed task by name."""
    return registry.load_all(registry.TASKS, Task)


def named_tasks(tasks: Tasks) -> dict[str, Task]:
    """From names, each of which may be `NAME:COLUMN`. The first task leads."""
    if isinstance(tasks, str):
        tasks = [name.strip() for name in tasks.split(",") if name.strip()]
    if not tasks:
        raise InputError("No task is named. `bioembed list tasks` shows the choices.")
    given = (
        tasks.items() if isinstance(tasks, Mapping) else [(t.partition(":")[0], t) for t in tasks]
    )
    found: dict[str, Task] = {}
    owners: dict[str, str] = {}
    for name, task in given:
        found[name] = _installed(task) if isinstance(task, str) else task
        for key in found[name].scores:
            if key in owners:
                raise InputError(
                    f"The tasks {owners[key]} and {name} both give the score '{key}'. Run them "
                    "one at a time."
                )
            owners[key] = name
    return found


def resolved(function: str | Callable[..., Any]) -> Callable[..., Any]:
    loaded: Callable[..., Any] = resolve_name(function) if isinstance(function, str) else function
    return loaded


def _installed(text: str) -> Task:
    name, _, column = text.partition(":")
    task = registry.load_one(registry.TASKS, Task, name)
    return replace(task, apart=column) if column else task
