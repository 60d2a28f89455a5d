"""A project as a catalogue for `assign`, and taking in the clips that it has named."""

from collections.abc import Sequence

import numpy as np

from bioembed._util.text import counted
from bioembed.catalogue.assigning import UNKNOWN_NAME, Assignment, CatalogueClips, NewClips
from bioembed.project.embedder import ProjectEmbedder
from bioembed.project.log import edited_places, record
from bioembed.project.new_clips import stored
from bioembed.project.regrouping import clusterer_of
from bioembed.project.schema import DELETED, REJECTED, UNSORTED
from bioembed.project.store import Store, clip_ids
from bioembed.tables.clip_table import clip_table, items_of
from bioembed.tables.clips import Item, Skipped


def catalogue_clips(store: Store) -> CatalogueClips:
    with store.reading() as state:
        places, about = store.places_of(None), store.about
        names = np.array([*state.names(), None], dtype=object)
        return CatalogueClips(
            source=str(store.folder),
            ids=store.ids_at(places),
            table=store.table(places),
            unit=store.vectors_of(None),
            types=names[state.clusters()[places]].tolist(),
            confirmed=state.confirmed[places],
            rejected=state.numbers[places] == REJECTED,
            per_individual=about["per_individual"],
            weights=about["weights"],
            clusterer=clusterer_of(about),
            seed=about["seed"],
        )


def new_clips(
    store: Store, embedder: ProjectEmbedder, items: Sequence[Item]
) -> tuple[NewClips, list[Skipped]]:
    """The usable clips and the others. Only those that the project does not hold are embedded."""
    ids = clip_ids(item.audio for item in items)
    with store.reading():
        held = store.vectors()
        vectors = {
            item.audio.key: held[store.places[id_]]
            for id_, item in zip(ids, items, strict=True)
            if id_ in store.places
        }
    usable, unit, skipped = embedder.embed([i for i in items if i.audio.key not in vectors])
    vectors |= {item.audio.key: row for item, row in zip(usable, unit, strict=True)}
    kept = [row for row, item in enumerate(items) if item.audio.key in vectors]
    unit = np.array([vectors[items[row].audio.key] for row in kept], dtype=np.float32)
    table = clip_table([items[row] for row in kept])
    return NewClips([ids[row] for row in kept], table, unit), skipped


def add_assigned(store: Store, new: NewClips, types: Assignment, source: str) -> int:
    with store.editing():
        state, places = stored(store, items_of(new.table), new.unit)
        absent = (state.numbers == DELETED) & ~edited_places(store)
        numbers = {each.name: number for number, each in state.types.items()}
        groups = {group for group in types.candidates if group} - numbers.keys()
        for fresh in sorted(groups, key=lambda name: (len(name), name)):
            numbers[fresh] = state.add_type(fresh)
        for place, name, group in zip(places, types.names, types.candidates, strict=True):
            if absent[place]:
                word = group if name == UNKNOWN_NAME else name
                if word is not None and word not in numbers:
                    numbers[word] = state.add_type(word)
                state.numbers[place] = UNSORTED if word is None else numbers[word]
        added = int(absent[places].sum())
        record(store, "assign", f"Added {counted(added, 'clip')} from {source}", state)
    return added
