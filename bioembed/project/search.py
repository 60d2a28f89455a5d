"""A search of a project, whose query may be a sound, one of its clips or one of its types."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from bioembed._util.arrays import unit_rows
from bioembed.catalogue.search import LeaveOut, SearchedClips, SearchQuery, audio_query, nearest
from bioembed.clustering.labels import Labels
from bioembed.errors import InputError
from bioembed.project import reading
from bioembed.project.embedder import ProjectEmbedder
from bioembed.project.schema import UNSORTED
from bioembed.project.store import Store
from bioembed.tables.clips import Clip, Item

Query = str | os.PathLike[str] | Clip


@dataclass(frozen=True)
class Match:
    """`similarity` is the cosine of the clip's vector and the query's: 1 for the same sound."""

    clip: reading.ProjectClip
    similarity: float


def search(
    store: Store,
    embedder: ProjectEmbedder,
    query: Query,
    top: int,
    leave_out: Collection[LeaveOut],
    among: Iterable[str] | None,
) -> tuple[Item | None, list[Match]]:
    """The query's sound, if it has one, and the matches."""
    item, text = None, str(query)
    if clip := query if isinstance(query, Clip) else audio_query(os.fspath(query)):
        (item,), unit = embedder.embed_all([replace(clip, origin="")], "Choose another interval.")
    with store.reading() as state:
        allowed = (state.numbers >= UNSORTED) & store.flags_of(among)
        if item is not None:
            store.check_vector_space()
            places = _beside(store, item)
        elif text in store.places:
            places = store.places_of([text])
            (item,), unit, allowed[places] = store.items(places), store.vectors()[places], False
        elif (number := state.find(text)) is not None:
            places = state.members(number)
            unit = unit_rows(store.vectors()[places].mean(axis=0)[None])
        else:
            raise InputError(
                f"'{text}' is no audio file, and no clip or type of {store.folder}. Write an "
                "interval in seconds, as in dawn.wav#12.5-14."
            )
        clips = SearchedClips(
            unit=store.vectors(),
            allowed=allowed,
            clusters=state.clusters(),
            individuals=store.individuals,
            files=store.recording_numbers,
            rows=store.table,
        )
        sought = SearchQuery(unit[0], places, item.clip.individual if item else None)
        best, cosines = nearest(clips, sought, top, leave_out)
        return item, list(map(Match, reading.clips(store, best), cosines.tolist()))


def _beside(store: Store, item: Item) -> Labels:
    """The clip of the same file that begins nearest to it, if there is one."""
    files = [n for n, each in enumerate(store.recordings()) if each.sha256 == item.audio.sha256]
    places = np.flatnonzero(np.isin(store.recording_numbers, files))
    starts = np.array([store.starts[place] for place in places.tolist()])
    return places[np.argsort(np.abs(starts - item.audio.start), kind="stable")[:1]]
