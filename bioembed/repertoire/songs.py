"""Clips as songs. The clips of one event are one song, heard on several microphones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bioembed.clustering.labels import NOISE, Labels
from bioembed.tables.clips import Clip

NO_SONG = -1


@dataclass(frozen=True, eq=False)
class Songs:
    """`of_clip` gives each clip's song, or `NO_SONG` if the clip was rejected.

    For each song, `clips` has its first clip, and `types` its type or `NOISE`.
    """

    of_clip: Labels
    clips: tuple[Clip, ...]
    types: Labels


def songs_of(
    clips: Sequence[Clip], types: Labels, rejected: NDArray[np.bool_] | None = None
) -> Songs:
    """A song is of the type that most of its clips have. It is noise only if all of them are."""
    numbers: dict[object, int] = {}
    first: list[Clip] = []
    heard: list[list[int]] = []
    of_clip = np.full(len(clips), NO_SONG, dtype=np.intp)
    for index, (clip, type_) in enumerate(zip(clips, types.tolist(), strict=True)):
        if rejected is not None and rejected[index]:
            continue
        # Each individual may count its own events from 1.
        key = (clip.individual, clip.event) if clip.event else index
        of_clip[index] = song = numbers.setdefault(key, len(numbers))
        if song == len(first):
            first.append(clip)
            heard.append([])
        if type_ != NOISE:
            heard[song].append(type_)
    commonest = [Counter(each).most_common(1)[0][0] if each else NOISE for each in heard]
    return Songs(of_clip, tuple(first), np.array(commonest, dtype=np.intp))
