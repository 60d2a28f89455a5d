"""How many types each individual has, and whether more recording would find more."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from bioembed.clustering.labels import NOISE, Labels
from bioembed.repertoire.richness import chao1, expected_types, least_coverage
from bioembed.repertoire.songs import NO_SONG, songs_of
from bioembed.tables.clips import Clip

FEWEST_SONGS = 10
# The reasons to withhold an estimate.
TOO_FEW = f"under {FEWEST_SONGS} songs"
ONE_TYPE = "one unconfirmed type in all"
MOSTLY_NOISE = "mostly noise"
_POINTS_ON_A_CURVE = 60


@dataclass(frozen=True, kw_only=True)
class Repertoire:
    """One individual's types. `individual` is None for the clips that name none.

    songs: its clustered clips, with those of one `event` counted once.
    noise: its other songs, which are in no cluster. A clusterer cannot tell a type that was heard
        once from a poor copy of a known one, and leaves both here.
    coverage: the Good-Turing chance that its next song is of a type already heard. Each song
        that is noise counts as a type of its own. `coverage_low` is its 95% lower bound.
    curve: (songs, the mean number of types among that many of its songs, drawn at random).
    estimated_types: Chao1, again with each song that is noise as a type of its own. The 95%
        interval spans both readings: for `estimated_low`, none of them is a new type.
    withheld: why the estimates that are NaN would mean nothing.
    """

    individual: str | None
    clips: int
    songs: int
    noise: int
    types: int
    types_heard_once: int
    coverage: float
    curve: tuple[tuple[int, float], ...]
    coverage_low: float = math.nan
    estimated_types: float = math.nan
    estimated_low: float = math.nan
    estimated_high: float = math.nan
    withheld: str = ""


def repertoires(
    clips: Sequence[Clip],
    clusters: Labels,
    *,
    rejected: NDArray[np.bool_] | None = None,
    checked: bool = False,
) -> tuple[Repertoire, ...]:
    """Rejected clips count for nothing. `checked` says that a person vouches for the types."""
    songs = songs_of(clips, clusters, rejected)
    sung: dict[str | None, list[int]] = defaultdict(list)
    for clip, type_ in zip(songs.clips, songs.types.tolist(), strict=True):
        sung[clip.individual].append(type_)
    kept = np.flatnonzero(songs.of_clip != NO_SONG).tolist()
    sizes = Counter(clips[index].individual for index in kept)
    # Plain background makes one cluster just as one song does. Only a contrast shows types.
    unproven = not checked and len(set(songs.types.tolist()) - {NOISE}) == 1
    names = sorted(sung, key=lambda name: (name is None, name))
    return tuple(_repertoire(name, sizes[name], sung[name], unproven) for name in names)


def _repertoire(individual: str | None, clips: int, sung: list[int], unproven: bool) -> Repertoire:
    counts = list(Counter(type_ for type_ in sung if type_ != NOISE).values())
    songs, once = sum(counts), counts.count(1)
    with_noise = counts + [1] * (len(sung) - songs)
    drawn = np.unique(np.geomspace(1, songs, _POINTS_ON_A_CURVE).round()) if songs else ()
    counted = Repertoire(
        individual=individual,
        clips=clips,
        songs=songs,
        noise=len(sung) - songs,
        types=len(counts),
        types_heard_once=once,
        coverage=(songs - once) / len(sung),
        coverage_low=least_coverage(with_noise),
        curve=tuple((int(count), expected_types(counts, int(count))) for count in drawn),
    )
    if counts and (unproven or len(sung) < FEWEST_SONGS):
        reason = ONE_TYPE if unproven else TOO_FEW
        return replace(counted, coverage=math.nan, coverage_low=math.nan, withheld=reason)
    if counted.noise > songs:
        return replace(counted, withheld=MOSTLY_NOISE)
    estimate, _, high = chao1(with_noise)
    _, low, high_without_noise = chao1(counts)
    return replace(
        counted,
        estimated_types=estimate,
        estimated_low=low,
        estimated_high=max(high, high_without_noise),
    )
