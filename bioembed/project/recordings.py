"""A project's recordings, with those that have no clips. Call these inside a transaction.

A recording goes by the id of any clip that it has or once had. One in which `segment` found
nothing has an id of its own.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bioembed.audio.recordings import seen_at
from bioembed.clustering.labels import Labels
from bioembed.project.store import Store
from bioembed.tables.clips import Clip
from bioembed.tables.empty_recordings import EMPTY, EmptyRecording


class ListedRecording(NamedTuple):
    """A recording, an id that stands for it, and how many clips it has now."""

    name: str
    path: str
    id: str
    clips: int


def keep_empty(store: Store, empty: Sequence[EmptyRecording]) -> None:
    """They are stored with the other recordings, so that they are found again after a move."""
    known = {(each.sha256, each.path) for each in store.recordings()}
    fresh = [e for e in empty if (e.recording.sha256, e.recording.path) not in known]
    numbered = dict(enumerate(fresh, len(store.recordings())))
    store.put_recordings(
        {n: seen_at(e.recording, Path(e.recording.path), store.folder) for n, e in numbered.items()}
    )
    store.put_meta(**{EMPTY: {f"r{number}": each.facts for number, each in numbered.items()}})


def whole_recording(store: Store, id: str) -> tuple[Clip, str]:
    """All of the file, and its digest."""
    if (facts := _empty(store).get(id)) is not None:
        file = store.recordings()[int(id[1:])]
        path = Path(file.path)
        return Clip(path=path, member=file.member, name=path.name, **facts), file.sha256
    place = store.places.get(id)
    (item,) = store.items(store.places_of([id]) if place is None else np.array([place]))
    audio = item.audio
    return Clip(path=audio.path, member=audio.member, channel=audio.channel), audio.sha256


def as_searched(store: Store, recording: Path) -> Clip | None:
    """The whole of a recording in which nothing was found, with what is known of it."""
    ids = (f"r{number}" for number in _numbers_of(store, recording))
    return next((whole_recording(store, id)[0] for id in ids if id in _empty(store)), None)


def in_recording(store: Store, recording: Path) -> Labels:
    """The places of its clips, with those that have been deleted."""
    return np.flatnonzero(np.isin(store.recording_numbers, _numbers_of(store, recording)))


def recording_list(store: Store) -> list[ListedRecording]:
    """In the input's order, with empty ones last. Names begin below the folder that all share."""
    numbers, recordings = np.array(store.recording_numbers), store.recordings()
    used, first = np.unique(numbers, return_index=True)
    ids = dict(zip(used.tolist(), store.ids_at(first), strict=True))
    ids |= {int(id[1:]): id for id in _empty(store)}
    counts = np.bincount(numbers[store.places_of(None)], minlength=len(recordings))[list(ids)]
    files = (recordings[number] for number in ids)
    paths = [f"{each.path}{os.sep}{each.member}" if each.member else each.path for each in files]
    try:
        shared = len(os.path.join(os.path.commonpath([*map(os.path.dirname, paths)]), ""))
    except ValueError:  # there are none, or they are on several drives
        shared = 0
    names = (path[shared:] for path in paths)
    return list(map(ListedRecording, names, paths, ids.values(), counts.tolist()))


def _empty(store: Store) -> dict[str, dict[str, Any]]:
    return store.cached(EMPTY, store.edition, lambda: store.meta(EMPTY) or {})


def _numbers_of(store: Store, recording: Path) -> list[int]:
    return [
        number
        for number, each in enumerate(store.recordings())
        if (each.member or each.path).endswith(recording.name)
        and Path(each.path, each.member or "") == recording
    ]
