"""Clips as waveforms. A run that hears them several times, as training does, decodes them once."""

import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, overload

import numpy as np

from bioembed._util.arrays import Array
from bioembed._util.files import cache_folder
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, decode, resample
from bioembed.errors import BioembedError, InputError

# An hour at 32 kHz in memory, and twelve more in a nameless file. The rest is decoded each time.
_MOST_BYTES_KEPT = 500_000_000
_MOST_BYTES_SPOOLED = 6_000_000_000
_SHARE_OF_FREE_DISK = 0.2
# These are read again as quickly as a copy would be.
_UNCOMPRESSED = (".wav", ".wave", ".aif", ".aiff", ".w64", ".rf64")


class _Kept:
    """Decoded clips by their keys. It is safe for threads."""

    def __init__(self) -> None:
        self._in_memory: dict[str, Array] = {}
        self._spooled: dict[str, tuple[int, int]] = {}  # the first byte, and the samples
        self._size = self._end = self._room = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def get(self, audio: Audio) -> Array | None:
        if audio.key in self._in_memory:
            return self._in_memory[audio.key].copy()
        with self._lock:
            if self._file is None or audio.key not in self._spooled:
                return None
            start, count = self._spooled[audio.key]
            self._file.seek(start)
            return np.fromfile(self._file, np.float32, count)

    def put(self, audio: Audio, waveform: Array) -> None:
        with self._lock:
            if self._size + waveform.nbytes <= _MOST_BYTES_KEPT:
                self._size += waveform.nbytes
                self._in_memory[audio.key] = waveform.copy()
            elif audio.member or audio.path.suffix.lower() not in _UNCOMPRESSED:
                with suppress(OSError, BioembedError):  # a full disk only costs time
                    self._spool(audio.key, waveform)

    def close(self) -> None:
        with self._lock:
            if self._file is not None:
                self._file.close()
            self._spooled.clear()
            self._room = 0

    def _spool(self, key: str, waveform: Array) -> None:
        if self._file is None:
            folder = cache_folder()
            self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
            spare = int(_SHARE_OF_FREE_DISK * shutil.disk_usage(folder).free)
            self._room = min(spare, _MOST_BYTES_SPOOLED)
        if self._end + waveform.nbytes <= self._room:
            self._file.seek(self._end)
            if self._file.write(waveform.data) == waveform.nbytes:
                self._spooled[key] = (self._end, len(waveform))
                self._end += waveform.nbytes


_keeping: list[_Kept] = []


@contextmanager
def decoding_once() -> Iterator[None]:
    """Meanwhile, `waveform_of` keeps what it decodes."""
    _keeping.append(kept := _keeping[0] if _keeping else _Kept())
    try:
        yield
    finally:
        _keeping.remove(kept)
        if kept not in _keeping:
            kept.close()


def waveform_of(audio: Audio) -> Array:
    """As `decode`. The caller may change the result."""
    kept = next(iter(_keeping), None)
    if kept is None:
        return decode(audio)
    if (waveform := kept.get(audio)) is None:
        kept.put(audio, waveform := decode(audio))
    return waveform


class Waveforms(Sequence[Array]):
    """Clips at one rate, decoded on access, so that a corpus need not fit in memory."""

    def __init__(self, audios: Sequence[Audio], sample_rate: int) -> None:
        self.audios = audios
        self._sample_rate = sample_rate

    def __len__(self) -> int:
        return len(self.audios)

    @overload
    def __getitem__(self, index: int) -> Array: ...

    @overload
    def __getitem__(self, index: slice) -> "Waveforms": ...

    def __getitem__(self, index: int | slice) -> "Array | Waveforms":
        if isinstance(index, slice):
            return Waveforms(self.audios[index], self._sample_rate)
        audio = self.audios[index]
        try:
            return resample(waveform_of(audio), audio.sample_rate, self._sample_rate)
        except UnusableAudio as problem:
            raise InputError(f"{audio.path} is unusable: {problem}. Restore it.") from problem
