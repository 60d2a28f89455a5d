"""Show and clear the cache. Only folders that bioembed makes are ever touched."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bioembed.errors import unknown_name
from bioembed.files import cache_root

# Each kind's folders, and what it costs to lose it.
KINDS = {
    "vectors": (("vectors-v1",), "computed again"),
    "clusterings": (("clusterings", "precision"), "computed again"),
    "media": (("media",), "made again for the next report"),
    "models": (("models",), "trained again"),
    "weights": (("weights",), "downloaded again"),
    "datasets": (("datasets",), "downloaded or simulated again"),
}
QUICK_TO_REMAKE = ("vectors", "clusterings", "media")


@dataclass(frozen=True)
class Usage:
    files: int
    bytes: int


def usage(kind: str) -> Usage:
    sizes = []
    for folder in _folders(kind):
        for parent, _, names in os.walk(folder):
            for name in names:
                with suppress(OSError):  # another run may have removed it
                    sizes.append(os.lstat(Path(parent, name)).st_size)
    return Usage(len(sizes), sum(sizes))


def clear(kinds: Sequence[str]) -> int:
    """Returns the bytes that were freed."""
    before = sum(usage(kind).bytes for kind in kinds)
    for folder in (folder for kind in kinds for folder in _folders(kind) if folder.is_dir()):
        # The folder itself stays, since it may be a link to another disk.
        for entry in folder.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink(missing_ok=True)
    return before


def _folders(kind: str) -> list[Path]:
    if kind not in KINDS:
        raise unknown_name("part of the cache", kind, KINDS)
    return [cache_root() / name for name in KINDS[kind][0]]
