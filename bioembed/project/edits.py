"""The edits of a project. Each is one transaction, and one line of its history."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from bioembed._util.text import counted
from bioembed.clustering.default import FEWEST_CLIPS
from bioembed.clustering.labels import Labels
from bioembed.clustering.named import as_clusterer, sorted_by
from bioembed.clustering.protocol import Clusterer, Grouping
from bioembed.errors import InputError
from bioembed.project import regrouping
from bioembed.project.log import Edit, record, step
from bioembed.project.schema import DELETED, REJECTED, UNSORTED
from bioembed.project.state import NOISE_NAME, State, checked_name, likeness_key
from bioembed.project.store import StaleError
from bioembed.project.view import ProjectView

log = logging.getLogger("bioembed")


class ProjectEdits(ProjectView):
    """An edit is on disk when it returns. It returns None if it would change nothing."""

    _expected: int | None = None

    @contextmanager
    def at_revision(self, revision: int) -> Iterator[None]:
        """Inside, the first edit raises `StaleError` unless the project is still at `revision`."""
        with self._store.lock:
            self._expected = revision
            try:
                yield
            finally:
                self._expected = None

    def rename(self, type: str, name: str) -> Edit | None:
        name = checked_name(name)
        with self._editing() as state:
            number = state.number_of(type)
            if state.find(name) not in (None, number):
                raise InputError(
                    f"There is a type '{name}' already. Merge the two, if they are one."
                )
            state.types[number] = replace(state.types[number], name=name)
            warn_of_lookalikes(state, [name])
            return self._record("rename", f"Renamed {type} to {name}", state)

    def set_note(self, type: str, note: str) -> Edit | None:
        with self._editing() as state:
            number = state.number_of(type)
            state.types[number] = replace(state.types[number], note=note)
            return self._record("note", f"Changed the note on {type}", state)

    def merge(self, types: Iterable[str], into: str | None = None) -> Edit | None:
        """`into` is one of them, another type or a new name. By default it is the first."""
        names = [types] if isinstance(types, str) else list(map(str, types))
        with self._editing() as state:
            name = names[0] if into is None and names else str(into)
            target = state.find(name)
            numbers = [state.number_of(each) for each in names]
            numbers = list(dict.fromkeys(numbers if target is None else [target, *numbers]))
            if len(numbers) < 2:
                raise InputError("A merge needs two types or more.")
            if target is None:
                name = checked_name(name)
                if state.find(name) is not None:
                    return self.merge(names, name)
            notes = dict.fromkeys(filter(None, (state.types[number].note for number in numbers)))
            kept = state.types[numbers[0]]
            state.types[numbers[0]] = replace(
                kept, name=name, note="; ".join(notes), stability=None
            )
            state.numbers[np.isin(state.numbers, numbers)] = numbers[0]
            warn_of_lookalikes(state, [name] * (target is None))
            others = ", ".join(each for each in names if each != name)
            return self._record("merge", f"Merged {others} into {name}", state)

    def move(self, ids: Iterable[str], to: str, *, confirm: bool = True) -> Edit | None:
        """`to` is a type, a new name, or `"noise"` for a vocalization of no type."""
        with self._editing() as state:
            places = self._places(ids)
            state.numbers[places] = number_for(state, to)
            state.confirmed[places] = confirm
            return self._record("move", f"Moved {counted(len(places), 'clip')} to {to}", state)

    def reject(self, ids: Iterable[str]) -> Edit | None:
        """Mark clips as not vocalizations. `move` takes them back."""
        with self._editing() as state:
            places = self._places(ids)
            state.numbers[places], state.confirmed[places] = REJECTED, True
            return self._record("reject", f"Rejected {counted(len(places), 'clip')}", state)

    def confirm(self, ids: Iterable[str], *, confirmed: bool = True) -> Edit | None:
        """Say that clips are in the right place, or take that back. `ids(type)` is a whole type."""
        with self._editing() as state:
            places = self._places(ids)
            state.confirmed[places] = confirmed | (state.numbers[places] == REJECTED)
            verb = "Confirmed" if confirmed else "Unconfirmed"
            return self._record("confirm", f"{verb} {counted(len(places), 'clip')}", state)

    def delete(self, ids: Iterable[str]) -> Edit | None:
        """Take clips out of the project and its exports. Their recordings are not touched."""
        with self._editing() as state:
            places = self._places(ids)
            state.numbers[places], state.confirmed[places] = DELETED, False
            return self._record("delete", f"Deleted {counted(len(places), 'clip')}", state)

    def preview_split(self, type: str, parts: int | None = None) -> list[list[str]]:
        """The ids of each part, largest part first and each with its most typical clips first.

        Without `parts` the clusterer chooses their number, and cuts in two if it sees only one.
        """
        with self._store.reading() as state:
            places = state.members(state.number_of(type))
            if not 2 <= (2 if parts is None else parts) <= len(places):
                raise InputError(
                    f"Type {type} has {counted(len(places), 'clip')}. It can be split in two parts "
                    "or more, with a clip or more in each."
                )
            unit, seed = self._store.vectors()[places], self.about["seed"]
            ids = np.array([self._store.ids[place] for place in places.tolist()])
            natural = parts is None and len(places) >= FEWEST_CLIPS
            clips = [item.clip for item in self._store.items(places.tolist() * natural)]
        found = None
        if natural:
            hints = regrouping.hints_of(clips, per_individual=False)
            found = regrouping.natural_parts(unit, self._clusterer(None), seed, hints)
        if found is None:
            found = regrouping.forced_parts(unit, parts or 2, seed)
        groups = (np.flatnonzero(found == part) for part in range(found.max() + 1))
        return [
            ids[group[np.argsort(-unit[group] @ unit[group].mean(axis=0))]].tolist()
            for group in groups
        ]

    def split(self, type: str, parts: int | Sequence[Iterable[str]] | None = None) -> Edit | None:
        """`parts` is their number, or their ids as `preview_split` gives them.

        The first part keeps the name `A`, and the others become `A_1`, `A_2` and so on.
        """
        if parts is None or isinstance(parts, int):
            parts = self.preview_split(type, parts)
        with self._editing() as state:
            number = state.number_of(type)
            groups = [self._places(part) for part in parts]
            if any((state.numbers[group] != number).any() for group in groups):
                raise InputError(f"Some of those clips are not of type {type}. Preview it again.")
            if len(groups) < 2:
                return None
            names = state.unused_names(len(groups) - 1, f"{type}_")  # 3.10 is 3.1 to Excel
            state.types[number] = replace(state.types[number], stability=None)
            for name, group in zip(names, groups[1:], strict=True):
                state.numbers[group] = state.add_type(name)
            return self._record("split", f"Split {', '.join(names)} from {type}", state)

    def recluster(
        self, merge: float | None = None, clustering: Clusterer | None = None
    ) -> Edit | None:
        """Cluster the unconfirmed clips again. Confirmed and rejected clips never change."""
        with self._store.lock:
            revision = self.revision
            places, grouping = self._clustered_rest(merge, clustering)
            with self._editing() as state:
                self._check_revision(revision)
                regrouping.regroup(state, places, grouping)
                summary = f"Clustered {counted(len(places), 'unconfirmed clip')} again"
                return self._record("recluster", summary, state)

    def preview_cut(self, merge: float) -> int:
        """How many types `cut(merge)` would leave."""
        with self._store.reading() as state:
            return len(self._cut(state.copy(), merge).types)

    def cut(self, merge: float) -> Edit | None:
        """Make the unconfirmed clusters coarser (above 1) or finer (below 1) than at first.

        It is instant if the clusterer kept a hierarchy, and takes as long as `recluster` if not.
        """
        with self._editing() as state:
            summary = f"Cut the unconfirmed clusters at {merge:g}"
            return self._record("cut", summary, self._cut(state, merge))

    def undo(self) -> Edit | None:
        """Returns the edit that was undone, or None if there is none."""
        with self._editing():
            return step(self._store, forwards=False)

    def redo(self) -> Edit | None:
        with self._editing():
            return step(self._store, forwards=True)

    @contextmanager
    def _editing(self) -> Iterator[State]:
        """Yield a copy of the latest state, while no one else can write."""
        with self._store.writing():
            if self._expected is not None:
                self._check_revision(self._expected)
                self._expected = None
            yield self._store.state.copy()

    def _record(self, kind: str, summary: str, state: State) -> Edit | None:
        return record(self._store, kind, summary, state)

    def _check_revision(self, revision: int) -> None:
        if revision != self._store.revision:
            raise StaleError(
                f"{self.folder} has been changed from elsewhere in the meantime, so this edit was "
                "not made. Look at it again, and repeat the edit."
            )

    def _clusterer(self, merge: float | None) -> Clusterer:
        """The project's own, or the default one in place of a user's, which cannot be stored."""
        name = "paper" if self.about["clustering"] == "paper" and merge is None else "default"
        return as_clusterer(name, self.about["merge"] if merge is None else merge, self.species)

    def _clustered_rest(
        self, merge: float | None, clusterer: Clusterer | None
    ) -> tuple[Labels, Grouping]:
        _check_merge(merge)
        with self._store.reading() as state:
            places = _unconfirmed(state)
            if len(places) < FEWEST_CLIPS:
                raise InputError(
                    f"Clustering needs at least {FEWEST_CLIPS} unconfirmed clips, and "
                    f"{self.folder} has {len(places)}. Move them yourself."
                )
            items = self._store.items(places.tolist())
            unit, about = self._store.vectors()[places], self.about
        clips = [item.clip for item in items]
        hints = regrouping.hints_of(clips, about["per_individual"], about["weights"])
        grouping = sorted_by(clusterer or self._clusterer(merge), unit, about["seed"], hints)
        if not about.get("kept_background"):
            grouping = regrouping.without_background(grouping, items, unit, self.species)
        return places, grouping

    def _cut(self, state: State, merge: float) -> State:
        _check_merge(merge)
        if (hierarchy := self._store.hierarchy()) is None:
            places, grouping = self._clustered_rest(merge, None)
        else:
            # Clips that were added later are not in the hierarchy, and stay as they are.
            places = _unconfirmed(state)
            places = places[places < len(hierarchy.leaves)]
            grouping = Grouping(hierarchy.cut(merge)[places])
        regrouping.regroup(state, places, grouping)
        state.drop_empty_types()
        return state


def number_for(state: State, name: str) -> int:
    """The number of the type of that name, which is made if there is none."""
    if (number := state.find(str(name))) is not None:
        return number
    if str(name).strip().casefold() in (NOISE_NAME, str(UNSORTED)):
        return UNSORTED
    if (number := state.find(name := checked_name(name))) is None:
        number = state.add_type(name)
        warn_of_lookalikes(state, [name])
    return number


def warn_of_lookalikes(state: State, names: Iterable[str]) -> None:
    for name in names:
        key = likeness_key(name)
        for other in (each.name for each in state.types.values()):
            if other != name and likeness_key(other) == key:
                log.warning(
                    "'%s' and '%s' are two types. If that is a slip, merge them.", name, other
                )


def _unconfirmed(state: State) -> Labels:
    return np.flatnonzero((state.numbers >= UNSORTED) & ~state.confirmed)


def _check_merge(merge: float | None) -> None:
    if merge is not None and not 0 <= merge < math.inf:
        raise InputError(f"merge is {merge}. Give 0 or more; 1 is the default.")
