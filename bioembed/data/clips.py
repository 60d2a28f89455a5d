"""The small types that describe recordings and what is known about them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from bioembed.core.species import LabelScope, Species

Decoder = Literal["libsndfile", "raw", "ffmpeg"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Clip:
    """One vocalization: a whole audio file, or an interval of one.

    `name` is the path as the user wrote it, and `origin` the table row that it came from.
    `channel` counts from 1; without it the channels are averaged. With `member`, `path` is a zip
    archive and the audio is the file of that name inside it. With `band_hz`, only the sound between
    those two frequencies is heard. Times and frequencies are those at which the file plays.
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
            text += f"#{self.onset_s or 0.0}-{'' if self.offset_s is None else self.offset_s}"
        if self.band_hz is not None:
            text += "~{:.10g}-{:.10g}Hz".format(*self.band_hz)
        return text if self.channel is None else f"{text}@{self.channel}"


@dataclass(frozen=True, slots=True)
class Skipped:
    """A clip that was left out, and why."""

    id: str
    reason: str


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


@dataclass(frozen=True, slots=True)
class Item:
    """A clip whose file has been found and opened."""

    clip: Clip
    audio: Audio


@dataclass(frozen=True, kw_only=True)
class RemoteFile:
    """One file of a data set's download. `name` is its path inside the data set's folder.

    `checksum` is `sha256:HEX` or `git-blob:HEX`. `unpack` extracts a zip archive beside itself.
    """

    name: str
    url: str
    checksum: str | None = None
    unpack: bool = False


@dataclass(frozen=True, kw_only=True)
class DatasetSpec:
    """The light description that a `bioembed.datasets` entry point names.

    load: takes the PATH of `NAME:PATH`, or None, and returns the clips or a manifest's path.
        As text, `"module:attribute"`, it is imported only when the data set is used.
    options: option values that suit this data set, by embedder. Presets and users override them.
    data_options: the values that each `--data-option` may take, the default first. `load` gets
        them as keyword arguments.
    files: takes the folder that `data fetch` fills and yields what belongs in it. Each file is on
        disk before the next is asked for, so an index can name the rest. With `files`, `load` gets
        the fetched folder in place of None.
    keep: takes a clip's true length in seconds and the data options, and says if the clip counts.
    size_bytes: the size of the whole download.
    """

    load: str | Callable[..., Iterable[Clip | Skipped] | Path]
    summary: str = ""
    species: str = "generic"
    version: str = "1"
    licence: str = ""
    citation: str = ""
    simulated: bool = False
    options: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    data_options: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    files: str | Callable[[Path], Iterable[RemoteFile]] | None = None
    keep: Callable[..., bool] | None = None
    size_bytes: int | None = None


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """What `load_data` understood: the clips that open, in input order, and those that do not.

    `reading` holds the format found and the arguments of `load_data` that shaped it.
    `species_choice` says whether the species was named, left to the default, or measured.
    """

    source: str
    items: tuple[Item, ...] = field(repr=False)
    skipped: tuple[Skipped, ...] = field(repr=False)
    species: Species
    labels: LabelScope
    spec: DatasetSpec | None = None
    reading: Mapping[str, object] = field(default_factory=dict)
    species_choice: Literal["named", "default", "measured"] = "named"

    @property
    def clips(self) -> tuple[Clip, ...]:
        return tuple(item.clip for item in self.items)

    @property
    def simulated(self) -> bool:
        """True also for a copy of simulated data, whose manifest has a `simulated` column."""
        marked = any(item.clip.extra.get("simulated") == "true" for item in self.items)
        return marked or (self.spec is not None and self.spec.simulated)

    def type_of(self, clip: Clip) -> tuple[str, str]:
        """What counts as one type when clips are scored."""
        owner = clip.individual if self.labels == "per-individual" else None
        return owner or "", clip.label or ""

    def type_names(self, types: Sequence[tuple[str, str]]) -> list[str]:
        """Their labels, each after its individual's name if that is needed to tell them apart."""
        if len({label for _, label in types}) == len(types):
            return [label for _, label in types]
        return [f"{owner} {label}".lstrip() for owner, label in types]
