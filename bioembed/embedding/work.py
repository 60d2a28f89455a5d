"""One batch of clips to vectors. This runs alike in this process and on a cluster's workers."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bioembed._util.arrays import Array
from bioembed.core.devices import full_precision
from bioembed.data.audio import UnusableAudio, decode, resample
from bioembed.data.clips import Audio
from bioembed.errors import BioembedError
from bioembed.models.model import Model

log = logging.getLogger("bioembed")


@dataclass(frozen=True)
class Task:
    """`wanted` holds, by the name of a model, the keys of the clips that it is to embed."""

    audios: list[Audio]
    wanted: dict[str, set[str]]


@dataclass(frozen=True)
class Decoded:
    """Why each unusable clip is so, and the others' waveforms by model and key."""

    usable: list[str]
    problems: dict[str, str]
    waveforms: dict[str, dict[str, Array]]


@dataclass(frozen=True)
class Rows:
    keys: list[str]
    rows: Array
    seconds: float


@dataclass(frozen=True)
class Done:
    usable: list[str]
    problems: dict[str, str]
    outcomes: Mapping[str, Rows | Exception]


def decoded(task: Task, models: Mapping[str, Model]) -> Decoded:
    """Each clip is decoded once, and resampled once for each rate that is wanted."""
    batch = Decoded([], {}, {name: {} for name in task.wanted})
    for audio in task.audios:
        try:
            waveform = decode(audio)
        except UnusableAudio as problem:
            batch.problems[audio.key] = str(problem)
            continue
        batch.usable.append(audio.key)
        at_rate: dict[int, Array] = {}
        for name in (name for name, keys in task.wanted.items() if audio.key in keys):
            rate = models[name].embedder.sample_rate
            if rate not in at_rate:
                at_rate[rate] = resample(waveform, audio.sample_rate, rate)
            # A copy each, so that no embedder can spoil another's input.
            batch.waveforms[name][audio.key] = at_rate[rate].copy()
    return batch


def embedded(batch: Decoded, models: Mapping[str, Model]) -> Done:
    """One model's failure costs the others nothing."""
    outcomes: dict[str, Rows | Exception] = {}
    for name, waveforms in batch.waveforms.items():
        if not waveforms:
            continue
        try:
            started = time.perf_counter()
            rows = checked_rows(models[name], list(waveforms.values()))
            outcomes[name] = Rows(list(waveforms), rows, time.perf_counter() - started)
        except Exception as error:
            log.debug("%s failed", name, exc_info=True)
            outcomes[name] = error
    return Done(batch.usable, batch.problems, outcomes)


def checked_rows(model: Model, waveforms: Sequence[Array]) -> Array:
    """The embedder's output, refused unless it is one finite row per clip."""
    with np.errstate(over="ignore"), full_precision():
        rows = np.asarray(model.embedder.embed(waveforms), dtype=np.float32)
    if rows.ndim != 2 or len(rows) != len(waveforms) or rows.shape[1] == 0:
        problem = f"an array of shape {rows.shape} for {len(waveforms)} clips"
    elif not np.isfinite(rows).all():
        problem = "NaN or infinite values"
    else:
        return rows
    raise BioembedError(
        f"{model.request.name} returned {problem}. It must return one finite row per clip."
    )
