"""Decode with FFmpeg, through PyAV, what libsndfile misreads or lacks.

Neither lengths nor time stamps are trusted: a sample's place is its count from the file's start.
One pass over a file notes the count at some of its packets, and later reads seek to those.
"""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from bioembed._util.arrays import Array

# No playlists, and no protocols: a file must not be able to name other files or addresses.
_OPTIONS = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,flac,matroska,mov,mp3,mpegts,ogg,"
    "tta,w64,wav,wv",
    "protocol_whitelist": "none",
}
_MARK_EVERY = 1 << 15
# A lossy decoder needs this many samples after a seek to settle.
_RUN_UP = 1 << 16
# AAC fills some bands from a random generator that runs from the file's start, and after a seek
# the filling is other noise of the same level. So a seek must save at least this many samples.
_LEAST_SEEK = 1 << 21
_MOST_PADDING = 4096
_MOST_PACKET = 1 << 16


@dataclass(frozen=True)
class SeekIndex:
    """What decoding a whole file showed. `marks` pair a sample's place with its packet's stamp.

    `promised` is the header's count of samples, or 0. `damaged` says that packets were lost.
    """

    sample_rate: int
    channels: int
    layout: Any
    frames: int
    promised: int
    damaged: bool
    marks: tuple[tuple[int, int], ...]


class _QuietSeeker:
    """A file that answers an impossible seek as FFmpeg expects. PyAV would print the exception."""

    def __init__(self, stream: BinaryIO) -> None:
        self.read, self.tell, self._seek = stream.read, stream.tell, stream.seek
        self.name = str(getattr(stream, "name", ""))

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._seek(offset, whence)
        except (OSError, ValueError):
            return -1


@contextmanager
def _opened(source: Path | BinaryIO) -> Iterator[tuple[Any, Any]]:
    """The container and its first audio stream."""
    import av

    if isinstance(source, Path):
        with source.open("rb") as stream, _opened(stream) as opened:
            yield opened
        return
    source.seek(0)
    # Before version 19, which drops this argument, PyAV refuses tags that are not UTF-8.
    lenient: Any = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
    try:
        reader: Any = _QuietSeeker(source)
        with av.open(reader, "r", container_options=_OPTIONS, **lenient) as file:
            if not file.streams.audio or file.streams.audio[0].codec_context is None:
                raise ValueError("it has no sound track that FFmpeg knows")
            yield file, file.streams.audio[0]
    except av.FFmpegError as error:
        raise ValueError(error.strerror) from error


def mp3_frames(source: Path | BinaryIO) -> tuple[int, bool]:
    """The samples in an MP3, counted without decoding, and whether its encoder left an index."""
    import av

    # PyAV 15, the last with wheels for macOS 13, shows what is trimmed only by decoding.
    if not hasattr(av.Packet, "has_sidedata"):
        with _opened(source) as (_, stream):
            delayed = bool(stream.start_time)
        return seek_index(source).frames, delayed
    with _opened(source) as (file, stream):
        rate, ticks, trimmed = stream.codec_context.sample_rate, 0, 0
        for packet in _packets(file, stream):
            if packet is not None:
                ticks += packet.duration or 0
                if packet.has_sidedata("skip_samples"):  # the encoder's delay and padding
                    ends = bytes(packet.get_sidedata("skip_samples"))[:8]
                    trimmed += int(np.frombuffer(ends, "<u4").sum())
        return round(ticks * stream.time_base * rate) - trimmed, trimmed > 0


def seek_index(source: Path | BinaryIO) -> SeekIndex:
    if not isinstance(source, Path):
        return _build_index(source)
    status = source.stat()
    return _cached_index(source.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=4096)
def _cached_index(path: Path, *identity: int) -> SeekIndex:
    return _build_index(path)


