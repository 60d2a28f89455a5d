"""`compare`: a run against a baseline."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bioembed.errors import InputError, unknown_name
from bioembed.evaluation.results import Results, Row
from bioembed.evaluation.suite import SuiteResults
from bioembed.evaluation.task import Score
from bioembed.regression.baseline import (
    Expected,
    Run,
    expected,
    labels_of,
    metric_named,
    read_run,
    unfit,
    unlike_kinds,
    watched,
)
from bioembed.regression.likeness import require_alike

# By embedder and metric, either of which may be empty for all.
Tolerances = Mapping[tuple[str, str], float]


@dataclass(frozen=True, kw_only=True)
class Change:
    """One score of one embedder. `source` says where the tolerance comes from.

    `label` is the score's name in tables. `data` names the set, in a suite.
    """

    embedder: str
    metric: str
    baseline: float
    value: float
    tolerance: float
    source: str
    label: str = ""
    data: str = ""

    @property
    def regressed(self) -> bool:
        return not self.value >= self.baseline - self.tolerance - 1e-12  # so that NaN fails


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """`faults` says, by embedder, why it has no score that could pass.

    In a suite its keys are `SET/EMBEDDER`, or `SET` for a whole set.
    """

    data: str
    simulated: bool
    changes: tuple[Change, ...]
    faults: Mapping[str, str]
    notes: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return not self.faults and not any(change.regressed for change in self.changes)


def compare(
    baseline: Run, results: Run, *, tolerances: Mapping[str, float] | None = None
) -> Comparison:
    """Compare the watched scores of two runs, or of two suites set by set.

    tolerances: the drops to allow, by `"EMBEDDER.METRIC"`, by `"METRIC"` or for `"all"`. The
        metrics of the task `types` are `nmi`, `ami` and `map`.

    Runs on other data, splits or protocols raise `InputError`.
    """
    (old, old_name), (new, new_name) = read_run(baseline), read_run(results)
    if isinstance(old, Results) and isinstance(new, Results):
        return _of_one_set(old, new, old_name, new_name, _checked(tolerances or {}, [old]))
    if isinstance(old, SuiteResults) and isinstance(new, SuiteResults):
        given = _checked(tolerances or {}, [*old.finished.values()])
        return _of_suites(old, new, old_name, new_name, given)
    raise unlike_kinds(
        *((new_name, old_name) if isinstance(old, Results) else (old_name, new_name))
    )


def _of_suites(
    old: SuiteResults, new: SuiteResults, old_name: str, new_name: str, given: Tolerances
) -> Comparison:
    if old.finished.keys().isdisjoint(new.sets):
        raise InputError(f"{old_name} and {new_name} have no set in common. Run the same suite.")
    faults = {name: "is missing from the new run" for name in old.finished if name not in new.sets}
    changes: list[Change] = []
    notes = []
    for name, each in new.sets.items():
        if each.results is None:
            faults[name] = f"was not scored ({each.problem.rstrip('.')})"
        elif name not in old.finished:
            notes.append(f"The set {name} has no baseline.")
        else:
            names = f"{name} of {old_name}", f"{name} of {new_name}"
            found = _of_one_set(old[name], each.results, *names, given)
            changes += (replace(change, data=name) for change in found.changes)
            faults |= {f"{name}/{embedder}": fault for embedder, fault in found.faults.items()}
            notes += (f"{name}: {note}" for note in found.notes)
    return Comparison(
        data=new.name,
        simulated=all(each.data.get("simulated") for each in new.finished.values()),
        changes=tuple(changes),
        faults=faults,
        notes=tuple(notes),
    )


def _of_one_set(
    old: Results, new: Results, old_name: str, new_name: str, given: Tolerances
) -> Comparison:
    require_alike(old, new, old_name, new_name)
    sound = [row for row in old.rows if not unfit(row, old)]
    if not sound:
        raise InputError(f"{old_name} has no embedder with scores. Accept a run that has.")
    if not watched(old):
        raise InputError(f"No score in {old_name} is watched. Give one of its task's a tolerance.")
    rows = {row.embedder: row for row in new.rows}
    faults = {
        row.embedder: "is missing from the new run" for row in old.rows if row.embedder not in rows
    }
    faults |= {name: problem for name, row in rows.items() if (problem := unfit(row, new))}
    changes = []
    for before in [row for row in sound if row.embedder not in faults]:
        after = rows[before.embedder]
        for metric, score in watched(old).items():
            if metric in before.metrics and metric in after.metrics:
                changes.append(_change(before, after, metric, score, given))
            elif metric in before.metrics:
                faults[before.embedder] = f"has no {score.label} in the new run"
    return Comparison(
        data=new.data.get("source", new_name),
        simulated=bool(new.data.get("simulated")),
        changes=tuple(changes),
        faults=faults,
        notes=tuple(_notes(old, new)),
    )


def _checked(tolerances: Mapping[str, float], old: Sequence[Results]) -> Tolerances:
    embedders = {row.embedder for results in old for row in results.rows}
    given = {}
    for key, value in tolerances.items():
        embedder, _, metric = key.rpartition(".")
        if embedder and embedder not in embedders:
            raise unknown_name("embedder", embedder, embedders)
        if not 0 <= value < math.inf:
            raise InputError(f"The tolerance for {key} is {value}. Give a drop of 0 or more.")
        given[embedder, "" if metric == "all" else metric_named(metric, labels_of(old))] = value
    return given


def _change(before: Row, after: Row, metric: str, score: Score, given: Tolerances) -> Change:
    name, usual = before.embedder, expected(before, metric, score)
    for key in ((name, metric), (name, ""), ("", metric), ("", "")):
        if key in given:
            usual = Expected(usual.value, given[key], "given")
            break
    return Change(
        embedder=name,
        metric=metric,
        baseline=usual.value,
        value=after.metrics[metric].value,
        tolerance=usual.tolerance,
        source=usual.source,
        label=score.label,
    )


def _notes(old: Results, new: Results) -> list[str]:
    before = {row.embedder: row for row in old.rows if not unfit(row, old)}
    notes = _changed("The species", old.data.get("species") or {}, new.data.get("species") or {})
    notes += _changed("The clusterer", *(run.protocol.get("clusterer", {}) for run in (old, new)))
    notes += [f"The task {name} has no baseline." for name in new.tasks if name not in old.tasks]
    for row in (row for row in new.rows if not unfit(row, new)):
        if row.embedder in before:
            notes += _changed(row.embedder, before[row.embedder].options, row.options)
        else:
            label, value = new.scores[new.main].label, row.metrics[new.main].value
            notes.append(f"{row.embedder} has no baseline. Its {label} is {value:.3f}.")
    return notes


def _changed(whose: str, old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    keys = [key for key in old if key in new and old[key] != new[key]]
    if old.get("precision") == "auto":  # early results do not say here what it became
        keys = [key for key in keys if key != "precision"]
    if "version" in keys:  # which says in a word what the method's paragraph would
        keys = [key for key in keys if key != "method"]
    changes = ", ".join(f"{key} from {old[key]} to {new[key]}" for key in keys)
    return [f"{whose} changed {changes}."] if keys else []
