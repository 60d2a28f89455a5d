"""A JSON Lines file with one line for each run of each set, and its commit."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from filelock import FileLock

from bioembed._util.files import cache_folder, check_format, digest, require_writable, write_text
from bioembed.errors import InputError
from bioembed.evaluation.results import Results
from bioembed.evaluation.suite import SuiteResults
from bioembed.evaluation.tasks import TYPES
from bioembed.regression.baseline import Run, labels_of, read_run
from bioembed.regression.likeness import setting_of

Entry = dict[str, Any]

_FORMAT = 1
_WHAT = "a history that `bioembed history add` wrote"
_KEYS = {"commit": str, "data": str, "simulated": bool, "setting": str, "scores": dict}
_FIRST_KEYS = (*_KEYS, "finished", "seed")


def append_history(
    history: str | os.PathLike[str], run: Run, *, commit: str | None = None
) -> Entry:
    """Add a run, at the working folder's git commit unless another is named.

    A suite adds a line for each set, and then one for their means. The last line is returned.
    """
    path, (results, _) = Path(history), read_run(run)
    stamp = {"format": _FORMAT, "commit": commit or _head()}
    lines = [_of_one_set(results)] if isinstance(results, Results) else _of_a_suite(results)
    added = [stamp | line for line in lines]
    require_writable(path.parent)
    with FileLock(cache_folder("locks") / f"{digest(str(path.resolve()))}.lock"):
        entries = read_history(path) if path.exists() else []
        # A CI job that is run again adds nothing, though an earlier release wrote fewer keys.
        known = [[entry.get(key) for key in _FIRST_KEYS] for entry in entries]
        if new := [entry for entry in added if [entry[key] for key in _FIRST_KEYS] not in known]:
            write_text(path, "".join(json.dumps(each) + "\n" for each in [*entries, *new]))
    return added[-1]


def _of_one_set(results: Results) -> Entry:
    labels = labels_of([results])
    return {
        "finished": results.run.get("finished"),
        "seed": results.run.get("seed"),
        "data": results.data.get("source", ""),
        "simulated": bool(results.data.get("simulated")),
        "setting": digest(setting_of(results)),
        "scores": {
            row.embedder: {key: row.metrics[key].value for key in labels if key in row.metrics}
            for row in results.rows
        },
        "main": results.main,
        "labels": labels,
    }


def _of_a_suite(suite: SuiteResults) -> list[Entry]:
    lines = [_of_one_set(results) | {"data": name} for name, results in suite.finished.items()]
    if len(lines) < max(len(suite.sets), 2):  # a mean of some of the sets would pass for a change
        return lines
    labels = labels_of(suite.finished.values())
    means: dict[str, dict[str, float]] = {}
    for key, standings in suite.standings.items():
        for line in standings.lines:
            if key in labels and line.mean is not None:
                means.setdefault(line.embedder, {})[key] = line.mean
    summary = {
        "data": f"{suite.name}: the mean of its sets",
        "simulated": all(line["simulated"] for line in lines),
        "setting": digest(sorted(line["setting"] for line in lines)),
        "scores": means,
        "main": lines[0]["main"],
        "labels": labels,
    }
    return [*lines, lines[-1] | summary]


def scores_in(entries: list[Entry]) -> tuple[str, dict[str, str]]:
    """The key of the latest main score, and the labels of all. The first lines name neither."""
    first = {key: score.label for key, score in TYPES.scores.items() if score.tolerance}
    labels = {key: label for entry in entries for key, label in entry.get("labels", first).items()}
    return entries[-1].get("main", TYPES.main), labels


def read_history(path: Path) -> list[Entry]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"Cannot read {path}: {cause}. Give the path of {_WHAT}.") from error
    return [_entry(line, path, number) for number, line in enumerate(lines, 1) if line.strip()]


def _entry(line: str, path: Path, number: int) -> Entry:
    try:
        entry = json.loads(line)
    except ValueError:
        entry = None
    if isinstance(entry, dict) and "format" in entry:
        check_format(entry, path, _WHAT, _FORMAT)
        if all(isinstance(entry.get(key), kind) for key, kind in _KEYS.items()):
            return entry
    raise InputError(
        f"{path}, line {number} is not a run of {_WHAT}. Repair or delete that line, which a merge "
        "may have left, or name another file."
    )


def _head() -> str:
    """As `git describe` writes it, with `-dirty` for changes that are not committed."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError) as error:
        raise InputError(f"git finds no commit in {Path.cwd()}. Name one with --commit.") from error
