"""One batch of clips to vectors. This runs alike in this process and on a cluster's workers."""

import logging
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, resample
from bioembed.audio.waveforms import waveform_of
from bioembed.core.devices import full_precision
from bioembed.embedding.model import Model
from bioembed.errors import BioembedError

log = logging.getLogger("bioembed")


@dataclass(frozen=True)
class TimedVectors:
    """A row for each of the audio digests in `keys`. `seconds` leaves out the decoding.

    Vectors that were made elsewhere took no time that is known.
    """

    keys: list[str]
    rows: Array
    seconds: float

    @property
    def clips_per_second(self) -> float | None:
        return None if math.isnan(self.seconds) else len(self.keys) / max(self.seconds, 1e-9)


@dataclass(frozen=True)
class Batch:
    """Some clips, and what has been made of them so far. Clips go by their audio digests.

    wanted: by the name of a model, the clips that it is to embed.
    problems: why each unusable clip is so.
    waveforms: by model, between decoding and embedding.
    vectors: by model, or the error that stopped it.
    """

    audios: list[Audio]
    wanted: Mapping[str, set[str]]
    problems: Mapping[str, str] = field(default_factory=dict)
    waveforms: Mapping[str, Mapping[str, Array]] = field(default_factory=dict)
    vectors: Mapping[str, TimedVectors | Exception] = field(default_factory=dict)


def decoded(batch: Batch, models: Mapping[str, Model]) -> Batch:
    """Each clip is decoded once, and resampled once for each rate that is wanted."""
    problems = {}
    waveforms: dict[str, dict[str, Array]] = {}
    for audio in batch.audios:
        try:
            waveform = waveform_of(audio)
        except UnusableAudio as problem:
            problems[audio.key] = str(problem)
            continue
        at_rate: dict[int, Array] = {}
        for name in (name for name, keys in batch.wanted.items() if audio.key in keys):
            rate = models[name].embedder.sample_rate
            if rate not in at_rate:
                at_rate[rate] = resample(waveform, audio.sample_rate, rate)
            # A copy each, so that no embedder can spoil another's input.
            waveforms.setdefault(name, {})[audio.key] = at_rate[rate].copy()
    return replace(batch, problems=problems, waveforms=waveforms)


def embedded(batch: Batch, models: Mapping[str, Model]) -> Batch:
    """One model's failure costs the others nothing."""
    vectors: dict[str, TimedVectors | Exception] = {}
    for name, waveforms in batch.waveforms.items():
        try:
            started = time.perf_counter()
            rows = checked_rows(models[name], list(waveforms.values()))
            vectors[name] = TimedVectors(list(waveforms), rows, time.perf_counter() - started)
        except Exception as error:
            log.debug("%s failed", name, exc_info=True)
            vectors[name] = error
    return replace(batch, waveforms={}, vectors=vectors)


def checked_rows(model: Model, waveforms: Sequence[Array]) -> Array:
    """The embedder's output, refused unless it is one finite row per clip."""
    with np.errstate(over="ignore"), full_precision():
        rows = _as_rows(model.embedder.embed(waveforms))
    if isinstance(rows, str):
        problem = rows
    elif rows.ndim != 2 or len(rows) != len(waveforms) or rows.shape[1] == 0:
        problem = f"an array of shape {rows.shape} for {len(waveforms)} clips"
    elif not np.isfinite(rows).all():
        problem = "NaN or infinite values"
    else:
        return rows
    raise BioembedError(
        f"{model.request.name} returned {problem}. It is given a list of waveforms, and must "
        "return one finite row per clip."
    )


def _as_rows(returned: object) -> Array | str:
    """Or else what it is instead."""
    try:
        array = np.asarray(returned)
    except ValueError:
        return "rows of different lengths"
    if array.dtype.kind == "c":
        return "complex numbers"
    if array.dtype.kind not in "fiub":
        return f"a {type(returned).__name__} that is no array of numbers"
    return array.astype(np.float32, copy=False)
