"""Several channels to one."""

import logging
from pathlib import Path

import numpy as np

from bioembed._util.arrays import Array

log = logging.getLogger("bioembed")

_WINDOW = 1024
_LOUD = 0.1
# The average of unrelated channels keeps 1/channels of their power. Less than this share of that
# means that they oppose each other.
_CANCELLED = 0.4
_MOST_WARNINGS = 10
_warned: set[Path] = set()


def mono_of(frames: Array, channel: int | None, file: Path) -> Array:
    """One channel of (samples, channels), or their average, with a warning if that cancels."""
    if channel is not None or frames.shape[1] == 1:
        return frames[:, (channel or 1) - 1]
    with np.errstate(over="ignore", invalid="ignore"):
        # The same numbers as `mean` gives, several times sooner.
        mono: Array = (frames[:, 0] + frames[:, 1]) / 2 if frames.shape[1] == 2 else frames.mean(1)
        if len(_warned) <= _MOST_WARNINGS and file not in _warned and _cancels(frames, mono):
            _warn(file)
    return mono


def warn_anew() -> None:
    """Each file is named once for each reading of the data, however often it is decoded."""
    _warned.clear()


def _cancels(frames: Array, mono: Array) -> bool:
    """Judged where the channels are loudest, and on differences, in which rumble counts little."""
    window = min(_WINDOW, len(mono) - 1)
    if window < 1:
        return False
    count = (len(mono) - 1) // window

    def power(samples: Array) -> Array:
        steps = np.diff(samples[: count * window + 1], axis=0).reshape(count, -1)
        summed: Array = np.einsum("ij,ij->i", steps, steps)
        return summed

    apart, together = power(frames), power(mono)
    loud = apart > _LOUD * apart.max()
    return bool(together[loud].sum() * frames.shape[1] ** 2 < _CANCELLED * apart[loud].sum())


def _warn(file: Path) -> None:
    _warned.add(file)
    if len(_warned) > _MOST_WARNINGS:
        log.warning("The channels of more files cancel, and those are not named.")
    else:
        log.warning(
            "The channels of %s oppose each other, so averaging them cancels the sound. "
            "Choose one with --channel.",
            file,
        )
