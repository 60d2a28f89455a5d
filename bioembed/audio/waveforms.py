"""Clips as waveforms. A run that hears them several times, as training does, decodes them once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import overload

from bioembed._util.arrays import Array
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, decode, resample
from bioembed.errors import InputError

# An hour at 32 kHz. Clips beyond it are decoded each time.
_MOST_BYTES_KEPT = 500_000_000


@dataclass(eq=False)
class _Kept:
    by_key: dict[str, Array] = field(default_factory=dict)
    size: int = 0


_keeping: list[_Kept] = []


@contextmanager
def decoding_once() -> Iterator[None]:
    """Meanwhile, `waveform_of` keeps what it decodes."""
    _keeping.append(kept := _keeping[0] if _keeping else _Kept())
    try:
        yield
    finally:
        _keeping.remove(kept)


def waveform_of(audio: Audio) -> Array:
    """As `decode`. The caller may change the result."""
    kept = next(iter(_keeping), None)
    if kept is None:
        return decode(audio)
    if audio.key not in kept.by_key:
        waveform = decode(audio)
        if kept.size + waveform.nbytes > _MOST_BYTES_KEPT:
            return waveform
        kept.size += waveform.nbytes
        kept.by_key[audio.key] = waveform
    return kept.by_key[audio.key].copy()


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
