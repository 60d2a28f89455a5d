"""Songs in their order in time, cut into bouts."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from bioembed.clustering.labels import NOISE
from bioembed.repertoire.songs import NO_SONG, Songs
from bioembed.segmentation.gaps import bout_gap
from bioembed.tables.clips import Item
from bioembed.tables.readers.numbers import is_missing
from bioembed.tables.readers.table import key

# The gaps within one song can form two heaps of their own, as a Bengalese finch's do.
SHORTEST_PAUSE_S = 0.5


@dataclass(frozen=True, slots=True)
class Step:
    """A song in a bout, as one of its clips. `gap_s` is the silence before it, if it is not first.

    previous: the type of the song before, or `NOISE` if no transition leads here.
    """

    clip: int
    type: int
    previous: int
    gap_s: float | None


@dataclass(frozen=True)
class Bouts:
    """Each bout is one individual's, in one recording.

    gap_s: a longer silence ends a bout. None if the `bout` column decided throughout.
    from_column: the bouts that the `bout` column gave.
    unordered: the songs in no bout, as they are alone in their files.
    """

    bouts: list[list[Step]]
    gap_s: float | None
    gap_measured: bool
    from_column: int
    unordered: int


@dataclass(frozen=True, slots=True)
class _Heard:
    """`after_break`: something that may hide a song lies between this and the one before."""

    clip: int
    onset_s: float
    offset_s: float
    bout: str
    after_break: bool


def bouts_of(
    items: Sequence[Item], songs: Songs, *, gap_s: float | None, least_gap_s: float
) -> Bouts:
    """With no `gap_s`, the `bout` column decides, or else a gap of at least `least_gap_s`."""
    tracks = list(_tracks(items, songs, use_column=gap_s is None))
    gaps = [
        after.onset_s - before.offset_s
        for track in tracks
        for before, after in pairwise(track)
        if not (before.bout or after.bout)
    ]
    least_s = max(least_gap_s, SHORTEST_PAUSE_S)
    limit = None if not gaps else bout_gap(gaps, least_s) if gap_s is None else gap_s
    runs = [run for track in tracks for run in _cut(track, math.inf if limit is None else limit)]
    return Bouts(
        bouts=[_steps(run, songs) for run in runs],
        gap_s=limit,
        gap_measured=gap_s is None,
        from_column=sum(bool(run[0].bout) for run in runs),
        unordered=len(songs.types) - sum(map(len, runs)),
    )


def _tracks(items: Sequence[Item], songs: Songs, use_column: bool) -> Iterator[list[_Heard]]:
    """Each individual's songs in each recording. The fullest recording of a song gets it."""
    in_file = defaultdict(list)
    for index, item in enumerate(items):
        in_file[item.audio.path, item.audio.member].append(index)
    tracks = defaultdict(list)
    for file, indices in in_file.items():
        for index in indices if len(indices) > 1 else ():
            tracks[file, items[index].clip.individual].append(index)
    song_of = songs.of_clip.tolist()
    places = list(tracks.values())
    sizes = [len({song_of[index] for index in indices} - {NO_SONG}) for indices in places]
    owner: dict[int, int] = {}
    for number in sorted(range(len(places)), key=lambda number: -sizes[number]):
        for index in places[number]:
            owner.setdefault(song_of[index], number)
    owner[NO_SONG] = -1
    for number, indices in enumerate(places):
        track: list[_Heard] = []
        seen, broken = set(), False
        for index in sorted(indices, key=lambda index: items[index].audio.start):
            if owner[song := song_of[index]] != number:
                broken = True
            elif song not in seen:
                seen.add(song)
                audio = items[index].audio
                times = audio.start / audio.sample_rate, audio.stop / audio.sample_rate
                bout = _given_bout(items[index]) if use_column else ""
                track.append(_Heard(index, *times, bout, broken))
                broken = False
        if track:
            yield track


def _given_bout(item: Item) -> str:
    given = (text for name, text in item.clip.extra.items() if key(name) in ("bout", "boutid"))
    return next((text for text in given if not is_missing(text)), "")


def _cut(track: list[_Heard], gap_s: float) -> Iterator[list[_Heard]]:
    run = track[:1]
    for before, after in pairwise(track):
        far = not after.bout and after.onset_s - before.offset_s > gap_s
        if far or after.bout != before.bout:
            yield run
            run = []
        run.append(after)
    yield run


def _steps(run: list[_Heard], songs: Songs) -> list[Step]:
    types = songs.types[songs.of_clip[[heard.clip for heard in run]]].tolist()
    steps = [Step(run[0].clip, types[0], NOISE, None)]
    for (before, after), (first, second) in zip(pairwise(run), pairwise(types), strict=True):
        # Clips that mostly overlap are two voices, or one sound twice.
        at_once = after.onset_s < (before.offset_s + before.onset_s) / 2
        follows = second != NOISE and not (after.after_break or at_once)
        gap_s = after.onset_s - before.offset_s
        steps.append(Step(after.clip, second, first if follows else NOISE, gap_s))
    return steps
