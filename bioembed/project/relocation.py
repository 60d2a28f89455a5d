"""Recordings that have moved, with their project or without it."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bioembed.audio.recordings import Recording, found_below, seen_at
from bioembed.errors import BioembedError, InputError
from bioembed.project import schema
from bioembed.project.store import Store


def relocate(store: Store, audio: Path) -> int:
    root = Path(os.path.abspath(audio.expanduser()))
    if not root.exists():
        raise InputError(f"{root} does not exist. Give the folder of the recordings.")
    with store.reading():
        before = list(store.recordings())
    after = found_below(before, root, store.folder)
    _keep(store, lambda now: [*after, *now[len(after) :]])
    return sum(Path(each.path).is_relative_to(root) and os.path.isfile(each.path) for each in after)


def follow_moves(store: Store) -> None:
    """Record where the audio is, if the project has been moved along with it."""

    def from_here(recording: Recording) -> Recording:
        if not os.path.isfile(recording.path):
            return recording
        seen = seen_at(recording, Path(recording.path), store.folder)
        return replace(recording, relative=seen.relative)

    with store.reading():
        if store.meta("home") == os.path.abspath(store.folder):
            return
    with suppress(BioembedError):  # a read-only project finds its audio anew each time
        _keep(store, lambda now: list(map(from_here, now)))


def _keep(store: Store, changed: Callable[[list[Recording]], list[Recording]]) -> None:
    with store.writing():
        stored = schema.read_recordings(store.database)
        recordings = changed(store.recordings())
        store.put_meta(home=os.path.abspath(store.folder))
        if moved := {n: each for n, each in enumerate(recordings) if each != stored[n]}:
            store.put_recordings(moved)
            store.new_edition()
