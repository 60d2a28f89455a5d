"""Open, decode and resample audio."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from bioembed._util import limits
from bioembed._util.files import digest
from bioembed.data.archives import ARCHIVE_ERRORS, read_member
from bioembed.data.clips import Audio, Clip
from bioembed.errors import InputError

# Tables round their times, so an offset may overshoot the end of its file by this much.
_OVERSHOOT_S = 0.01
_UNREADABLE = (OSError, ValueError, TypeError, soundfile.SoundFileError, *ARCHIVE_ERRORS)
# By a file's first four bytes: the chunk that holds the samples, and the byte order of sizes.
_CONTAINERS: dict[bytes, tuple[bytes, Literal["little", "big"]]] = {
    b"RIFF": (b"data", "little"),
    b"RIFX": (b"data", "big"),
    b"FORM": (b"SSND", "big"),
}
_SIZE_UNKNOWN = 0xFFFFFFFF
# Editors export silence with dither: a steady hiss below -80 dB of full scale.
_DITHER_RMS = 1e-4
_BLOCK = 1024


class UnusableAudio(Exception):
    """The reason for skipping a clip."""


@dataclass(frozen=True, slots=True)
class Header:
    """`frames` counts what the file holds. `cut_short` says that its header promises more."""

    sample_rate: int
    frames: int
    channels: int
    sha256: str
    cut_short: bool = False


def read_header(path: Path, member: str | None = None) -> Header:
    try:
        with path.open("rb") if member is None else _unzipped(path, member) as stream:
            sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
            promised, held = _sample_bytes(stream)
            stream.seek(0)
            with soundfile.SoundFile(path if member is None else stream) as sound:
                facts = sound.samplerate, sound.frames, sound.channels
    except FileNotFoundError as error:
        raise UnusableAudio("file not found") from error
    except _UNREADABLE as error:
        raise UnusableAudio(_cause(error)) from error
    header = Header(*facts, sha256, cut_short=held < promised != _SIZE_UNKNOWN)
    if header.frames <= 0 and promised == 0 and held > 4096:
        raise UnusableAudio("its header was never finished (`sox --ignore-length` can repair it)")
    if header.frames <= 0:
        raise UnusableAudio("the file holds no samples")
    if not limits.LEAST_SAMPLE_RATE <= header.sample_rate <= limits.MOST_SAMPLE_RATE:
        raise UnusableAudio(
            f"its sample rate of {header.sample_rate:,} Hz is outside the limits of "
            f"{limits.LEAST_SAMPLE_RATE:,} to {limits.MOST_SAMPLE_RATE:,} Hz; resample it"
        )
    return header


def _unzipped(archive: Path, member: str) -> io.BytesIO:
    return io.BytesIO(read_member(archive, member))


def _sample_bytes(stream: io.BufferedIOBase) -> tuple[int, int]:
    """What a WAV or AIFF header promises, and what follows it. libsndfile keeps this to itself."""
    end = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    if container := _CONTAINERS.get(stream.read(12)[:4]):
        wanted, order = container
        while len(chunk := stream.read(8)) == 8 and any(chunk):
            size = int.from_bytes(chunk[4:], order)
            if chunk[:4] == wanted:
                return size, end - stream.tell()
            stream.seek(size + size % 2, io.SEEK_CUR)
    return 0, 0


def locate(clip: Clip, header: Header) -> Audio:
    """Find a clip's samples in its file. An interval that cannot be right is an error."""
    where = clip.origin or clip.id
    file_name = clip.member or clip.path.name
    length_s = header.frames / header.sample_rate
    onset_s = clip.onset_s or 0.0
    offset_s = length_s if clip.offset_s is None else clip.offset_s
    if onset_s >= length_s or offset_s > length_s + _OVERSHOOT_S:
        remedy = "Times must be seconds from the file's start."
        if header.cut_short:
            remedy = "That file was cut short: restore it, or delete the row."
        raise InputError(
            f"{where}: the interval {onset_s:g} to {offset_s:g} s is past the end of "
            f"{file_name} ({length_s:g} s). {remedy}"
        )
    if not 0 <= onset_s < offset_s:
        raise InputError(
            f"{where}: the interval runs from {onset_s:g} to {offset_s:g} s. "
            "The onset must be 0 or more, and the offset after it."
        )
    if clip.channel is not None and not 1 <= clip.channel <= header.channels:
        raise InputError(
            f"{where}: {file_name} has no channel {clip.channel}. "
            f"Choose one from 1 to {header.channels}."
        )
    start = round(onset_s * header.sample_rate)
    stop = min(round(offset_s * header.sample_rate), header.frames)
    return Audio(
        path=clip.path,
        member=clip.member,
        start=start,
        stop=stop,
        channel=clip.channel,
        sample_rate=header.sample_rate,
        key=digest(header.sha256, start, stop, clip.channel),
        sha256=header.sha256,
    )


