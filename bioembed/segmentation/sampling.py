"""A sample of the recordings, from which settings are measured and a detector learns."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import multimode
from typing import TypeVar

import numpy as np

from bioembed._util.files import digest
from bioembed._util.threads import ahead
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio
from bioembed.segmentation.spectra import MOST_SAMPLES

T = TypeVar("T")

_STRETCHES = 32


def commonest_rate(audios: Sequence[Audio]) -> int:
    return max(multimode(audio.sample_rate for audio in audios))


def sample_of(audios: Sequence[Audio], stretch_s: float, most: int = _STRETCHES) -> list[Audio]:
    """Stretches spread evenly over the recordings, whose order plays no part."""
    ordered = sorted({audio.key: audio for audio in audios}.values(), key=lambda audio: audio.key)
    sizes = [max(min(round(stretch_s * a.sample_rate), MOST_SAMPLES), 1) for a in ordered]
    counts = [max((a.stop - a.start) // size, 1) for a, size in zip(ordered, sizes, strict=True)]
    ends = np.cumsum(counts)
    stretches = []
    for place in np.unique(((np.arange(most) + 0.5) * ends[-1] / most).astype(int)).tolist():
        index = int(np.searchsorted(ends, place, side="right"))
        audio, count = ordered[index], counts[index]
        nth, size = place - int(ends[index]) + count, (audio.stop - audio.start) // count
        start = audio.start + nth * size
        key = digest(audio.key, start, size)
        stretches.append(replace(audio, start=start, stop=start + size, key=key))
    return stretches


def of_each(measure: Callable[[Audio], T], sample: Sequence[Audio], threads: int) -> Iterator[T]:
    """A stretch that cannot be read is left to the search, which reports its recording."""

    def attempt(audio: Audio) -> list[T]:
        with suppress(UnusableAudio):
            return [measure(audio)]
        return []

    return (each for measured in ahead(attempt, sample, threads) for each in measured)
