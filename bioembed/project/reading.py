"""Reading a project's types and clips. Call these inside `store.reading()`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np

from bioembed.audio.excerpt import Audio
from bioembed.clustering.confidence import TypeCentres
from bioembed.clustering.labels import Labels
from bioembed.errors import unknown_name
from bioembed.project.log import standing_changes
from bioembed.project.schema import DELETED, REJECTED, UNSORTED
from bioembed.project.state import NOISE_NAME, REJECTED_NAME, State
from bioembed.project.store import Store
from bioembed.tables.clips import Clip
from bioembed.tables.manifest_frame import interval_of

Order = Literal["input", "doubt", "typicality", "individual", "time"]


@dataclass(frozen=True, kw_only=True)
class ProjectType:
    """`clips` counts its clips, and `confirmed` those of them that a person has checked.

    stability: from 0 to 1, if the clusterer gave one for the cluster that the type began as.
    """

    name: str
    note: str
    clips: int
    confirmed: int
    stability: float | None


@dataclass(frozen=True, kw_only=True)
class ProjectClip:
    """`id` is the same in every output. `type` is None for noise and for a rejected clip.

    clip: as it was given, with its file's present path. Its `label` is the data's own.
    """

    id: str
    type: str | None
    confirmed: bool
    rejected: bool
    onset_s: float
    offset_s: float
    clip: Clip = field(repr=False)
    audio: Audio = field(repr=False)


def types(state: State) -> list[ProjectType]:
    sizes = state.sizes()
    checked = state.numbers[state.confirmed & (state.numbers >= 0)]
    confirmed = np.bincount(checked, minlength=len(sizes))
    return [
        ProjectType(
            name=each.name,
            note=each.note,
            clips=int(sizes[number]),
            confirmed=int(confirmed[number]),
            stability=each.stability,
        )
        for number, each in sorted(state.types.items())
    ]


def clips(store: Store, places: Labels) -> list[ProjectClip]:
    state, found = store.state, []
    for id_, item, number, confirmed in zip(
        store.ids_at(places),
        store.items(places),
        state.numbers[places].tolist(),
        state.confirmed[places].tolist(),
        strict=True,
    ):
        onset_s, offset_s = interval_of(item.audio)
        found.append(
            ProjectClip(
                id=id_,
                type=state.types[number].name if number >= 0 else None,
                confirmed=confirmed,
                rejected=number == REJECTED,
                onset_s=onset_s,
                offset_s=offset_s,
                clip=item.clip,
                audio=item.audio,
            )
        )
    return found


def of_type(state: State, name: str | None) -> Labels:
    if name is None:
        return np.flatnonzero(state.numbers != DELETED)
    untyped = {NOISE_NAME: UNSORTED, REJECTED_NAME: REJECTED}
    # A label that came with the data may be one of those words.
    number = untyped[name] if name in untyped and state.find(name) is None else None
    return state.members(state.number_of(name) if number is None else number)


def added_later(store: Store) -> Labels:
    first = len(store.ids)
    for kind, change in standing_changes(store):
        if kind in ("add", "assign", "resize"):
            new = change.clips["place"][change.clips["type"][:, 0] == DELETED]
            first = int(new.min(initial=first))
    return first + np.flatnonzero(store.state.numbers[first:] != DELETED)


def type_centres(store: Store) -> TypeCentres:
    owners = store.individuals if store.about["per_individual"] else None
    return store.cached(
        "centres",
        store.revision,
        lambda: TypeCentres(store.vectors(), store.state.clusters(), owners),
    )


def ordered(store: Store, places: Labels, order: Order) -> Labels:
    if order not in get_args(Order):
        raise unknown_name("order", order, get_args(Order))
    if order == "input":
        return places
    if order == "doubt":
        confidence = type_centres(store).confidence(places)
        return places[np.lexsort((confidence, store.state.confirmed[places]))]
    if order == "typicality":
        return places[np.argsort(type_centres(store).distance(places), kind="stable")]
    keys: Sequence[Any]
    if order == "individual":
        names = (store.individuals[place] for place in places.tolist())
        keys = [(name is None, name) for name in names]
    else:
        recordings = store.recordings()
        files = (recordings[store.recording_numbers[place]] for place in places.tolist())
        starts = (store.starts[place] for place in places.tolist())
        keys = [(f.path, f.member or "", at) for f, at in zip(files, starts, strict=True)]
    return places[sorted(range(len(places)), key=keys.__getitem__)]
