"""Decode with libsndfile, which is quick and reads every sound WAV, AIFF, FLAC, Ogg and MP3."""

import io
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import soundfile

from bioembed._util.arrays import Array
from bioembed.audio.decoding.containers import Chunks, read_chunks

# The encodings in which each sample stands alone, with the bytes that it takes.
SAMPLE_BYTES = {
    **dict.fromkeys(("PCM_S8", "PCM_U8", "ULAW", "ALAW"), 1),
    **{"PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8},
}
# An MP3 frame borrows bits from those before it, so the first frames after a seek are blank.
_MP3_RUN_UP = 48 * 1152
# The decoder's rounding repeats with this period.
_MP3_CYCLE = 4 * 1152
_MOST_AT_ONCE = 1 << 22


class Sound(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after each read of a seekable file, which spoils the next read of an MP3."""

    def seekable(self) -> bool:
        return False


class _Tail:
    """A file from the byte `start` on."""

    def __init__(self, stream: BinaryIO, start: int) -> None:
        self._stream, self._start = stream, start
        self.seek(0)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._stream.seek(offset + self._start * (whence == io.SEEK_SET), whence)
        return self.tell()

    def tell(self) -> int:
        return self._stream.tell() - self._start

    def read(self, size: int = -1) -> bytes:
        return self._stream.read(size)


def read(
    source: Path | BinaryIO, start: int, stop: int, size: int, *, raw: bool, seek_limit: int | None
) -> Iterator[Array]:
    """Arrays of (samples, channels). `raw` reads to the file's end, whatever its header says."""
    with ExitStack() as stack:
        sound = stack.enter_context(Sound(source))
        if raw:
            stream = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
            sound = stack.enter_context(_without_header(sound, stream, read_chunks(stream)))
        size = min(size, _MOST_AT_ONCE // sound.channels)
        landing = start if seek_limit is None else min(start, seek_limit)
        if start and sound.format == "MP3":
            landing = max(start - _MP3_RUN_UP - start % _MP3_CYCLE, 0)
        if landing or sound.format == "MP3":  # without a seek, its last bits round otherwise
            sound.seek(min(landing, sound.frames))
        for first, last in ((landing, start), (start, stop)):
            for place in range(first, last, size):
                block = sound.read(min(size, last - place), dtype="float32", always_2d=True)
                if not len(block):
                    return
                if first == start:
                    yield block


def _without_header(sound: Any, stream: BinaryIO, chunks: Chunks | None) -> Sound:
    if chunks is None:
        raise ValueError("the file has changed")
    return Sound(
        _Tail(stream, chunks.start),
        samplerate=sound.samplerate,
        channels=sound.channels,
        subtype=sound.subtype,
        endian=chunks.order.upper() if sound.endian == "FILE" else sound.endian,
        format="RAW",
    )


def reaches_its_end(sound: Sound) -> bool:
    """Whether the last sample that the header promises can be decoded."""
    try:
        sound.seek(sound.frames - 1)
        return len(sound.read(1, dtype="float32")) == 1
    except soundfile.SoundFileError:
        return False