@contextmanager
def opened(audio: Audio) -> Iterator[soundfile.SoundFile]:
    """The file, at the clip's first sample. A failure to read it raises `UnusableAudio`."""
    try:
        source = audio.path if audio.member is None else _unzipped(audio.path, audio.member)
        with soundfile.SoundFile(source) as sound:
            sound.seek(min(audio.start, sound.frames))
            yield sound
    except _UNREADABLE as error:
        raise UnusableAudio(_cause(error)) from error


def decode(audio: Audio) -> NDArray[np.float32]:
    """Mono samples at the file's own rate. Only the interval is read."""
    with opened(audio) as sound:
        count = audio.stop - audio.start
        too_many = count * sound.channels > limits.MOST_CLIP_SAMPLES
        if too_many or audio.duration_s > limits.MOST_CLIP_SECONDS:
            raise UnusableAudio(
                f"over the limit of {limits.MOST_CLIP_SECONDS:,} s or {limits.MOST_CLIP_SAMPLES:,} "
                "samples for one clip; `bioembed segment` finds the songs in it"
            )
        frames = sound.read(count, dtype="float32", always_2d=True)
    if len(frames) == 0:
        raise UnusableAudio("the clip holds no samples")
    if not np.isfinite(frames).all():
        raise UnusableAudio("some samples are NaN or infinite")
    mono = mono_of(frames, audio.channel)
    if _is_silent(mono):
        raise UnusableAudio("silent")
    return np.ascontiguousarray(mono, dtype=np.float32)


def mono_of(frames: NDArray[np.float32], channel: int | None) -> NDArray[np.float32]:
    if channel is not None or frames.shape[1] == 1:
        return frames[:, (channel or 1) - 1]
    mean: NDArray[np.float32] = frames.mean(axis=1)
    return mean


def _is_silent(mono: NDArray[np.float32]) -> bool:
    """Constant, or dither. A song that is as faint rises and falls, and is kept."""
    swing = float(mono.max()) - float(mono.min())
    if swing > 20 * _DITHER_RMS or len(mono) < 8 * _BLOCK:
        return swing == 0
    levels = mono[: len(mono) // _BLOCK * _BLOCK].reshape(-1, _BLOCK).std(axis=1)
    usual = float(np.median(levels))
    return swing == 0 or (usual < _DITHER_RMS and levels.max() < 1.5 * usual)


def resample(waveform: NDArray[np.float32], rate: int, wanted: int) -> NDArray[np.float32]:
    """The waveform at another rate. It is never empty."""
    if rate == wanted:
        return waveform
    resampled: NDArray[np.float32] = soxr.resample(waveform, rate, wanted)
    return resampled if len(resampled) else waveform[:1].copy()


def _cause(error: Exception) -> str:
    detail = getattr(error, "error_string", None) or getattr(error, "strerror", None) or error
    return f"cannot be decoded ({str(detail).strip().rstrip('.')})"
