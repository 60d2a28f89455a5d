"""What the server keeps between requests. None of it is the user's work, which is on disk."""

import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from bioembed.audio.excerpt import Audio
from bioembed.project.project import Project
from bioembed.questions.queue import Question
from bioembed.report.pictures import pixels_per_second
from bioembed.tables.clips import Clip

T = TypeVar("T")
Json = dict[str, Any]

_CLIPS_FOR_THE_SCALE = 300


class ReviewSession:
    """check: the blind check that is going on, during which the server tells no clip's type.

    aliases: the ids of its clips, by the names that the page knows them by.
    asked: the latest question under each filter.
    recordings: the whole of each that has been opened, by its id.
    """

    def __init__(self, project: Project) -> None:
        self.project, self.species = project, project.species
        ids = project.ids()
        some = project.clips(ids[:: len(ids) // _CLIPS_FOR_THE_SCALE + 1])
        self.pixels_per_second = pixels_per_second([each.audio.duration_s for each in some])
        self.check = project.blind.unfinished(project.reviewer)
        self.aliases: dict[str, str] = {}
        self.asked: dict[str, Question | None] = {}
        self.recordings: dict[str, Audio] = {}
        self.uploads: list[Clip] = []
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.scratch = Path(self._scratch.name)
        self._cache: dict[str, tuple[object, Any]] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def cached(self, name: str, version: object, make: Callable[[], T]) -> T:
        """`make()`, called once for each version, however many tabs ask at the same time.

        Ask for a name either always or never inside `project.unchanging()`, or two threads may
        each wait for the other's lock.
        """
        with self._locks[name]:
            if name not in self._cache or self._cache[name][0] != version:
                self._cache[name] = version, make()
            made: T = self._cache[name][1]
            return made

    def latest(self, name: str) -> Any:
        """What `cached` made last under that name, or None."""
        return self._cache.get(name, (None, None))[1]

    def vector_space(self) -> list[object]:
        """It changes when `project embed` gives the clips other vectors."""
        about = self.project.about
        return [about["options"], about["weights"], about.get("fit")]

    def ids(self) -> list[str]:
        with self.project.unchanging():
            return self.cached("ids", self.project.revision, self.project.ids)

    def close(self) -> None:
        self._scratch.cleanup()
