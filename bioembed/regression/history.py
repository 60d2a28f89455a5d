"""A JSON Lines file with one line for each run, and its commit."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from filelock import FileLock

from bioembed._util.files import cache_folder, check_format, digest, require_writable, write_text
from bioembed.errors import InputError
from bioembed.regression.baseline import WATCHED, Run, read_run
from bioembed.regression.likeness import setting_of

Entry = dict[str, Any]

_FORMAT = 1
_WHAT = "a history that `bioembed history add` wrote"
_KEYS = {"commit": str, "data": str, "simulated": bool, "setting": str, "scores": dict}


def append_history(
    history: str | os.PathLike[str], run: Run, *, commit: str | None = None
) -> Entry:
    """Add a run, at the working folder's git commit unless another is named."""
    path, (results, _) = Path(history), read_run(run)
    entry = {
        "format": _FORMAT,
        "commit": commit or _head(),
        "finished": results.run.get("finished"),
        "seed": results.run.get("seed"),
        "data": results.data.get("source", ""),
        "simulated": bool(results.data.get("simulated")),
        "setting": digest(setting_of(results)),
        "scores": {
            row.embedder: {name: row.metrics[name].value for name in WATCHED if name in row.metrics}
            for row in results.rows
        },
    }
    require_writable(path.parent)
    with FileLock(cache_folder("locks") / f"{digest(str(path.resolve()))}.lock"):
        entries = read_history(path) if path.exists() else []
        if entry not in entries:  # a CI job that is run again adds nothing
            write_text(path, "".join(json.dumps(each) + "\n" for each in [*entries, entry]))
    return entry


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
