"""What the server keeps between requests. None of it is the user's work, which is on disk."""

import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from bioembed.audio.excerpt import Audio
from bioembed.project.project import Project
from bioembed.report.pictures import pixels_per_second

T = TypeVar("T")

_CLIPS_FOR_THE_SCALE = 300


class ReviewSession:
    def __init__(self, project: Project) -> None:
        self.project = project
        ids = project.ids()
        some = project.clips(ids[:: len(ids) // _CLIPS_FOR_THE_SCALE + 1])
        self.pixels_per_second = pixels_per_second([each.audio.duration_s for each in some])
        # The whole of each recording that has been opened, by the number that the page knows.
        self.recordings: list[Audio] = []
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.scratch = Path(self._scratch.name)
        self._cache: dict[str, tuple[object, Any]] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def cached(self, name: str, version: object, make: Callable[[], T]) -> T:
        """`make()`, called once for each version, however many tabs ask at the same time."""
        with self._locks[name]:
            if name not in self._cache or self._cache[name][0] != version:
                self._cache[name] = version, make()
            made: T = self._cache[name][1]
            return made

    def latest(self, name: str) -> Any:
        """What `cached` made last under that name, or None."""
        return self._cache.get(name, (None, None))[1]

    def close(self) -> None:
        self._scratch.cleanup()
