"""One row of the clip table, for code that takes clips one at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bioembed.audio.excerpt import Audio


@dataclass(frozen=True, kw_only=True, slots=True)
class Clip:
    """One vocalization: a whole audio file, or an interval of one.

    `name` is the path as the user wrote it, and `origin` the table row that it came from.
    `channel` counts from 1; without it the channels are averaged. With `member`, `path` is a zip
    archive and the audio is the file of that name inside it. With `band_hz`, only the sound between
    those two frequencies is heard. Times and frequencies are those at which the file plays.
    `extra` holds the cells of the user's own columns, as text.
    """

    path: Path
    member: str | None = None
    name: str = ""
    onset_s: float | None = None
    offset_s: float | None = None
    channel: int | None = None
    band_hz: tuple[float, float] | None = None
    individual: str | None = None
    label: str | None = None
    split: str | None = None
    event: str | None = None
    site: str | None = None
    extra: Mapping[str, str] = field(default_factory=dict, hash=False)
    origin: str = ""

    @property
    def id(self) -> str:
        """The name, with `#onset-offset`, `~low-highHz` and `@channel` where they are chosen."""
        text = self.name or str(self.path / (self.member or ""))
        if self.onset_s is not None or self.offset_s is not None:
            end = "" if self.offset_s is None else float(self.offset_s)
            text += f"#{float(self.onset_s or 0)}-{end}"
        if self.band_hz is not None:
            text += "~{:.10g}-{:.10g}Hz".format(*self.band_hz)
        return text if self.channel is None else f"{text}@{self.channel}"


@dataclass(frozen=True, slots=True)
class Skipped:
    """A clip that was left out, and why."""

    id: str
    reason: str


@dataclass(frozen=True, slots=True)
class Item:
    """A clip whose file has been found and opened."""

    clip: Clip
    audio: Audio
