"""Open, decode and resample audio."""

import hashlib
import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from bioembed._util import limits
from bioembed._util.archives import ARCHIVE_ERRORS, read_member
from bioembed._util.arrays import Array
from bioembed.audio.channels import mono_of
from bioembed.audio.decoding import ffmpeg, sndfile
from bioembed.audio.decoding.header import Header, examine
from bioembed.audio.excerpt import Audio

_UNREADABLE = (OSError, ValueError, TypeError, soundfile.SoundFileError, *ARCHIVE_ERRORS)
# Decoders disagree by a few packets about where a compressed file ends.
_MOST_MISSING = 4096
# Editors export silence with dither: a steady hiss below -80 dB of full scale.
_DITHER_RMS = 1e-4
_BLOCK = 1024
# A band's edges fade over this share of its width, since a sheer edge rings.
_BAND_EDGE = 0.05
_BAND_MARGIN = 1 << 14
_BAND_PIECE = (1 << 21) - 2 * _BAND_MARGIN


class UnusableAudio(Exception):
    """The reason for skipping a clip."""


def read_header(path: Path, member: str | None = None) -> Header:
    try:
        with path.open("rb") if member is None else _unzipped(path, member) as stream:
            sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
            header = examine(path if member is None else stream, stream)
    except FileNotFoundError as error:
        raise UnusableAudio("file not found") from error
    except _UNREADABLE as error:
        raise UnusableAudio(_cause(error)) from error
    if header.frames <= 0:
        raise UnusableAudio("the file holds no samples")
    rate = header.sample_rate * header.expansion
    if not limits.LEAST_SAMPLE_RATE <= rate <= limits.MOST_SAMPLE_RATE:
        raise UnusableAudio(
            f"its sample rate of {rate:,} Hz is outside the limits of "
            f"{limits.LEAST_SAMPLE_RATE:,} to {limits.MOST_SAMPLE_RATE:,} Hz; resample it"
        )
    return replace(header, sha256=sha256)


def _unzipped(archive: Path, member: str) -> io.BytesIO:
    return io.BytesIO(read_member(archive, member))


def blocks(audio: Audio, size: int) -> Iterator[Array]:
    """A clip of any length as mono blocks of `size` samples, of which the last may be shorter.

    Memory does not grow with the clip. Samples that are not finite become 0, and a failure to
    read raises `UnusableAudio`.
    """
    file = audio.path / (audio.member or "")
    pieces: Iterable[Array] = (
        np.nan_to_num(mono_of(frames, audio.channel, file), posinf=0, neginf=0)
        for frames in _frames(audio, size)
    )
    if audio.band_hz:
        pieces = _in_band(pieces, audio.band_hz, audio.sample_rate)
    return _in_blocks(pieces, size)


def decode(audio: Audio) -> NDArray[np.float32]:
    """Mono samples at the file's own rate. Only the interval is read."""
    count, file = audio.stop - audio.start, audio.path / (audio.member or "")
    if count <= 0:
        raise UnusableAudio("the clip holds no samples")
    mono, filled = np.empty(0, np.float32), 0
    for frames in _frames(audio, count):
        _check_length(audio, frames.shape[1])
        if not np.isfinite(frames).all():
            raise UnusableAudio("some samples are NaN or infinite")
        piece = mono_of(frames, audio.channel, file)
        if len(piece) == count:
            mono = piece
        else:
            mono = mono if filled else np.empty(count, np.float32)
            mono[filled : filled + len(piece)] = piece
        filled += len(piece)
    if not filled:
        raise UnusableAudio("the clip holds no samples")
    mono = mono[:filled]
    if _is_silent(mono):
        raise UnusableAudio("silent")
    if audio.band_hz:
        return np.concatenate(list(_in_band([mono], audio.band_hz, audio.sample_rate)))
    return np.ascontiguousarray(mono, dtype=np.float32)


def _check_length(audio: Audio, channels: int) -> None:
    too_many = (audio.stop - audio.start) * channels > limits.MOST_CLIP_SAMPLES
    if too_many or audio.duration_s > limits.MOST_CLIP_SECONDS:
        raise UnusableAudio(
            f"over the limit of {limits.MOST_CLIP_SECONDS:,} s or {limits.MOST_CLIP_SAMPLES:,} "
            "samples for one clip; `bioembed segment` finds the songs in it"
        )


def _frames(audio: Audio, size: int) -> Iterator[Array]:
    """The clip as arrays of (samples, channels), each of at most `size` samples."""
    missing = audio.stop - audio.start
    try:
        source = audio.path if audio.member is None else _unzipped(audio.path, audio.member)
        if audio.decoder == "ffmpeg":
            packets = ffmpeg.read(source, audio.start, audio.stop)
            pieces = _in_blocks(packets, min(size, 1 << 20))
        else:
            raw, limit = audio.decoder == "raw", audio.seek_limit
            pieces = sndfile.read(source, audio.start, audio.stop, size, raw=raw, seek_limit=limit)
        for piece in pieces:
            missing -= len(piece)
            yield piece
    except _UNREADABLE as error:
        raise UnusableAudio(_cause(error)) from error
    if missing > _MOST_MISSING:
        raise UnusableAudio(
            f"it is damaged, and {missing / audio.sample_rate:.2f} s cannot be decoded; "
            "save it anew as WAV or FLAC"
        )


def _in_blocks(pieces: Iterable[Array], size: int) -> Iterator[Array]:
    waiting: list[Array] = []
    held = 0
    for piece in pieces:
        waiting.append(piece)
        held += len(piece)
        if held >= size:
            joined = waiting[0] if len(waiting) == 1 else np.concatenate(waiting)
            whole, held = held - held % size, held % size
            yield from (joined[place : place + size] for place in range(0, whole, size))
            waiting = [joined[whole:]] if held else []
    if held:
        yield np.concatenate(waiting)


def _in_band(pieces: Iterable[Array], band: tuple[float, float], rate: int) -> Iterator[Array]:
    """Filter a piece at a time, each with a margin from its neighbours, so that no seam shows."""
    low, high = band
    edge = _BAND_EDGE * (high - low)
    stream = _in_blocks(pieces, _BAND_PIECE)
    before, current = np.zeros(_BAND_MARGIN, np.float32), next(stream, None)
    while current is not None:
        following = next(stream, None)
        after = current[:0] if following is None else following[:_BAND_MARGIN]
        length = 1 << (len(current) + 2 * _BAND_MARGIN - 1).bit_length()
        spectrum = np.fft.rfft(np.concatenate([before, current, after]), length)
        hertz = np.fft.rfftfreq(length, 1 / rate)
        inside = np.clip(np.minimum(hertz - low, high - hertz) / edge + 1, 0, 1)
        heard = np.fft.irfft(spectrum * np.sin(inside * np.pi / 2) ** 2, length)
        yield heard[_BAND_MARGIN : _BAND_MARGIN + len(current)].astype(np.float32)
        before, current = current[-_BAND_MARGIN:], following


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
