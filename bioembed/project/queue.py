"""The doubts of a project as it now stands, and how much each is worth asking about."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.labels import NOISE, Labels, codes
from bioembed.clustering.sampling import spread_over
from bioembed.project.answers import Answer
from bioembed.project.schema import UNSORTED
from bioembed.project.store import Store
from bioembed.questions.doubts import KINDS, OPTIONS, PAIR, Floats, Kind, Sorting, doubts_of
from bioembed.questions.odds import chances

SHOWN = 6
MOST_CLIPS = 3000
_DIMENSIONS = 64
_MOST_REMEMBERED = 50
# A group is not asked about if this share of it and an earlier group is common to both.
_SAME_GROUP = 0.6


@dataclass(frozen=True)
class QuestionOption:
    """A type that the clips may belong to, with the ids of some of its clips to compare with."""

    type: str
    shown: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Question:
    """Which of `options` do these clips belong to, if any?

    kind: `pair` asks about a whole type, `part` about a group within one, `clip` about one clip,
        and `unknown` about noise. For `part` and `clip`, the first option is their own type.
    type: the one that they have now. ids: all that the answer applies to.
    shown: up to six of them to judge by, the most typical first.
    """

    kind: Kind
    type: str | None
    ids: tuple[str, ...] = field(repr=False)
    shown: tuple[str, ...]
    options: tuple[QuestionOption, ...]
    revision: int
    _evidence: tuple[float, ...] = field(repr=False)
    _some: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True, eq=False)
class Reduced:
    """The clips' first principal components, which last as long as their vectors do."""

    unit: Array
    points: Array

    @classmethod
    def of(cls, unit: Array) -> "Reduced":
        from sklearn.utils.extmath import randomized_svd

        some = unit[:: len(unit) // MOST_CLIPS + 1]
        mean = some.mean(axis=0)
        axes = randomized_svd(some - mean, min(_DIMENSIONS, *some.shape), random_state=0)[2]
        return cls(unit, unit @ axes.T - mean @ axes.T)


class Queue:
    """Make it inside `store.reading()`. It then needs the store no more.

    A large project is judged by a sample, and the other clips follow their nearest in it.
    """

    def __init__(self, store: Store, points: Array, answers: Sequence[Answer]) -> None:
        state = store.state
        self._ids, self._points, self._revision = store.ids, points, store.revision
        self._names = [each.name for _, each in sorted(state.types.items())]
        self._clusters, self._confirmed = state.clusters(), state.confirmed
        self._heard = state.numbers >= UNSORTED
        singers = store.individuals if store.about["per_individual"] else None
        self._owners = codes(singers) if singers else np.zeros(len(points), dtype=np.intp)
        heard = np.flatnonzero(self._heard)
        self._sample = heard[spread_over(self._clusters[heard], MOST_CLIPS, 0)]
        self._answers, self._places = answers, store.places

    def weigh(self) -> Floats:
        """Each doubt's chance of being right, times what is at stake. 0 rules it out."""
        if len(self._sample) < 2:
            return np.zeros(0)
        self.doubts = doubts = doubts_of(self._sorting())
        past = [
            (each.kind, each.evidence, _found_a_fault(each))
            for each in self._answers
            if each.verdict != "skip"
        ]
        worth = chances(doubts.kinds, doubts.evidence, past) * doubts.stakes
        return np.where(self._asked_before(), 0, worth)

    def question(self, number: int) -> Question:
        doubts = self.doubts
        kind, home = int(doubts.kinds[number]), int(doubts.homes[number])
        group = doubts.members[[number]].indices
        centre = doubts.points[group].mean(axis=0)
        ranked = group[np.argsort(-doubts.points[group] @ centre, kind="stable")]
        # From the most typical to the least, so that a mixture is seen to be one.
        shown = ranked[np.unique(np.arange(SHOWN) * len(ranked) // SHOWN)]
        types = [home] * (kind != PAIR) + doubts.rivals[number].tolist()
        return Question(
            kind=KINDS[kind],
            type=None if home == NOISE else self._names[home],
            ids=self._named(self._whole(group, home, kind)),
            shown=self._named(self._sample[shown]),
            options=tuple(self._option(each, group) for each in types if each != NOISE)[:OPTIONS],
            revision=self._revision,
            _evidence=tuple(doubts.evidence[number].round(3).tolist()),
            _some=self._named(self._sample[ranked[:: len(ranked) // _MOST_REMEMBERED + 1]]),
        )

    def _sorting(self) -> Sorting:
        sample, clusters = self._sample, self._clusters
        sizes, sampled = (np.bincount(clusters[among] + 1) for among in (self._heard, sample))
        judged = [each for each in self._answers if each.verdict not in ("skip", "mixed")]
        mixed = [id for each in self._answers if each.verdict == "mixed" for id in each.some]
        pairs = (
            (clusters[self._places[each.shown[0]]], clusters[self._places[id]])
            for each in judged
            for id in each.unlike
        )
        present = set(clusters[sample].tolist())
        return Sorting(
            points=self._points[sample],
            clusters=clusters[sample],
            confirmed=self._confirmed[sample],
            weights=sizes[clusters[sample] + 1] / sampled[clusters[sample] + 1],
            owners=self._owners[sample],
            seen=self._marked([id for each in judged for id in each.shown]),
            mixed=self._marked(mixed),
            apart=[pair for pair in pairs if present.issuperset(pair)],
        )

    def _marked(self, ids: Sequence[str]) -> NDArray[np.bool_]:
        return np.isin(self._sample, [self._places[id] for id in ids])

    def _asked_before(self) -> NDArray[np.bool_]:
        doubts = self.doubts
        scale = self._heard.sum() / len(self._sample)
        sizes, asked = doubts.members.sum(axis=1) * scale, np.zeros(len(doubts.kinds), dtype=bool)
        for each in self._answers:
            common = doubts.members @ self._marked(each.some) * (each.size / len(each.some))
            same = common > _SAME_GROUP * (sizes + each.size - common)
            # A type that is unlike three others may yet be like a fourth.
            asked |= same & ((doubts.kinds != PAIR) | (each.verdict in ("skip", "mixed")))
        return asked

    def _option(self, cluster: int, group: Labels) -> QuestionOption:
        """The type's checked clips that are nearest to the group, and its most typical."""
        points = self.doubts.points
        rest = np.setdiff1d(np.flatnonzero(self._clusters[self._sample] == cluster), group)
        typical = rest[np.argsort(-points[rest] @ points[rest].mean(axis=0), kind="stable")]
        checked = rest[self._confirmed[self._sample[rest]]]
        nearest = checked[np.argsort(-points[checked] @ points[group].mean(axis=0), kind="stable")]
        shown = list(dict.fromkeys([*nearest[: SHOWN // 3], *typical[:SHOWN]]))[:SHOWN]
        return QuestionOption(self._names[cluster], self._named(self._sample[shown]))

    def _whole(self, group: Labels, home: int, kind: int) -> Labels:
        """The group's places, with those of the clips outside the sample that go with it."""
        places, at_home = self._sample[group], self._heard & (self._clusters == home)
        if kind == PAIR:
            return np.flatnonzero(at_home)
        at_home &= self._owners == self._owners[places[0]]
        sampled = self._sample[at_home[self._sample]]
        others = np.setdiff1d(np.flatnonzero(at_home & ~self._confirmed), sampled)
        if len(places) == 1 or not len(others):
            return places
        from sklearn.metrics import pairwise_distances_argmin

        nearest = pairwise_distances_argmin(
            *(unit_rows(self._points[p]) for p in (others, sampled))
        )
        return np.union1d(places, others[np.isin(sampled[nearest], places)])

    def _named(self, places: Labels) -> tuple[str, ...]:
        return tuple(self._ids[place] for place in places.tolist())


def _found_a_fault(answer: Answer) -> bool:
    if answer.kind == PAIR:
        return answer.verdict in ("join", "reject")
    return answer.verdict in ("join", "new", "reject")
