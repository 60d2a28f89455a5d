"""A baseline is a `results.json` that may also hold each watched score under several seeds."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

from scipy.special import stdtrit

from bioembed._util.files import require_writable, write_json
from bioembed.errors import InputError, unknown_name
from bioembed.evaluation.results import Results, Row, load_results, results_file
from bioembed.regression.likeness import require_alike

Run = Results | str | os.PathLike[str]

WATCHED = {"nmi": "NMI", "ami": "AMI", "mean_average_precision": "mAP"}
_CONFIDENCE = 0.999
_DEVIATIONS = 4
_MOST_DEVIATIONS = 8
_FEWEST_SEEDS = 3
# A few seeds can happen to agree, so no tolerance is smaller than these. docs/results.md has
# the variation that they come from.
_LEAST = {"nmi": 0.03, "ami": 0.04, "mean_average_precision": 0.005}
_LEAST_IF_TRAINED = {"nmi": 0.05, "ami": 0.06, "mean_average_precision": 0.05}


def metric_named(name: str) -> str:
    """A watched score's key, from itself or its short name."""
    keys = {short.lower(): metric for metric, short in WATCHED.items()}
    if name not in WATCHED and name.lower() not in keys:
        raise unknown_name("score", name, keys)
    return keys.get(name.lower(), name)


@dataclass(frozen=True)
class Expected:
    """`source` says where the tolerance comes from."""

    value: float
    tolerance: float
    source: str


def expected(row: Row, metric: str) -> Expected:
    values = row.by_seed.get(metric) or [row.metrics[metric].value]
    uses_umap = metric != "mean_average_precision"
    least = (_LEAST_IF_TRAINED if "model" in row.weights else _LEAST)[metric]
    if (runs := len(values)) >= _FEWEST_SEEDS:
        # Few runs can understate their spread by far, which Student's t allows for.
        deviations = min(max(float(stdtrit(runs - 1, _CONFIDENCE)), _DEVIATIONS), _MOST_DEVIATIONS)
        drop, source = deviations * stdev(values) * math.sqrt(1 + 1 / runs), f"{runs} runs"
    elif uses_umap and (seeds := len(row.nmi_by_seed)) >= _FEWEST_SEEDS:
        # Both runs are means over this many UMAP seeds. AMI moves with NMI.
        drop, source = _DEVIATIONS * stdev(row.nmi_by_seed) * math.sqrt(2 / seeds), "UMAP seeds"
    else:
        drop, source = 0.0, ""
    tolerance = max(drop, least)
    return Expected(fmean(values), tolerance, "minimum" if tolerance == least else source)


def read_run(run: Run) -> tuple[Results, str]:
    """The results, and the words for them in a message."""
    return (run, "the given results") if isinstance(run, Results) else (load_results(run), str(run))


def accept_baseline(baseline: str | os.PathLike[str], runs: Sequence[Run]) -> Path:
    """Write a baseline from runs that differ only in their seeds. Three or more set tolerances."""
    target = results_file(baseline)
    if not runs:
        raise InputError("A baseline needs a run. Give at least one results.json.")
    if target.exists():
        load_results(target)  # anything else must not be overwritten
    read = [read_run(run) for run in runs]
    first, first_name = read[0]
    for results, name in read:
        require_alike(first, results, first_name, name)
        _check_fit(results, name, first)
    if len({results.run.get("seed") for results, _ in read}) < len(read):
        raise InputError("Some of these runs have the same --seed. Give each a seed of its own.")
    content = first.to_dict()
    for row in content["results"]:
        scores = [results[row["embedder"]].metrics for results, _ in read]
        watched = (metric for metric in WATCHED if all(metric in each for each in scores))
        row["by_seed"] = {metric: [each[metric].value for each in scores] for metric in watched}
    require_writable(target.parent)
    write_json(target, content)
    return target


def _check_fit(results: Results, name: str, first: Results) -> None:
    for row in results.rows:
        if problem := unfit(row):
            raise InputError(f"In {name}, {row.embedder} {problem}. Accept a run without that.")
    if _options(results) != _options(first):
        raise InputError(
            f"{name} has other embedders or options than the first run. Change only --seed."
        )


def _options(results: Results) -> Mapping[str, object]:
    return {row.embedder: row.options for row in results.rows}


def unfit(row: Row) -> str | None:
    """Why a row can be neither a baseline nor a pass."""
    if row.status != "ok":
        verb = "is unavailable" if row.status == "unavailable" else "failed"
        return f"{verb} ({row.message.rstrip('.')})" if row.message else verb
    if row.saw_test_individuals:
        return "was trained on test individuals"
    return None if "nmi" in row.metrics else "has no NMI"
