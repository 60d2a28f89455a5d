"""A baseline is a run, of one set or a suite, that may hold its scores under several seeds."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, stdev

from scipy.special import stdtrit

from bioembed._util.files import read_versioned_json, require_writable, write_json
from bioembed.errors import InputError, unknown_name
from bioembed.evaluation.results import Results, Row, results_file, results_from
from bioembed.evaluation.suite import SuiteResults, suite_from
from bioembed.evaluation.task import Score
from bioembed.regression.likeness import require_alike

Run = Results | SuiteResults | str | os.PathLike[str]

_WHAT = "a results.json or suite.json that `bioembed bench` wrote"
_CONFIDENCE = 0.999
_DEVIATIONS = 4
_MOST_DEVIATIONS = 8
_FEWEST_SEEDS = 3


def watched(results: Results) -> dict[str, Score]:
    """The scores that have a tolerance."""
    return {key: score for key, score in results.scores.items() if score.tolerance is not None}


def metric_named(name: str, labels: Mapping[str, str]) -> str:
    """A watched score's key, from itself or its label. `labels` holds those of all, by key."""
    keys = {label.lower(): key for key, label in labels.items() if " " not in label}
    if name not in labels and name.lower() not in keys:
        raise unknown_name("score", name, [*keys, *labels.keys() - keys.values()])
    return keys.get(name.lower(), name)


def labels_of(runs: Iterable[Results]) -> dict[str, str]:
    return {key: score.label for results in runs for key, score in watched(results).items()}


@dataclass(frozen=True)
class Expected:
    """`source` says where the tolerance comes from."""

    value: float
    tolerance: float
    source: str


def expected(row: Row, metric: str, score: Score) -> Expected:
    values = row.by_seed.get(metric) or [row.metrics[metric].value]
    least = round((score.tolerance or 0) + score.training_adds * ("model" in row.weights), 6)
    if (runs := len(values)) >= _FEWEST_SEEDS:
        # Few runs can understate their spread by far, which Student's t allows for.
        deviations = min(max(float(stdtrit(runs - 1, _CONFIDENCE)), _DEVIATIONS), _MOST_DEVIATIONS)
        drop, source = deviations * stdev(values) * math.sqrt(1 + 1 / runs), f"{runs} runs"
    elif score.of_clusters and (seeds := len(row.nmi_by_seed)) >= _FEWEST_SEEDS:
        # Both runs are means over this many UMAP seeds. AMI moves with NMI.
        drop, source = _DEVIATIONS * stdev(row.nmi_by_seed) * math.sqrt(2 / seeds), "UMAP seeds"
    else:
        drop, source = 0.0, ""
    tolerance = max(drop, least)
    return Expected(fmean(values), tolerance, "minimum" if tolerance == least else source)


def run_file(path: str | os.PathLike[str]) -> Path:
    """The file itself, or the one that a folder of results holds."""
    return Path(path, "suite.json") if Path(path, "suite.json").is_file() else results_file(path)


def read_run(run: Run) -> tuple[Results | SuiteResults, str]:
    """The results, and the words for them in a message."""
    if isinstance(run, Results | SuiteResults):
        return run, "the given results"
    source = run_file(run)
    content = read_versioned_json(source, _WHAT, 1)
    return (suite_from if "sets" in content else results_from)(content, source), str(run)


def unlike_kinds(suite_name: str, single_name: str) -> InputError:
    return InputError(
        f"{suite_name} is a suite, and {single_name} is one set. Give two suites, or the folder "
        "of that set inside the suite's."
    )


def accept_baseline(baseline: str | os.PathLike[str], runs: Sequence[Run]) -> Path:
    """Write a baseline from runs that differ only in their seeds. Three or more set tolerances."""
    target = run_file(baseline)
    if not runs:
        raise InputError("A baseline needs a run. Give at least one results.json.")
    if target.exists():
        read_run(target)  # anything else must not be overwritten
    read = [read_run(run) for run in runs]
    singles = [(run, name) for run, name in read if isinstance(run, Results)]
    suites = [(run, name) for run, name in read if isinstance(run, SuiteResults)]
    if singles and suites:
        raise unlike_kinds(suites[0][1], singles[0][1])
    accepted = _merged(singles) if singles else _merged_suites(suites)
    if suites and Path(baseline).is_dir() and not target.exists():
        target = Path(baseline, "suite.json")
    require_writable(target.parent)
    write_json(target, accepted.to_dict())
    return target


def _merged_suites(runs: Sequence[tuple[SuiteResults, str]]) -> SuiteResults:
    first = runs[0][0]
    for suite, name in runs:
        if suite.sets.keys() != first.sets.keys():
            raise InputError(f"{name} has other sets than the first run. Change only --seed.")
        for missing in (each for each in suite.sets if each not in suite.finished):
            raise InputError(f"In {name}, {missing} was not scored. Accept a run without that.")
    sets = {
        key: replace(each, results=_merged([(run[key], f"{key} of {name}") for run, name in runs]))
        for key, each in first.sets.items()
    }
    return replace(first, sets=sets)


def _merged(runs: Sequence[tuple[Results, str]]) -> Results:
    first, first_name = runs[0]
    for results, name in runs:
        require_alike(first, results, first_name, name)
        _check_fit(results, name, first)
    if len({results.run.get("seed") for results, _ in runs}) < len(runs):
        raise InputError("Some of these runs have the same --seed. Give each a seed of its own.")
    rows = []
    for row in first.rows:
        scores = [results[row.embedder].metrics for results, _ in runs]
        keys = (key for key in watched(first) if all(key in each for each in scores))
        rows.append(replace(row, by_seed={key: [s[key].value for s in scores] for key in keys}))
    return replace(first, rows=tuple(rows))


def _check_fit(results: Results, name: str, first: Results) -> None:
    for row in results.rows:
        if problem := unfit(row, results):
            raise InputError(f"In {name}, {row.embedder} {problem}. Accept a run without that.")
    if _options(results) != _options(first):
        raise InputError(
            f"{name} has other embedders or options than the first run. Change only --seed."
        )


def _options(results: Results) -> Mapping[str, object]:
    return {row.embedder: row.options for row in results.rows}


def unfit(row: Row, results: Results) -> str | None:
    """Why a row can be neither a baseline nor a pass."""
    if row.status != "ok":
        verb = "is unavailable" if row.status == "unavailable" else "failed"
        return f"{verb} ({row.message.rstrip('.')})" if row.message else verb
    for task, why in row.failures.items():
        return f"failed at {task} ({why.rstrip('.')})"
    if row.saw_test_individuals:
        return "was trained on test individuals"
    return None if results.main in row.metrics else f"has no {results.scores[results.main].label}"
