"""A project as a catalogue for `assign`, and taking in the clips that it has named."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd
import safetensors.numpy

from bioembed._util.text import counted
from bioembed.catalogue.assigning import (
    Assignment,
    By,
    CatalogueClips,
    NewClips,
    assign_clips,
    is_hidden_by_its_fit,
)
from bioembed.catalogue.names import UNKNOWN_NAME
from bioembed.catalogue.own_fit import OwnFit
from bioembed.project.embedder import ProjectEmbedder
from bioembed.project.fit import stored_fit
from bioembed.project.log import edited_places, record
from bioembed.project.new_clips import stored
from bioembed.project.regrouping import clusterer_of
from bioembed.project.repeats import repeats
from bioembed.project.schema import DELETED, REJECTED, UNSORTED
from bioembed.project.store import Store, clip_ids
from bioembed.tables.clip_table import clip_table, items_of
from bioembed.tables.clips import Item, Skipped
from bioembed.tables.opening import open_clips
from bioembed.tables.selecting import boxes_of

log = logging.getLogger("bioembed")

_CLIPS_LOOKED_AT = 200
_BLEND_FILE = "blend.safetensors"


def catalogue_clips(store: Store) -> CatalogueClips:
    with store.reading() as state:
        places, about = store.places_of(None), store.about
        names = np.array([*state.names(), None], dtype=object)
        return CatalogueClips(
            source=str(store.folder),
            ids=store.ids_at(places),
            table=store.table(places),
            unit=store.vectors_of(None),
            fit=_own_fit(store),
            types=names[state.clusters()[places]].tolist(),
            confirmed=state.confirmed[places],
            rejected=state.numbers[places] == REJECTED,
            per_individual=about["per_individual"],
            clusterer=clusterer_of(about),
            seed=about["seed"],
        )


def new_clips(
    store: Store, embedder: ProjectEmbedder, table: pd.DataFrame
) -> tuple[NewClips, list[Skipped]]:
    """The usable clips and the others. Only those that the project does not hold are embedded."""
    items, unopened = _heard_alike(store, table)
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
    return NewClips([ids[row] for row in kept], table, unit), [*unopened, *skipped]


def assigned(
    store: Store, embedder: ProjectEmbedder, new: NewClips, by: By, threshold: float
) -> Assignment:
    catalogue = catalogue_clips(store)
    if is_hidden_by_its_fit(catalogue, by):
        ours, theirs = (embedder.unfitted(items_of(each.table)) for each in (catalogue, new))
        catalogue, new = replace(catalogue, unit=ours, fit=OwnFit()), replace(new, unit=theirs)
    return assign_clips(catalogue, new, by, threshold)


def add_assigned(
    store: Store, embedder: ProjectEmbedder, new: NewClips, types: Assignment, source: str
) -> int:
    rows = np.flatnonzero(~repeats(store, embedder, new))
    with store.editing():
        state, places = stored(store, items_of(new.table.iloc[rows]), new.unit[rows])
        absent = (state.numbers == DELETED) & ~edited_places(store)
        numbers = {each.name: number for number, each in state.types.items()}
        groups = {group for group in types.candidates if group} - numbers.keys()
        for fresh in sorted(groups, key=lambda name: (len(name), name)):
            numbers[fresh] = state.add_type(fresh)
        for place, row in zip(places, rows, strict=True):
            if absent[place]:
                name = types.names[row]
                word = types.candidates[row] if name == UNKNOWN_NAME else name
                if word is not None and word not in numbers:
                    numbers[word] = state.add_type(word)
                state.numbers[place] = UNSORTED if word is None else numbers[word]
        added = int(absent[places].sum())
        record(store, "assign", f"Added {counted(added, 'clip')} from {source}", state)
    return added


def _own_fit(store: Store) -> OwnFit:
    files = store.model_files()
    trained_here = bool(files) and not store.about["options"].get("weights")
    if _BLEND_FILE not in files:
        shared = stored_fit(store)
        return OwnFit(shared.whitening.whitening if shared else None, lasting=trained_here)
    arrays = safetensors.numpy.load(files[_BLEND_FILE])
    # A `blend` of format 1 also averages each clip with these, its fitted neighbours.
    return OwnFit(arrays["whitening"], lasting=trained_here and "anchors" in arrays)


def _heard_alike(store: Store, table: pd.DataFrame) -> tuple[list[Item], list[Skipped]]:
    """Each within its own band if the project's clips are, and else whole."""
    with store.reading():
        some = np.arange(0, len(store.ids), len(store.ids) // _CLIPS_LOOKED_AT + 1)
        in_bands = any(item.clip.band_hz for item in store.items(some))
    items = list(items_of(table))
    drawn = zip(items, boxes_of(table), strict=True)
    bands = [item.clip.band_hz or box if in_bands else None for item, box in drawn]
    if in_bands and (whole := bands.count(None)):
        log.warning(
            "The project's clips are heard within their boxes, and %s of the new ones have none. "
            "Give them 'Low Freq (Hz)' and 'High Freq (Hz)' for better names.",
            f"{whole:,}",
        )
    if bands == [item.clip.band_hz for item in items]:
        return items, []
    clips = [replace(item.clip, band_hz=band) for item, band in zip(items, bands, strict=True)]
    return open_clips(clips, sure_bands=False)
