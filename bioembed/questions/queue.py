"""The review queue: how much each candidate is worth asking about, and the question on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.labels import NOISE, Labels, codes
from bioembed.clustering.sampling import spread_over
from bioembed.errors import InputError
from bioembed.questions.candidates import KINDS, OPTIONS, PAIR, Floats, Kind, Sorting, candidates_of
from bioembed.questions.error_model import error_chances
from bioembed.vectors.axes import principal_axes
from bioembed.vectors.neighbours import most_alike

Choice = int | Literal["new", "mixed", "reject", "skip"]

_WORDS = ("new", "mixed", "reject", "skip")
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


@dataclass(frozen=True, kw_only=True)
class Answer:
    """verdict: `keep`, `join`, `new`, `reject`, `mixed` or `skip`.

    size, some: the number of clips in question, and the ids of a sample of them.
    unlike: an id from each type that the clips were said not to belong to.
    edit: the number and time of the edit that it made.
    """

    kind: int
    verdict: str
    evidence: list[float]
    size: int
    some: list[str]
    shown: list[str]
    unlike: list[str]
    edit: list[int | str]


def verdict_of(question: Question, choice: Choice) -> str:
    if choice in _WORDS:
        return str(choice)
    if choice not in range(len(question.options)):
        raise InputError(
            f"The answer is {choice!r}. Give the place of one of the question's "
            f"{len(question.options)} options, from 0, or one of {', '.join(_WORDS)}."
        )
    return "keep" if question.options[int(choice)].type == question.type else "join"


def answer_to(question: Question, verdict: str, edit: list[int | str]) -> Answer:
    return Answer(
        kind=KINDS.index(question.kind),
        verdict=verdict,
        evidence=list(question._evidence),
        size=len(question.ids),
        some=list(question._some),
        shown=list(question.shown),
        unlike=[option.shown[0] for option in question.options] if verdict == "new" else [],
        edit=edit,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class ReviewedClips:
    """`places` finds each of `ids`, and `clusters` points into `names`, or is -1.

    points: what `reduced` makes of their vectors. heard: those that are not rejected or deleted.
    singers: given if only one individual's types may be compared.
    revision: goes into each question.
    """

    ids: Sequence[str]
    places: Mapping[str, int]
    points: Array
    names: Sequence[str]
    clusters: Labels
    confirmed: NDArray[np.bool_]
    heard: NDArray[np.bool_]
    singers: Sequence[str | None] | None
    revision: int


def reduced(unit: Array) -> Array:
    """The vectors' first principal components."""
    some = unit[:: len(unit) // MOST_CLIPS + 1]
    mean = some.mean(axis=0)
    axes, _ = principal_axes(some - mean, _DIMENSIONS)
    points: Array = unit @ axes - mean @ axes
    return points


class Queue:
    """Many clips are judged by a sample, and the others follow their nearest in it."""

    def __init__(self, clips: ReviewedClips, answers: Sequence[Answer]) -> None:
        self._ids, self._places, self._revision = clips.ids, clips.places, clips.revision
        self._points, self._names, self._clusters = clips.points, clips.names, clips.clusters
        self._confirmed, self._heard, self._answers = clips.confirmed, clips.heard, answers
        self._owners = codes(clips.singers or [None] * len(clips.points))
        heard = np.flatnonzero(clips.heard)
        self._sample = heard[spread_over(clips.clusters[heard], MOST_CLIPS, 0)]

    def best(self) -> Question | None:
        worth = self.weigh()
        return self.question(int(worth.argmax())) if worth.any() else None

    def weigh(self) -> Floats:
        """Each candidate's chance of being right, times what is at stake. 0 rules it out."""
        if len(self._sample) < 2:
            return np.zeros(0)
        self.candidates = candidates = candidates_of(self._sorting())
        past = [
            (each.kind, each.evidence, _found_a_fault(each))
            for each in self._answers
            if each.verdict != "skip"
        ]
        worth = error_chances(candidates.kinds, candidates.evidence, past) * candidates.stakes
        return np.where(self._asked_before(), 0, worth)

    def question(self, number: int) -> Question:
        candidates = self.candidates
        kind, home = int(candidates.kinds[number]), int(candidates.homes[number])
        group = candidates.members[[number]].indices
        centre = candidates.points[group].mean(axis=0)
        ranked = group[np.argsort(-candidates.points[group] @ centre, kind="stable")]
        # From the most typical to the least, so that a mixture is seen to be one.
        shown = ranked[np.unique(np.arange(SHOWN) * len(ranked) // SHOWN)]
        types = [home] * (kind != PAIR) + candidates.rivals[number].tolist()
        return Question(
            kind=KINDS[kind],
            type=None if home == NOISE else self._names[home],
            ids=self._named(self._whole(group, home, kind)),
            shown=self._named(self._sample[shown]),
            options=tuple(self._option(each, group) for each in types if each != NOISE)[:OPTIONS],
            revision=self._revision,
            _evidence=tuple(candidates.evidence[number].round(3).tolist()),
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
        candidates = self.candidates
        scale = self._heard.sum() / len(self._sample)
        sizes, asked = (
            candidates.members.sum(axis=1) * scale,
            np.zeros(len(candidates.kinds), dtype=bool),
        )
        for each in self._answers:
            common = candidates.members @ self._marked(each.some) * (each.size / len(each.some))
            same = common > _SAME_GROUP * (sizes + each.size - common)
            # A type that is unlike three others may yet be like a fourth.
            asked |= same & ((candidates.kinds != PAIR) | (each.verdict in ("skip", "mixed")))
        return asked

    def _option(self, cluster: int, group: Labels) -> QuestionOption:
        """The type's checked clips that are nearest to the group, and its most typical."""
        points = self.candidates.points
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
        nearest = most_alike(unit_rows(self._points[others]), unit_rows(self._points[sampled]), 1)[
            0
        ]
        return np.union1d(places, others[np.isin(sampled[nearest[:, 0]], places)])

    def _named(self, places: Labels) -> tuple[str, ...]:
        return tuple(self._ids[place] for place in places.tolist())


def _found_a_fault(answer: Answer) -> bool:
    if answer.kind == PAIR:
        return answer.verdict in ("join", "reject")
    return answer.verdict in ("join", "new", "reject")