def _build_index(source: Path | BinaryIO) -> SeekIndex:
    with _opened(source) as (file, stream):
        first = next((frames[0] for _, frames in _decoded(file, stream) if frames), None)
    if first is None or not first.sample_rate:
        raise ValueError("none of its packets holds sound")
    rate, layout = first.sample_rate, first.layout
    with _opened(source) as (file, stream):
        place = end = lost = 0
        marks: list[tuple[int, int]] = []
        for stamp, block, sound in _blocks(file, stream, rate, layout):
            if stamp is not None and place >= (len(marks) + 1) * _MARK_EVERY:
                marks.append((place, stamp))
            place += len(block)
            end, lost = (place, lost) if sound else (end, lost + len(block))
        promised = round((stream.duration or 0) * stream.time_base * rate)
        kind = file.format.name.partition(",")[0]
    if lost > end:
        raise ValueError("most of its packets are damaged")
    if kind == "mov" and 0 < end - promised < _MOST_PADDING:
        end = promised  # the rest fills up the last packet
    # The stamps of a chained Ogg file start anew with each part.
    seekable = kind != "ogg" and all(a < b for (_, a), (_, b) in pairwise(marks))
    return SeekIndex(
        sample_rate=rate,
        channels=layout.nb_channels,
        layout=layout,
        frames=end,
        promised=promised if kind in ("mov", "flac", "wv") else 0,
        damaged=lost > place - end and kind != "mp3",  # there, tags between parts fail as packets
        marks=tuple(marks) if seekable else (),
    )


def read(source: Path | BinaryIO, start: int, stop: int) -> Iterator[Array]:
    """Arrays of (samples, channels), a packet at a time."""
    for place, block in _placed(source, start):
        if place + len(block) > start:
            yield block[max(start - place, 0) : stop - place]
        if place + len(block) >= stop:
            return


def _placed(source: Path | BinaryIO, start: int) -> Iterator[tuple[int, Array]]:
    """Each block with the place of its first sample, from somewhere before `start`."""
    import av

    known = seek_index(source)
    index = bisect_right(known.marks, (start - _RUN_UP, 0)) - 1
    if start >= _LEAST_SEEK and index > 0:
        (_, earlier), (place, wanted) = known.marks[index - 1 : index + 1]
        with _opened(source) as (file, stream):
            try:
                file.seek(earlier, stream=stream)
                blocks = _blocks(file, stream, known.sample_rate, known.layout)
            except av.FFmpegError:
                blocks = iter(())
            for stamp, block, _ in blocks:
                if stamp == wanted:
                    yield place, block
                    yield from _counted(blocks, place + len(block))
                    return
                if stamp is not None and stamp > wanted:
                    break
    with _opened(source) as (file, stream):
        yield from _counted(_blocks(file, stream, known.sample_rate, known.layout), 0)


def _counted(
    blocks: Iterator[tuple[int | None, Array, bool]], place: int
) -> Iterator[tuple[int, Array]]:
    for _, block, _ in blocks:
        yield place, block
        place += len(block)


def _blocks(
    file: Any, stream: Any, rate: int, layout: Any
) -> Iterator[tuple[int | None, Array, bool]]:
    """For each packet: its stamp, its samples, and whether they are sound.

    Silence stands in for a damaged packet, so that later times stay right. The parts of a joined
    file are brought to one rate and one set of channels.
    """
    import av

    converter, form = av.AudioResampler("flt", layout, rate), None
    for packet, frames in _decoded(file, stream):
        if frames is None:
            lost = min(round((packet.duration or 0) * stream.time_base * rate), _MOST_PACKET)
            yield None, np.zeros((max(lost, 0), layout.nb_channels), np.float32), False
            continue
        converted: list[Any] = []
        for frame in frames:
            if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
                converter = av.AudioResampler("flt", layout, rate)
            frame.pts = None
            converted += [each.to_ndarray() for each in converter.resample(frame)]
        if converted:
            block = np.concatenate(converted, axis=1).reshape(-1, layout.nb_channels)
            yield None if packet is None else packet.pts, block, True


def _decoded(file: Any, stream: Any) -> Iterator[tuple[Any, list[Any] | None]]:
    """Each packet with its frames, or with None if it is damaged."""
    import av

    for packet in _packets(file, stream):
        try:
            yield packet, stream.codec_context.decode(packet)
        except av.FFmpegError:
            if packet is not None:
                yield packet, None


def _packets(file: Any, stream: Any) -> Iterator[Any]:
    """Up to the end or to where the container breaks off, and then None, to empty the decoder."""
    import av

    with suppress(av.FFmpegError, IndexError):  # the latter, for a stream that appears late
        yield from (packet for packet in file.demux(stream) if packet.size)
    yield None
