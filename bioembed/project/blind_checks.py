"""Blind checks: a second person names a sample against the catalogue, not knowing its types."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

import numpy as np

from bioembed._util.files import check_format
from bioembed.clustering.centres import typical_first
from bioembed.clustering.labels import NOISE
from bioembed.errors import InputError, unknown_name
from bioembed.project.edits import number_for
from bioembed.project.log import Edit, history, record, reviewer_name, standing_changes
from bioembed.project.schema import DELETED, FILE, REJECTED, UNSORTED
from bioembed.project.state import NOISE_NAME, REJECTED_NAME
from bioembed.project.store import Store
from bioembed.repertoire.agreement import ObserverAgreement, stratified_sample

SIZE = 200
_FORMAT = 1
_SHOWN = 6
_NO_TYPE = {NOISE_NAME: UNSORTED, REJECTED_NAME: REJECTED}


@dataclass(kw_only=True)
class BlindCheck:
    """The sample's types are kept as they were, so that no later edit can raise the agreement.

    catalogue: for each type, typical clips that are not in the sample. sizes: its clips.
    first, second: each clip's type, and the name that it has been given, if any.
    settled: for a clip on which they differ, the number of the edit that decided it.
    """

    reviewer: str
    had_edited: bool
    seed: int
    catalogue: dict[str, list[str]]
    sizes: dict[str, int]
    ids: list[str]
    first: list[str]
    second: list[str | None]
    finished: bool = False
    settled: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Disagreement:
    """A clip, its `type`, and what the blind `reviewer` `named` it, both by their present names."""

    id: str
    type: str
    named: str
    reviewer: str


class BlindChecks:
    """A project's `blind`. Each reviewer has at most one check that is not finished."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def start(self, reviewer: str, size: int = SIZE, seed: int = 0) -> BlindCheck:
        """Draw `size` clips, equally many from each type, or go on with an open check."""
        store, reviewer = self._store, reviewer_name(reviewer)
        if size < 2 or not 0 <= seed < 2**32:
            raise InputError("A blind check needs 2 clips or more, and a seed of 0 or more.")
        with self._changing() as checks:
            if check := _open(checks, reviewer):
                return check
            if any((each.reviewer, each.seed) == (reviewer, seed) for each in checks):
                raise InputError(
                    f"{reviewer} has finished a check with seed {seed}, and could see its types "
                    "since. Look at its result under Agreement, or choose another seed."
                )
            clusters, names = store.state.clusters(), store.state.names()
            sample = stratified_sample(clusters, size, seed)
            first = [names[each] for each in clusters[sample].tolist()]
            if len(set(first)) < 2:
                raise InputError("A blind check needs two types or more, of two clips or more.")
            sizes = np.bincount(clusters[clusters != NOISE]).tolist()
            clusters[sample] = NOISE
            examples = (store.ids_at(e[:_SHOWN]) for e in typical_first(store.vectors(), clusters))
            check = BlindCheck(
                reviewer=reviewer,
                had_edited=any(edit.reviewer == reviewer for edit in history(store)),
                seed=seed,
                catalogue=dict(zip(names, examples, strict=True)),
                sizes=dict(zip(names, sizes, strict=True)),
                ids=store.ids_at(sample),
                first=first,
                second=[None] * len(first),
            )
            checks.append(check)
            return check

    def unfinished(self, reviewer: str) -> BlindCheck | None:
        with self._store.reading():
            return _open(self._read(), reviewer)

    def name(self, reviewer: str, place: int, name: str) -> None:
        """Give the sample's clip at `place` a name of the catalogue, `noise` or `rejected`."""
        with self._changing() as checks:
            check = _required(checks, reviewer)
            if name not in (names := [*check.catalogue, *_NO_TYPE]):
                raise unknown_name("type", name, names)
            check.second[place] = name

    def finish(self, reviewer: str) -> None:
        """Only now is there a result, and the names can no longer be changed."""
        with self._changing() as checks:
            check = _required(checks, reviewer)
            if left := check.second.count(None):
                raise InputError(f"Of the sample's clips, {left:,} are not named yet.")
            check.finished = True
            self._store.put_state(self._store.state.copy())  # the exports are now out of date

    def discard(self, reviewer: str) -> None:
        """Forget a check that is not finished."""
        with self._changing() as checks:
            checks.remove(_required(checks, reviewer))

    def agreements(self) -> tuple[ObserverAgreement, ...]:
        """Of the finished checks, oldest first."""
        with self._store.reading():
            return tuple(
                ObserverAgreement(
                    reviewer=each.reviewer,
                    had_edited=each.had_edited,
                    seed=each.seed,
                    unsettled=len(self._disagreements(each)),
                    sizes=each.sizes,
                    ids=tuple(each.ids),
                    first=tuple(each.first),
                    second=tuple(map(str, each.second)),
                )
                for each in self._read()
                if each.finished
            )

    def disagreements(self) -> list[Disagreement]:
        """Those that neither `settle` nor any other edit has ended."""
        with self._store.reading():
            finished = (check for check in self._read() if check.finished)
            return [each for check in finished for each in self._disagreements(check)]

    def settle(self, id: str, type: str) -> Edit | None:
        """Confirm a disputed clip in `type`, which may be the one that it has."""
        store = self._store
        with store.editing() as state, self._changing() as checks:
            places = store.places_of([id])
            state.numbers[places] = REJECTED if type == REJECTED_NAME else number_for(state, type)
            state.confirmed[places] = True
            summary = f"Settled a disagreement as {type}"
            edit = record(store, "settle", summary, state, places)
            assert edit is not None
            for check in (each for each in checks if each.finished and id in each.ids):
                check.settled[id] = edit.number
            return edit

    def _disagreements(self, check: BlindCheck) -> list[Disagreement]:
        store, state, found = self._store, self._store.state, []
        names = {number: name for name, number in _NO_TYPE.items()}
        names |= {number: each.name for number, each in state.types.items()}
        standing = _settlements(store)
        for id, first, second in zip(check.ids, check.first, check.second, strict=True):
            if first == second or (check.settled.get(id), store.places[id]) in standing:
                continue
            now, named = state.numbers[store.places[id]], self._now(check, str(second))
            if now != named and DELETED not in (now, named):
                found.append(Disagreement(id, names[now], names[named], check.reviewer))
        return found

    def _now(self, check: BlindCheck, name: str) -> int:
        """A type may have been renamed or merged since, so it is found by its examples."""
        if name not in check.catalogue:
            return _NO_TYPE[name]
        numbers = self._store.state.numbers[[self._store.places[e] for e in check.catalogue[name]]]
        homes = Counter(np.extract(numbers != DELETED, numbers).tolist())
        return int(homes.most_common(1)[0][0]) if homes else DELETED

    def _read(self) -> list[BlindCheck]:
        stored = self._store.meta("blind_checks") or {"format": _FORMAT, "checks": []}
        check_format(stored, self._store.folder / FILE, "a project", _FORMAT)
        return [BlindCheck(**each) for each in stored["checks"]]

    @contextmanager
    def _changing(self) -> Iterator[list[BlindCheck]]:
        """This makes no new revision, so it never refuses the edit of a reviewer who works on."""
        with self._store.writing():
            yield (checks := self._read())
            stored = {"format": _FORMAT, "checks": [asdict(each) for each in checks]}
            self._store.put_meta(blind_checks=stored)


def _settlements(store: Store) -> set[tuple[int, int]]:
    """The number of each that stands, and its clip's place. An undone edit's number is reused."""
    numbers = (edit.number for edit in history(store) if not edit.undone)
    return {
        (number, int(change.clips["place"][0]))
        for number, (kind, change) in zip(numbers, standing_changes(store), strict=True)
        if kind == "settle"
    }


def _open(checks: list[BlindCheck], reviewer: str) -> BlindCheck | None:
    return next((c for c in checks if c.reviewer == reviewer and not c.finished), None)


def _required(checks: list[BlindCheck], reviewer: str) -> BlindCheck:
    if (check := _open(checks, reviewer)) is None:
        raise InputError(f"{reviewer} has no blind check to go on with. Start one.")
    return check
