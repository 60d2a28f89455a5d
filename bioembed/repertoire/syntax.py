"""Which type follows which, and how predictably."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from scipy.stats import entropy

from bioembed.clustering.labels import NOISE
from bioembed.repertoire.bouts import Step
from bioembed.tables.clips import Item


@dataclass(frozen=True)
class Syntax:
    """One individual's bouts: its songs of each type, and its transitions by (from, to)."""

    individual: str | None
    bouts: int
    songs: Counter[int]
    transitions: Counter[tuple[int, int]]

    @cached_property
    def leaving(self) -> Counter[int]:
        leaving: Counter[int] = Counter()
        for (first, _), count in self.transitions.items():
            leaving[first] += count
        return leaving

    def probability(self, first: int, second: int) -> float:
        """That `second` comes next, given that something follows `first`."""
        return self.transitions[first, second] / self.leaving[first]

    @property
    def type_entropy_bits(self) -> float:
        return _bits(list(self.songs.values()))

    @property
    def transition_entropy_bits(self) -> float:
        """The doubt about the next type when the present one is known: H(from, to) - H(from)."""
        pairs, firsts = (list(each.values()) for each in (self.transitions, self.leaving))
        return abs(_bits(pairs) - _bits(firsts))

    @property
    def repeat_share(self) -> float:
        repeats = sum(self.transitions[type_, type_] for type_ in self.songs)
        return repeats / self.transitions.total() if self.transitions else math.nan


def syntax_of(items: Sequence[Item], bouts: Sequence[Sequence[Step]]) -> list[Syntax]:
    sung = defaultdict(list)
    for bout in bouts:
        sung[items[bout[0].clip].clip.individual].append(bout)
    found = []
    for name in sorted(sung, key=lambda name: (name is None, name)):
        steps = [step for bout in sung[name] for step in bout if step.type != NOISE]
        pairs = Counter((step.previous, step.type) for step in steps if step.previous != NOISE)
        found.append(Syntax(name, len(sung[name]), Counter(step.type for step in steps), pairs))
    return found


def _bits(counts: list[int]) -> float:
    return float(entropy(counts, base=2)) if counts else math.nan
