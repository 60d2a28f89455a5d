"""The page's edits. Each is made only if the page has seen the project as it now is."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from bioembed.errors import unknown_name
from bioembed.review import asking, recordings
from bioembed.review.session import ReviewSession
from bioembed.review.walls import Json, overview

_NEAREST = 3
_MOST_VOTERS = 500
# Methods of the project, which take the page's arguments as they come.
_METHODS = (
    *("move", "merge", "split", "rename", "set_note", "reject", "confirm", "delete", "cut"),
    *("undo", "redo"),
)
_OTHERS: dict[str, Callable[..., Json]] = {
    "add_box": recordings.add_box,
    "resize": recordings.resize,
    "answer": asking.answer,
}


def edit(session: ReviewSession, revision: int, kind: str, arguments: dict[str, Any]) -> Json:
    project = session.project
    if kind not in (*_METHODS, *_OTHERS):
        raise unknown_name("edit", kind, (*_METHODS, *_OTHERS))
    with _warnings() as warnings, project.at_revision(revision):
        if kind in _OTHERS:
            done = _OTHERS[kind](session, **arguments)
        else:
            made = getattr(project, kind)(**arguments)
            done = {"summary": made and made.summary}
        return {**done, "warnings": warnings, "overview": overview(session)}


def nearest_types(
    session: ReviewSession, ids: list[str] | None = None, type: str | None = None
) -> Json:
    """The likeliest places to move clips to, or to merge a type into."""
    project = session.project
    with project.unchanging():
        ids = ids or project.ids(type)
        rivals = Counter(project.runners_up(ids[:: len(ids) // _MOST_VOTERS + 1]))
    return {"names": [name for name, _ in rivals.most_common(_NEAREST) if name is not None]}


def split_preview(session: ReviewSession, type: str, parts: int | None) -> Json:
    return {"parts": session.project.preview_split(type, parts)}


def cut_preview(session: ReviewSession, merge: float) -> Json:
    return {"types": session.project.preview_cut(merge)}


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """What this thread logs, since the user is looking at the page and not at the terminal."""
    said: list[str] = []
    thread = threading.get_ident()

    class Listener(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                said.append(record.getMessage())

    log, listener = logging.getLogger("bioembed"), Listener(logging.WARNING)
    log.addHandler(listener)
    try:
        yield said
    finally:
        log.removeHandler(listener)
