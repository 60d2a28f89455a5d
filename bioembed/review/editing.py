"""The page's edits. Each is made only if the page has seen the project as it now is."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from bioembed.errors import unknown_name
from bioembed.review import asking, blind, recordings, scores
from bioembed.review.columns import Filter, shown_ids
from bioembed.review.overview import overview
from bioembed.review.session import Json, ReviewSession

_NEAREST = 3
# Methods of the project, which take the page's arguments as they come.
_METHODS = (
    *("move", "merge", "split", "rename", "set_note", "reject", "confirm", "delete", "cut"),
    *("undo", "redo"),
)
_OTHERS: dict[str, Callable[..., Json]] = {
    "add_box": recordings.add_box,
    "resize": recordings.resize,
    "answer": asking.answer,
    "settle": blind.settle,
    "accept": scores.accept,
}


def edit(
    session: ReviewSession,
    revision: int,
    kind: str,
    arguments: dict[str, Any],
    only: Filter | None = None,
) -> Json:
    project = session.project
    if kind not in (*_METHODS, *_OTHERS):
        raise unknown_name("edit", kind, (*_METHODS, *_OTHERS))
    with _warnings() as warnings, project.at_revision(revision):
        if kind in _OTHERS:
            done = _OTHERS[kind](session, **arguments)
        else:
            made = getattr(project, kind)(**arguments)
            done = {"summary": made and made.summary}
        return {**done, "warnings": warnings, "overview": overview(session, only)}


def nearest_types(session: ReviewSession, ids: list[str]) -> Json:
    """The likeliest places to move clips to, or to merge a type into."""
    rivals = Counter(session.project.runners_up(ids))
    return {"names": [name for name, _ in rivals.most_common(_NEAREST) if name is not None]}


def split_preview(
    session: ReviewSession, type: str, parts: int | None, only: Filter | None
) -> Json:
    return {"parts": session.project.preview_split(type, parts, among=shown_ids(session, only))}


def cut_preview(session: ReviewSession, merge: float) -> Json:
    return {"types": session.project.preview_cut(merge)}


def hidden_in_cut(session: ReviewSession, merge: float, only: Filter) -> Json:
    """A cut is one of the whole project, so the page first says what it would do unseen."""
    return {
        "clips": len(set(session.project.moved_by_cut(merge)) - (shown_ids(session, only) or set()))
    }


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
