"""Carry a table's changes over to a project that may have moved on since it was exported."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bioembed.project.decisions import Decisions
from bioembed.project.edits import number_for, warn_of_lookalikes
from bioembed.project.matching import Row
from bioembed.project.schema import DELETED, REJECTED, UNSORTED
from bioembed.project.state import NOISE_NAME, REJECTED_NAME, State, checked_name
from bioembed.project.table_changes import CellChange, NamedRow
from bioembed.tables.schema import OWN

log = logging.getLogger("bioembed")


@dataclass
class Outcome:
    """said: what was done to types. counts: of clips, by words such as `moved {}`."""

    said: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    conflicts: list[str] = field(default_factory=list)


class ThreeWayMerge:
    """Changes `state` as a table has changed `base`, unless a person has since decided otherwise.

    informed: the table's author could see what had been decided by the time of `base`.
    overrule: the table wins every conflict.
    """

    def __init__(
        self,
        base: State,
        state: State,
        decided: Decisions,
        outcome: Outcome,
        *,
        informed: bool,
        overrule: bool,
    ) -> None:
        self._base, self._state, self._now = base, state, state.copy()
        self._decided, self._outcome = decided, outcome
        self._informed, self._overrule = informed, overrule
        self._sizes, self.successors = base.sizes(), _successors(base, state)
        self._settled: set[int] = set()
        self._rows = self._sizes.copy()  # how many of each type the table still has
        self._by_name = {base.types[then].name: now for then, now in self.successors.items()}
        typed = (base.numbers >= 0) & (state.numbers >= 0)
        self._unconfirmed = np.bincount(
            base.numbers[typed & ~state.confirmed], None, len(self._sizes)
        )

    def repeats(self, places: Iterable[int]) -> None:
        """The table's changes to these have been imported before, so any later decision stays."""
        self._settled.update(place for place in places if self._decided.revised[place])

    def allows(self, place: int, where: str, wish: str, *, anew: bool = False) -> bool:
        """Whether the table may change the clip. If not, the conflict is noted.

        anew: only its box changes, which takes nothing from any decision on its type.
        """
        if (anew and self._now.numbers[place] != DELETED) or (self._overrule and not anew):
            return True
        if (objection := self._objection(place)) is None:
            return not anew
        self._outcome.conflicts.append(f"{where} {wish}, but that clip {objection}")
        return False

    def retype(self, changes: Mapping[int, NamedRow]) -> list[int]:
        """A name that replaces all of a type's is a renaming or a merge.

        Single clips that get another name have been looked at. Their places are returned.
        """
        base, state = self._base, self._state
        counts = Counter((int(base.numbers[place]), name) for place, (_, name) in changes.items())
        rows = {int(base.numbers[place]): row for place, (row, _) in changes.items()}
        whole = {
            then: (rows[then].origin, name)
            for (then, name), count in counts.items()
            if then >= 0 and count == self._rows[then] and name not in (NOISE_NAME, REJECTED_NAME)
        }
        refused, single = self.rename(whole), []
        for place, (row, name) in changes.items():
            then, now = int(base.numbers[place]), int(state.numbers[place])
            if then in refused or now == self._find(name):
                continue
            if then in whole and now != self.successors.get(then) and self._is_decided(place):
                continue  # it has left the type since, and so does not share its new name
            if self.allows(place, row.origin, f"has {name}"):
                number = self._find(name)
                state.numbers[place] = number_for(state, name) if number is None else number
                single += [place] * (then not in whole)
                self._outcome.counts["added {}" if now == DELETED else "moved {}"] += 1
                self._tell_if_confirmed_since(place, row.origin)
        return single

    def rename(self, wanted: Mapping[int, tuple[str, str]]) -> set[int]:
        """Each type of `base` has its row and its new name. Returns those that are in conflict."""
        state, accepted, refused = self._state, {}, set()
        shared = Counter(self.successors.values())
        for then, (where, name) in wanted.items():
            if (own := self.successors.get(then)) is None or own == state.find(name):
                continue
            old, now = self._base.types[then].name, state.types[own].name
            is_decided, is_free = own in self._decided.types, self._informed or self._overrule
            if is_decided and not self._overrule and (now != old or not self._informed):
                self._outcome.conflicts.append(
                    f"{where} calls the type {old} {name}, but a person has made it {now}"
                )
                refused.add(then)
            elif (shared[own] == 1 or is_decided) and (
                is_free or not self._decided.placed[state.members(own)].any()
            ):
                accepted[own] = now, name
        # All give up their names first, since two may be swapping them.
        self._by_name = {name: n for name, n in self._by_name.items() if n not in accepted}
        for own in accepted:
            state.types[own] = replace(state.types[own], name="")
        for own, (old, name) in accepted.items():
            if (target := self._find(name)) is None:
                state.types[own] = replace(state.types[own], name=checked_name(name))
                warn_of_lookalikes(state, name)
                self._outcome.said.append(f"renamed {old} to {name}")
            else:
                state.merge([target, own])
                self._outcome.said.append(f"put {old} into {name}")
        return refused

    def set_note(self, then: int, where: str, note: str) -> None:
        old, own = self._base.types[then], self.successors.get(then)
        now = None if own is None else self._state.types[own]
        if now is not None and now.note == note:
            return
        if own is None or now is None or (now.note != old.note and not self._overrule):
            since = "has gone" if now is None else f"has since got the note '{now.note}'"
            self._outcome.conflicts.append(f"{where} has the note '{note}', but {old.name} {since}")
        else:
            self._state.types[own] = replace(now, note=note)
            self._outcome.said.append(f"changed the note on {now.name}")

    def mark(self, rows: Iterable[Row], moved: Sequence[int]) -> None:
        """Turn these clips' confirmation around, and confirm those that were `moved`."""
        base, state, looked_at = self._base, self._state, set(moved)
        for row, place in rows:
            wanted = not base.confirmed[place]
            if place in looked_at or state.confirmed[place] == wanted:
                continue
            if self.allows(place, row.origin, "confirms it" if wanted else "unconfirms it"):
                state.confirmed[place] = wanted and state.numbers[place] != DELETED
                self._outcome.counts["confirmed {}" if wanted else "unconfirmed {}"] += 1
        state.confirmed[list(moved)] = True
        state.confirmed[state.numbers == REJECTED] = True

    def delete(self, places: Iterable[int], where: Iterable[str]) -> None:
        state = self._state
        for place, words in zip(places, where, strict=True):
            if (then := self._base.numbers[place]) >= 0:
                self._rows[then] -= 1
            if state.numbers[place] != DELETED and self.allows(place, words, "has no row"):
                state.numbers[place], state.confirmed[place] = DELETED, False
                self._outcome.counts["deleted {}"] += 1

    def set_cells(self, changes: Iterable[CellChange]) -> None:
        cells = dict(self._state.cells)
        for each in changes:
            heading = "given_label" if each.column == "label" else each.column.removeprefix(OWN)
            since = cells.get(each.place, {}).get(each.column)
            if each.new == (each.old if since is None else since) or not (
                each.new or self._informed
            ):
                continue
            if self._state.numbers[each.place] == DELETED:
                problem = "that clip has since been deleted or resized"
            elif since is None or self._overrule or (since == each.old and self._informed):
                cells[each.place] = {**cells.get(each.place, {}), each.column: each.new}
                self._outcome.counts[f"changed the {heading} of {{}}"] += 1
                continue
            else:
                problem = f"a person has made it '{since}'"
            self._outcome.conflicts.append(
                f"{each.row.origin} has the {heading} '{each.new}', but {problem}"
            )
        if cells != self._state.cells:
            self._state.cells = cells

    def _find(self, name: str) -> int | None:
        """A name means the type that had it when the table was exported."""
        number = self._by_name.get(name, self._state.find(name))
        untyped = {NOISE_NAME: UNSORTED, REJECTED_NAME: REJECTED}
        return untyped.get(name) if number is None else number

    def _is_decided(self, place: int) -> bool:
        return bool(self._decided.placed[place]) or self._now.numbers[place] in self._decided.types

    def _objection(self, place: int) -> str | None:
        then, now = int(self._base.numbers[place]), int(self._now.numbers[place])
        if now == DELETED:
            was_there = then != DELETED or self._decided.placed[place]
            return "has been deleted or resized" if was_there else None
        name = self._now.name_at(place)
        if place in self._settled:
            return f"has been looked at again since this table was last imported, and is {name}"
        if self._decided.placed[place] and not self._informed:
            return f"has been {'confirmed as' if self._now.confirmed[place] else 'made'} {name}"
        alone = then >= 0 and self._sizes[then] == 1
        if now != (then if alone else self.successors.get(then, then)):
            return f"has since been made {name}" if self._is_decided(place) else None
        # A change to one clip says more of it than a confirmation of its whole type does.
        with_its_type = then >= 0 and not alone and not self._unconfirmed[then]
        if self._now.confirmed[place] > self._base.confirmed[place] and not with_its_type:
            return f"has since been confirmed as {name}"
        return None

    def _tell_if_confirmed_since(self, place: int, where: str) -> None:
        if self._now.confirmed[place] > self._base.confirmed[place] and not self._overrule:
            log.warning("%s moves a clip out of a type that has since been confirmed.", where)


def _successors(base: State, state: State) -> dict[int, int]:
    """For each type of `base`, itself if it lasts, or else the one with most of its clips."""
    both = (base.numbers >= 0) & (state.numbers >= 0)
    pairs = Counter(zip(base.numbers[both].tolist(), state.numbers[both].tolist(), strict=True))
    return dict(sorted(pairs, key=lambda pair: (pair[0] == pair[1], pairs[pair])))
