"""Show and clear the cache. It may be in a folder that holds other things too."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bioembed._util.files import cache_root

# Each kind's folders, and what it costs to lose it.
KINDS = {
    "vectors": (("vectors-v1",), "computed again"),
    "clusterings": (("clusterings",), "computed again"),
    "segments": (("segments",), "searched for again"),
    "media": (("media",), "made again for the next report"),
    "models": (("models",), "trained again"),
    "weights": (("weights",), "downloaded again"),
    "datasets": (("datasets",), "downloaded or simulated again"),
}
# Elsewhere an entry is named by its key, or is such a file in the making.
_ANY_NAME = ("weights", "datasets")
_OUR_NAME = re.compile(r"(\.[0-9a-f]{12}\.)?([0-9a-f]{32}|decodable)(\..+)?")
QUICK_TO_REMAKE = ("vectors", "clusterings", "segments", "media")


@dataclass(frozen=True)
class Usage:
    files: int
    bytes: int


def usage(kind: str) -> Usage:
    sizes = []
    for entry in _entries(kind):
        inside = (Path(parent, name) for parent, _, names in os.walk(entry) for name in names)
        for path in inside if _is_folder(entry) else [entry]:
            with suppress(OSError):  # another run may have removed it
                sizes.append(path.lstat().st_size)
    return Usage(len(sizes), sum(sizes))


def clear(kinds: Sequence[str]) -> int:
    """Returns the bytes that were freed."""
    before = sum(usage(kind).bytes for kind in kinds)
    for entry in (entry for kind in kinds for entry in _entries(kind)):
        if _is_folder(entry):
            shutil.rmtree(entry)
        else:
            entry.unlink(missing_ok=True)
    return before


def _entries(kind: str) -> list[Path]:
    entries = (entry for name in KINDS[kind][0] for entry in (cache_root() / name).glob("*"))
    return [entry for entry in entries if kind in _ANY_NAME or _OUR_NAME.fullmatch(entry.name)]


def _is_folder(entry: Path) -> bool:
    return entry.is_dir() and not entry.is_symlink()
