"""What will be asked of every embedder in a run. It is settled before any is loaded."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace

from bioembed.clustering.protocol import Clusterer
from bioembed.embedding.shared_fit import Fit
from bioembed.errors import InputError, describe_error
from bioembed.evaluation.requirements import check_can_fit, check_enough
from bioembed.evaluation.results import TaskRecord
from bioembed.evaluation.scoring import Protocol, protocol_for
from bioembed.evaluation.task import Task, resolved
from bioembed.evaluation.trial import Trial, trial_of
from bioembed.tables.dataset import Dataset
from bioembed.tables.splits import Split

log = logging.getLogger("bioembed")


@dataclass(frozen=True, kw_only=True)
class Asking:
    """The arguments of `bench` that hold for every embedder and every fold."""

    tasks: Mapping[str, Task]
    clustering: str | Clusterer
    fit: Fit = "none"
    background: bool = False
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`tasks` are those that the data suits, each with its own view of the test clips."""

    protocol: Protocol
    val: Trial
    test: Trial
    tasks: Mapping[str, tuple[Task, Trial]]
    records: Mapping[str, TaskRecord]


def make_plan(asking: Asking, data: Dataset, split: Split, is_fold: bool = False) -> Plan:
    """A task that the data does not suit is recorded as such, unless that leaves none."""
    tasks, clustering, seed = asking.tasks, asking.clustering, asking.seed
    if not any(task.needs_clusters for task in tasks.values()):
        clustering = "none"
    elif clustering == "tuned" and split.held_apart is None:
        clustering = "paper"  # there are no val clips to tune on
    check_enough(split, data, tuned=clustering == "tuned", is_fold=is_fold)
    if asking.fit == "shared":
        check_can_fit(split, data)
    test = trial_of(split.test, data, split, seed)
    suited, records = {}, {}
    for name, task in tasks.items():
        try:
            trial = test.holding_apart(task.apart)
            notes = list(resolved(task.check)(trial) or ()) if task.check else []
        except Exception as error:  # a plugin's check may raise anything
            log.debug("The traceback:", exc_info=True)
            records[name] = replace(TaskRecord.of(task), problem=describe_error(error))
        else:
            suited[name], records[name] = (task, trial), replace(TaskRecord.of(task), notes=notes)
    if not suited:
        name, record = next(iter(records.items()))
        raise InputError(f"{data.source} does not suit the task {name}. {record.problem}")
    return Plan(
        protocol=protocol_for(clustering, asking.fit, seed),
        val=trial_of(split.val, data, split, seed),
        test=test,
        tasks=suited,
        records=records,
    )
