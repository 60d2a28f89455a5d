"""Clips that come into a project later: drawn, resized, imported or assigned."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bioembed._util.arrays import Array
from bioembed.clustering.labels import Labels
from bioembed.errors import InputError
from bioembed.project.edits import number_for
from bioembed.project.embedder import ProjectEmbedder
from bioembed.project.log import record
from bioembed.project.recordings import as_searched, in_recording
from bioembed.project.schema import DELETED, UNSORTED
from bioembed.project.state import State
from bioembed.project.store import Store, clip_ids
from bioembed.tables.clip_table import clip_table, with_cells
from bioembed.tables.clips import Clip, Item
from bioembed.tables.manifest_frame import interval_of
from bioembed.tables.schema import COLUMNS, key


def _headings(*columns: str) -> set[str]:
    return {heading for column in columns for heading in COLUMNS[column].headings}


# A box takes these from the nearest clip, even where they vary within its recording.
_OF_THE_NEAREST = _headings("bout", "date", "recording", "latitude", "longitude", "x", "y")
# These describe one clip, even where all of a recording's happen to agree.
_OF_ONE_CLIP = {*_headings("low_hz", "high_hz", "score"), "givenlabel", "prominencedb"}


def drawn_clip(neighbours: Sequence[Item], onset_s: float | None, offset_s: float | None) -> Clip:
    """A new box, with what the other clips of its recording say of that recording."""

    def gap(item: Item) -> float:
        start, stop = interval_of(item.audio)
        return max(start - (offset_s or stop), (onset_s or 0) - stop)

    nearest = min(neighbours, key=gap).clip

    def is_shared(heading: str, cell: str) -> bool:
        constant = all(each.clip.extra.get(heading) in (cell, None) for each in neighbours)
        return key(heading) in _OF_THE_NEAREST or (constant and key(heading) not in _OF_ONE_CLIP)

    cells = {heading: cell for heading, cell in nearest.extra.items() if is_shared(heading, cell)}
    bare = replace(with_cells(nearest, cells), band_hz=None, label=None, event=None, origin="")
    return replace(bare, onset_s=onset_s, offset_s=offset_s)


def add_box(
    store: Store, embedder: ProjectEmbedder, path: Path, onset_s: float, offset_s: float, type: str
) -> str:
    with store.reading():
        neighbours = store.items(in_recording(store, path))
        whole = as_searched(store, path) or Clip(path=path, name=path.name)
    clip = replace(whole, onset_s=onset_s, offset_s=offset_s)
    if neighbours:
        clip = drawn_clip(neighbours, onset_s, offset_s)
    items, unit = embedder.embed_all([clip], "Choose another interval.")
    with store.editing():
        state, place = _with_box(store, items, unit)
        state.numbers[place] = number_for(state, type)
        state.confirmed[place] = state.numbers[place] != UNSORTED
        record(store, "add", f"Added a clip to {path.name}", state)
        return store.ids[place]


def resize(
    store: Store, embedder: ProjectEmbedder, id: str, onset_s: float, offset_s: float
) -> str:
    with store.reading():
        (old,) = store.items(store.places_of([id]))
    clip = replace(old.clip, onset_s=onset_s, offset_s=offset_s, origin="")
    items, unit = embedder.embed_all([clip], "Choose another interval.")
    if items[0].audio.key == old.audio.key:
        return id
    with store.editing():
        (before,) = store.places_of([id])
        state, place = _with_box(store, items, unit)
        state.hand_over(before, place)
        record(store, "resize", f"Resized a clip of {old.clip.path.name}", state)
        return store.ids[place]


def stored(store: Store, items: Sequence[Item], unit: Array) -> tuple[State, Labels]:
    """Store those that are new, as absent. Returns a state with room for them, and all places."""
    ids = clip_ids(item.audio for item in items)
    if new := [row for row, id_ in enumerate(ids) if id_ not in store.places]:
        store.append([ids[row] for row in new], clip_table([items[row] for row in new]), unit[new])
    places = np.array([store.places[id_] for id_ in ids], dtype=np.intp)
    return store.state.copy(len(store.ids)), places


def _with_box(store: Store, items: Sequence[Item], unit: Array) -> tuple[State, int]:
    state, (place,) = stored(store, items, unit)
    if state.numbers[place] != DELETED:
        raise InputError(
            f"That interval is the clip {store.ids[place]} already. Choose other times."
        )
    return state, int(place)
