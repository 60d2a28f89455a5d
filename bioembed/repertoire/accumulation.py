"""How many types each individual has, and whether more recording would find more."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from bioembed.clustering.labels import NOISE, Labels
from bioembed.data.clips import Clip

_POINTS_ON_A_CURVE = 60


@dataclass(frozen=True, kw_only=True)
class Repertoire:
    """One individual's types. `individual` is None for the clips that name none.

    songs: its clustered clips, with those of one `event` counted once.
    noise: its other songs, which are in no cluster.
    coverage: the Good-Turing chance that its next song is of a type already heard. Each song
        that is noise counts as a type of its own.
    curve: (songs, the mean number of types among that many of its songs, drawn at random).
    """

    individual: str | None
    clips: int
    songs: int
    noise: int
    types: int
    types_heard_once: int
    coverage: float
    curve: tuple[tuple[int, float], ...]


def repertoires(clips: Sequence[Clip], clusters: Labels) -> tuple[Repertoire, ...]:
    events: dict[str | None, dict[str | int, Counter[int]]] = defaultdict(dict)
    for index, (clip, cluster) in enumerate(zip(clips, clusters.tolist(), strict=True)):
        events[clip.individual].setdefault(clip.event or index, Counter())[cluster] += 1
    names = sorted(events, key=lambda name: (name is None, name))
    return tuple(_repertoire(name, list(events[name].values())) for name in names)


def _repertoire(individual: str | None, events: Sequence[Counter[int]]) -> Repertoire:
    """An event is of the type that most of its microphones heard."""
    heard = [[type_ for type_, _ in event.most_common() if type_ != NOISE] for event in events]
    counts = list(Counter(types[0] for types in heard if types).values())
    songs, once = sum(counts), counts.count(1)
    drawn = np.unique(np.geomspace(1, songs, _POINTS_ON_A_CURVE).round()) if songs else ()
    return Repertoire(
        individual=individual,
        clips=sum(event.total() for event in events),
        songs=songs,
        noise=len(events) - songs,
        types=len(counts),
        types_heard_once=once,
        coverage=(songs - once) / len(events),
        curve=tuple((int(count), _expected_types(counts, int(count))) for count in drawn),
    )


def _expected_types(counts: Sequence[int], drawn: int) -> float:
    """Rarefaction: all types, less each one's chance of being missed in the draw."""
    total = sum(counts)
    others = total - np.array(counts)
    others = others[others >= drawn]
    ways = gammaln(others + 1) - gammaln(others - drawn + 1)
    missed = np.exp(ways - gammaln(total + 1) + gammaln(total - drawn + 1))
    return len(counts) - float(missed.sum())
