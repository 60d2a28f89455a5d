"""New clips against a project: their names, the groups among the unknown, and taking them in."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from bioembed._util.arrays import Array
from bioembed._util.text import counted
from bioembed.catalogue import naming, occasions
from bioembed.catalogue.calibration import ExpectedRates
from bioembed.catalogue.centres import Examples
from bioembed.clustering.centres import by_size
from bioembed.clustering.default import FEWEST_CLIPS
from bioembed.clustering.labels import NOISE, codes
from bioembed.clustering.named import sorted_by
from bioembed.errors import InputError
from bioembed.project.log import edited_places
from bioembed.project.regrouping import hints_of
from bioembed.project.schema import DELETED, REJECTED, UNSORTED
from bioembed.project.sounds import ProjectSounds
from bioembed.project.state import UNKNOWN_NAME, unused_names
from bioembed.project.store import clip_ids
from bioembed.tables.clips import Clip, Item, Skipped

log = logging.getLogger("bioembed")

By = Literal["type", "individual"]

_NEW = "new "
_MOST_COMPANY = 2000
_MOST_REJECTED = 5000


@dataclass(frozen=True, kw_only=True, eq=False)
class Assignment:
    """`clips[i]` has the id `ids[i]` and gets the name `names[i]`, which may be `unknown`.

    scores: from 0 to 1, how sure it is that the clip is of its `nearest` name and not a new sound.
    runners_up: the name that comes after the nearest.
    candidates: for an unknown clip, the group of other unknown clips that it falls in, if any.
    expected: the rates on the catalogue's own clips, each `held_out` with its event, date or so.
    confirmed: the share of the catalogue that a person has checked.
    fitted: whether the embedder has learnt from the catalogue, which flatters those rates.
    added: how many clips were taken into the project.
    """

    clips: tuple[Clip, ...] = field(repr=False)
    ids: tuple[str, ...] = field(repr=False)
    names: tuple[str, ...] = field(repr=False)
    scores: tuple[float, ...] = field(repr=False)
    nearest: tuple[str | None, ...] = field(repr=False)
    runners_up: tuple[str | None, ...] = field(repr=False)
    candidates: tuple[str | None, ...] = field(repr=False)
    by: By
    threshold: float
    expected: ExpectedRates | None
    held_out: str
    confirmed: float
    fitted: bool
    added: int = 0
    skipped: tuple[Skipped, ...] = field(default=(), repr=False)


@dataclass(frozen=True, eq=False)
class Arrivals:
    """The usable clips of new data, with their ids and vectors."""

    ids: list[str]
    items: list[Item]
    unit: Array


class ProjectAssignment(ProjectSounds):
    def _arrivals(self, items: Sequence[Item]) -> tuple[Arrivals, list[Skipped]]:
        """Only clips that the project does not hold are embedded."""
        ids, store = clip_ids(items), self._store
        with store.reading():
            places, held = [store.places.get(each) for each in ids], store.vectors()
        new = [item for item, place in zip(items, places, strict=True) if place is None]
        usable, unit, skipped = self._embed(new) if new else ([], held[:0], [])
        rows = {item.audio.key: row for item, row in zip(usable, unit, strict=True)}
        vectors = [
            rows.get(item.audio.key) if place is None else held[place]
            for item, place in zip(items, places, strict=True)
        ]
        kept = [n for n, vector in enumerate(vectors) if vector is not None]
        stacked = np.array([vectors[n] for n in kept], dtype=np.float32)
        return Arrivals([ids[n] for n in kept], [items[n] for n in kept], stacked), skipped

    def _assign(self, arrivals: Arrivals, by: By, threshold: float) -> Assignment:
        store, clips = self._store, [item.clip for item in arrivals.items]
        with store.reading() as state:
            examples, known, names = self._catalogue(by)
            rejected = store.vectors()[state.members(REJECTED)[-_MOST_REJECTED:]]
            settled = self._settled(arrivals.ids) if by == "type" else {}
        if by == "individual":
            _warn_of_confounds(known)
        own_only = by == "type" and self.about["per_individual"]
        if own_only and (nameless := sum(not clip.individual for clip in clips)):
            log.warning(
                "This project's types are each individual's own, and the singer of %s is not "
                "named. Those may get the type of a neighbour with the same song.",
                counted(nameless, "clip"),
            )
        fitted = bool(self.about["weights"].get("trained_on_clips"))
        found = naming.name_clips(
            examples,
            known,
            rejected,
            arrivals.unit,
            clips,
            own_names_only=own_only,
            threshold=threshold,
            fitted=fitted,
        )
        nearest, second = (
            [None if n == NOISE else names[n] for n in each.tolist()]
            for each in (found.best, found.second)
        )
        scores = found.scores.tolist()
        for index, name in settled.items():
            if name and name != nearest[index]:
                nearest[index], second[index] = name, nearest[index]
            scores[index] = float(name is not None)
        given = [
            name if name and score >= threshold else UNKNOWN_NAME
            for name, score in zip(nearest, scores, strict=True)
        ]
        return Assignment(
            clips=tuple(clips),
            ids=tuple(arrivals.ids),
            names=tuple(given),
            scores=tuple(scores),
            nearest=tuple(nearest),
            runners_up=tuple(second),
            candidates=self._candidates(arrivals, given, (examples, known, names), own_only),
            by=by,
            threshold=threshold,
            expected=found.expected,
            held_out=found.held_out,
            fitted=fitted,
            confirmed=float(examples.confirmed.mean()),
        )

    def _catalogue(self, by: By) -> tuple[Examples, list[Clip], list[str]]:
        store, state = self._store, self._store.state
        if by == "type":
            places = np.flatnonzero(state.numbers >= 0)
            words = [state.types[number].name for number in state.numbers[places].tolist()]
        else:
            named = np.array([bool(name) for name in store.individuals])
            places = np.flatnonzero(named & (state.numbers >= UNSORTED))
            words = [store.individuals[place] or "" for place in places.tolist()]
        if not words:
            remedy = (
                "Cluster data that has a column 'individual'."
                if by == "individual"
                else "Move some clips to one."
            )
            raise InputError(f"{self.folder} has no {by}s to assign clips to. {remedy}")
        # Who sang is the user's own word, whatever becomes of the types.
        numbers, confirmed = codes(words), state.confirmed[places] | (by == "individual")
        some = naming.sample(numbers, confirmed)
        names = list(dict.fromkeys(words))
        examples = Examples(
            unit=store.vectors()[places[some]],
            names=numbers[some],
            confirmed=confirmed[some],
            count=len(names),
        )
        return examples, [item.clip for item in store.items(places[some].tolist())], names

    def _settled(self, ids: Sequence[str]) -> dict[int, str | None]:
        """The types of those clips that the project holds already, and a person has checked."""
        state = self._store.state
        places = ((index, self._store.places.get(each)) for index, each in enumerate(ids))
        return {
            index: state.types[number].name if (number := int(state.numbers[place])) >= 0 else None
            for index, place in places
            if place is not None and state.confirmed[place]
        }

    def _candidates(
        self,
        arrivals: Arrivals,
        given: Sequence[str],
        catalogue: tuple[Examples, Sequence[Clip], Sequence[str]],
        per_individual: bool,
    ) -> tuple[str | None, ...]:
        """The unknown are clustered among known clips, which show how far apart types are.

        One that then falls in with a known type is a poor recording of it, and no candidate.
        """
        examples, known, taken = catalogue
        unknown = [index for index, name in enumerate(given) if name == UNKNOWN_NAME]
        some = np.argsort(examples.names, kind="stable")[:: -(-len(known) // _MOST_COMPANY)]
        if len(unknown) < 2 or len(unknown) + len(some) < FEWEST_CLIPS:
            return (None,) * len(given)
        clips = [*(arrivals.items[n].clip for n in unknown), *(known[n] for n in some)]
        hints = hints_of(clips, per_individual, self.about["weights"])
        unit = np.concatenate([arrivals.unit[unknown], examples.unit[some]])
        clusters = sorted_by(self._clusterer(None), unit, self.about["seed"], hints).clusters
        own, sizes = clusters[: len(unknown)], np.bincount(clusters + 1)
        is_new = 2 * np.bincount(own + 1, minlength=len(sizes)) > sizes
        numbers = by_size(np.where(is_new[own + 1], own, NOISE), fewest=2).tolist()
        names = unused_names(taken, max(numbers) + 1, _NEW)
        groups = {n: names[c] for n, c in zip(unknown, numbers, strict=True) if c != NOISE}
        return tuple(groups.get(index) for index in range(len(given)))

    def _add(self, arrivals: Arrivals, types: Assignment, source: str) -> int:
        """Unconfirmed, with each candidate group as a new type. A clip that is in the project, or
        that a person has deleted from it, is left alone."""
        with self._editing() as state:
            state, places = self._stored(state, arrivals.ids, arrivals.items, arrivals.unit)
            absent = (state.numbers == DELETED) & ~edited_places(self._store)
            numbers = {each.name: number for number, each in state.types.items()}
            groups = {group for group in types.candidates if group} - numbers.keys()
            for fresh in sorted(groups, key=lambda name: (len(name), name)):
                numbers[fresh] = state.add_type(fresh)
            added = 0
            for place, name, group in zip(places, types.names, types.candidates, strict=True):
                if absent[place]:
                    word = group if name == UNKNOWN_NAME else name
                    if word is not None and word not in numbers:
                        numbers[word] = state.add_type(word)
                    state.numbers[place] = UNSORTED if word is None else numbers[word]
                    added += 1
            self._record("assign", f"Added {counted(added, 'clip')} from {source}", state)
        return added


def with_individuals(arrivals: Arrivals, found: Assignment) -> Arrivals:
    """Clips that named no singer take the one that they were assigned."""
    items = [
        item
        if item.clip.individual or name == UNKNOWN_NAME
        else replace(item, clip=replace(item.clip, individual=name))
        for item, name in zip(arrivals.items, found.names, strict=True)
    ]
    return replace(arrivals, items=items)


def _warn_of_confounds(known: Sequence[Clip]) -> None:
    for word, (single, count) in occasions.confounds(known).items():
        log.warning(
            "Identity is confounded with %s: %d of %d individuals have only one. A match may be of "
            "the background or the recorder, and the expected rates may not hold for another %s.",
            *(word, single, count, word),
        )
    if not occasions.says_when_or_where(known):
        log.warning(
            "The project has no column 'date' or 'site', so there is no telling whether identity "
            "is confounded with either."
        )
