"""A stretch of an audio file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Decoder = Literal["libsndfile", "raw", "ffmpeg"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Audio:
    """Where a clip's samples are, and nothing else about it. `key` digests their content.

    `sha256` is that of the whole file, by which it is found again after a move.

    `sample_rate` and `band_hz` are true ones: a time-expanded file plays `expansion` times slower.
    `decoder` is the one that reads the file rightly, and `seek_limit` the last sample to which it
    can seek exactly.
    """

    path: Path
    member: str | None = None
    start: int
    stop: int
    channel: int | None
    sample_rate: int
    key: str
    sha256: str = ""
    band_hz: tuple[float, float] | None = None
    expansion: int = 1
    decoder: Decoder = "libsndfile"
    seek_limit: int | None = None

    @property
    def duration_s(self) -> float:
        return (self.stop - self.start) / self.sample_rate
