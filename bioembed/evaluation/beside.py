"""The sound beside a vocalization: a free stretch of its recording, or its clip's quiet margin.

All stretches of one kind are equally long, since a clip's length may well tell its type.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from bioembed._util.files import digest
from bioembed._util.threads import ahead
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, decode, read_header
from bioembed.audio.stft import stft
from bioembed.core.species import Species
from bioembed.tables.clips import Item
from bioembed.tables.dataset import Dataset
from bioembed.tables.groups import is_interval

# The room left for an echo, and for an annotation that is a little tight.
_GUARD_S = 0.1
_LONGEST_STRETCH_S = 1.0
_LONGEST_MARGIN_S = 0.25
_MARGIN_SHARE = 1 / 8
_FRAMES_IN_A_MARGIN = 4
# A margin stays this close to its clip's floor, and this far below its peak.
_STEADY_DB = 4.0
_QUIET_DB = 10.0


def sounds_beside(items: Sequence[Item], data: Dataset, threads: int) -> list[Audio | None]:
    """For each of `items`, a sound that holds none of the clips of `data`, if there is one."""
    usual_s = median(item.audio.duration_s for item in items)
    taken = defaultdict(list)
    for item in data.items:
        taken[item.audio.path, item.audio.member].append(item.audio)
    frames = {
        file: read_header(*file).frames
        for file in {(i.audio.path, i.audio.member) for i in items if is_interval(i.clip)}
    }

    def beside(item: Item) -> Audio | None:
        audio, file = item.audio, (item.audio.path, item.audio.member)
        if is_interval(item.clip):
            seconds = min(usual_s, _LONGEST_STRETCH_S)
            return _free_stretch(audio, taken[file], frames[file], seconds)
        return _quiet_margin(audio, data.species, min(usual_s * _MARGIN_SHARE, _LONGEST_MARGIN_S))

    return list(ahead(beside, items, threads))


def _free_stretch(
    audio: Audio, taken: Sequence[Audio], frames: int, seconds: float
) -> Audio | None:
    """The nearest on a grid, so that two clips' stretches are the same or do not overlap."""
    size, guard = max(round(seconds * audio.sample_rate), 1), round(_GUARD_S * audio.sample_rate)
    free = np.ones(frames // size, dtype=bool)
    for other in taken:
        free[max(other.start - guard, 0) // size : (other.stop + guard) // size + 1] = False
    starts = np.flatnonzero(free) * size
    if not len(starts):
        return None
    start = int(starts[np.abs(2 * starts + size - audio.start - audio.stop).argmin()])
    return _part(audio, start, size)


def _quiet_margin(audio: Audio, species: Species, seconds: float) -> Audio | None:
    """The clip's start if that is quiet, since it holds no echo, and else its end."""
    size = max(round(seconds * audio.sample_rate / _FRAMES_IN_A_MARGIN), 16)
    try:
        waveform = decode(audio)
    except UnusableAudio:
        return None
    count = len(waveform) // size
    if count < 3 * _FRAMES_IN_A_MARGIN:
        return None
    hertz = np.fft.rfftfreq(size, 1 / audio.sample_rate)
    band = (hertz >= species.fmin_hz) & (hertz <= species.fmax_hz)
    spectra = np.vstack([*stft(waveform, np.hanning(size), size)])
    levels = 10 * np.log10(np.square(np.abs(spectra[:, band])).sum(axis=1) + 1e-20)
    ceiling = min(np.percentile(levels, 10) + _STEADY_DB, levels.max() - _QUIET_DB)
    for first in (0, count - _FRAMES_IN_A_MARGIN):
        if levels[first : first + _FRAMES_IN_A_MARGIN].max() <= ceiling:
            return _part(audio, audio.start + first * size, _FRAMES_IN_A_MARGIN * size)
    return None


def _part(audio: Audio, start: int, size: int) -> Audio:
    return replace(audio, start=start, stop=start + size, key=digest(audio.key, start, size))
