"""`compare`: a run against a baseline."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from bioembed.errors import InputError
from bioembed.evaluation.results import Results, Row
from bioembed.regression.baseline import (
    WATCHED,
    Expected,
    Run,
    expected,
    metric_named,
    read_run,
    unfit,
)
from bioembed.regression.likeness import require_alike


@dataclass(frozen=True, kw_only=True)
class Change:
    """One score of one embedder. `source` says where the tolerance comes from."""

    embedder: str
    metric: str
    baseline: float
    value: float
    tolerance: float
    source: str

    @property
    def regressed(self) -> bool:
        return not self.value >= self.baseline - self.tolerance - 1e-12  # so that NaN fails


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """`faults` says, by embedder, why it has no score that could pass."""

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
    """Compare NMI, AMI and mAP. Runs on other data, splits or protocols raise `InputError`.

    tolerances: the drops to allow, by `"EMBEDDER.METRIC"`, by `"METRIC"` or for `"all"`. The
        metrics are `nmi`, `ami` and `map`.
    """
    (old, old_name), (new, new_name) = read_run(baseline), read_run(results)
    require_alike(old, new, old_name, new_name)
    watched = [row for row in old.rows if not unfit(row)]
    if not watched:
        raise InputError(f"{old_name} has no embedder with scores. Accept a run that has.")
    given = _checked(tolerances or {}, old)
    rows = {row.embedder: row for row in new.rows}
    faults = {
        row.embedder: "is missing from the new run" for row in old.rows if row.embedder not in rows
    }
    faults |= {name: problem for name, row in rows.items() if (problem := unfit(row))}
    changes = []
    for before in (row for row in watched if row.embedder not in faults):
        after = rows[before.embedder]
        for metric in (metric for metric in WATCHED if metric in before.metrics):
            if metric in after.metrics:
                changes.append(_change(before, after, metric, given))
            else:
                faults[before.embedder] = f"has no {WATCHED[metric]} in the new run"
    return Comparison(
        data=new.data.get("source", new_name),
        simulated=bool(new.data.get("simulated")),
        changes=tuple(changes),
        faults=faults,
        notes=tuple(_notes(old, new)),
    )


def _checked(tolerances: Mapping[str, float], old: Results) -> dict[tuple[str, str], float]:
    """By embedder and metric, either of which may be empty for all."""
    given = {}
    for key, value in tolerances.items():
        embedder, _, metric = key.rpartition(".")
        if embedder:
            old[embedder]  # raises for an unknown one
        if not 0 <= value < math.inf:
            raise InputError(f"The tolerance for {key} is {value}. Give a drop of 0 or more.")
        given[embedder, "" if metric == "all" else metric_named(metric)] = value
    return given


def _change(before: Row, after: Row, metric: str, given: Mapping[tuple[str, str], float]) -> Change:
    name, usual = before.embedder, expected(before, metric)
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
    )


def _notes(old: Results, new: Results) -> list[str]:
    before = {row.embedder: row for row in old.rows if not unfit(row)}
    notes = _changed("The species", old.data.get("species") or {}, new.data.get("species") or {})
    for row in (row for row in new.rows if not unfit(row)):
        if row.embedder in before:
            notes += _changed(row.embedder, before[row.embedder].options, row.options)
        else:
            notes.append(
                f"{row.embedder} has no baseline. Its NMI is {row.metrics['nmi'].value:.3f}."
            )
    return notes


def _changed(whose: str, old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    keys = [key for key in old if key in new and old[key] != new[key]]
    if old.get("precision") == "auto":  # early results do not say here what it became
        keys = [key for key in keys if key != "precision"]
    changes = ", ".join(f"{key} from {old[key]} to {new[key]}" for key in keys)
    return [f"{whose} changed {changes}."] if keys else []
