"""Public helpers for embedders with published weights: find, fetch and identify them, and pool.

Spec modules import this, so it imports nothing heavy until a function needs it.
"""

from __future__ import annotations

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NotRequired, TypedDict

from bioembed._util.files import cache_folder, cache_root, digest, offline
from bioembed._util.threads import default_threads
from bioembed.core.embedder import Readiness
from bioembed.core.resources import Precision
from bioembed.datasets.checksums import matches, split_checksum
from bioembed.errors import BioembedError, InputError, UnavailableError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

__all__ = [
    "Layer",
    "Pooling",
    "Precision",
    "Published",
    "Weights",
    "WeightsIdentity",
    "WeightsOptions",
    "check_hash",
    "chosen_layers",
    "covering_windows",
    "missing_package",
    "pooled",
    "probe_sound",
    "runtime_threads",
]

log = logging.getLogger("bioembed")

Layer = int | Literal["last", "auto"]
Pooling = Literal["mean", "mean-std", "max"]

_MOST_BYTES = 2 << 30


@dataclass(frozen=True, kw_only=True)
class WeightsOptions:
    """The base of an embedder's options.

    weights: a path to use in place of the download.
    url: a mirror. What it sends must have the official hash, unless `hash` gives another.
    hash: `sha256:HEX` or `git-blob:HEX`, which the weights must have wherever they come from.
    """

    weights: str | None = None
    url: str | None = None
    hash: str | None = None

    def __post_init__(self) -> None:
        if self.url or self.hash:
            from bioembed.datasets.download import check_url

            if self.url:
                check_url(self.url)
            if self.hash:
                split_checksum(self.hash)


class WeightsIdentity(TypedDict):
    """Which weights these are, for an embedder's `identity`. A `note` is shown with its results."""

    sha256: str
    source: str
    note: NotRequired[str]


@dataclass(frozen=True, kw_only=True)
class Weights:
    """A file's content, and the `identity` for the embedder that is built from it."""

    path: Path
    content: bytes = field(repr=False)
    identity: WeightsIdentity

    def unusable(self, cause: str) -> BioembedError:
        """The error to raise for a bad file. It fails one row of `bench`, and no other."""
        fetched = self.path.is_relative_to(cache_root() / "weights")
        remedy = "Delete it to fetch it again." if fetched else "Give another file as weights."
        return BioembedError(f"Cannot use the weights in {self.path}: {cause}. {remedy}")


@dataclass(frozen=True, kw_only=True)
class Published:
    """One official file of weights.

    member: the file to read if the download is a zip. `checksum` is then that member's.
    notice: a warning to show before the download, such as a restrictive licence.
    """

    embedder: str
    url: str
    checksum: str | None = None
    member: str | None = None
    notice: str = ""

    def readiness(self, options: WeightsOptions) -> Readiness:
        """What `fetch` would have to do. Nothing is read or created."""
        path, url = self._place(options), options.url or self.url
        if path.is_file():
            return Readiness("ready", f"Weights: {path}")
        if options.weights:
            return Readiness(
                "unavailable",
                f"There is no file at {path}. Put {url} there, or correct {self.embedder}.weights.",
            )
        if offline():
            return Readiness(
                "unavailable",
                f"Its weights are missing, and BIOEMBED_OFFLINE is set. "
                f"Fetch {url} some other way and put it at {path}.",
            )
        return Readiness("download", f"Downloads {url} to {path}")

    def fetch(self, options: WeightsOptions) -> Weights:
        """The weights that the options name, downloaded first if they have to be."""
        from bioembed.datasets.download import download

        readiness = self.readiness(options)
        if readiness.state == "unavailable":
            raise UnavailableError(readiness.detail)
        path, url = self._place(options), options.url or self.url
        checksum = options.hash or (None if options.weights else self.checksum)
        if readiness.state == "download":
            cache_folder("weights")
            if self.notice:
                log.warning("%s", self.notice)
            log.info("Downloading %s", url)
        if not options.weights:
            download(url, path, None if self.member else checksum)
        try:
            content = self._read(path)
            check_hash(content, checksum, path if readiness.state == "ready" else url)
        except BioembedError:
            if readiness.state == "download":
                path.unlink(missing_ok=True)
            raise
        source = str(path) if options.weights else url
        identity = WeightsIdentity(sha256=hashlib.sha256(content).hexdigest(), source=source)
        if self.checksum and not matches(content, self.checksum):
            identity["note"] = f"Its weights are not the official file, but {source}."
        elif not self.checksum and source != self.url:
            identity["note"] = f"Its weights are {source}, which may not be the official file."
        return Weights(path=path, content=content, identity=identity)

    def _place(self, options: WeightsOptions) -> Path:
        if options.weights:
            return Path(os.path.expanduser(options.weights))
        folder = cache_root() / "weights" / self.embedder
        # Other content gets a folder of its own, so that it never stands in for the official file.
        wanted = options.hash or self.checksum or options.url or self.url
        if wanted != (self.checksum or self.url):
            folder /= digest(wanted)[:16]
        return folder / self.url.rpartition("/")[2]

    def _read(self, path: Path) -> bytes:
        import zipfile
        import zlib

        try:
            if self.member and zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as archive:
                    if self.member in archive.namelist():
                        _check_size(archive.getinfo(self.member).file_size)
                        return archive.read(self.member)
            _check_size(path.stat().st_size)
            return path.read_bytes()
        except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise BioembedError(
                f"Cannot read the weights in {path}: {error}. Replace the file."
            ) from error


def _check_size(size: int) -> None:
    if size > _MOST_BYTES:
        raise ValueError(f"{size:,} bytes are too many for this model")


def check_hash(content: Path | bytes, checksum: str | None, origin: Path | str) -> None:
    """Raise `UnavailableError` unless `content` has the hash. `origin` names it in the message."""
    if not matches(content, checksum):
        raise UnavailableError(
            f"The weights from {origin} do not match the hash {checksum}. "
            "Replace them, or set the option `hash` if they are the ones you want."
        )


def missing_package(module: str, package: str) -> Readiness | None:
    """`unavailable` with the install command if `module` is absent. It is not imported."""
    if find_spec(module) is None:
        return Readiness("unavailable", f"It needs {package}. Run `pip install {package}`.")
    return None


def chosen_layers(layer: Layer, available: range, embedder: str) -> list[int]:
    """The numbers of the layers that the option asks for: all of them for `auto`."""
    if layer == "auto":
        return list(available)
    if layer == "last":
        return [available[-1]]
    if layer not in available:
        raise InputError(
            f"{embedder}.layer is {layer}, which this model does not have. "
            f"Give {available[0]} to {available[-1]}, 'last' or 'auto'."
        )
    return [layer]


def runtime_threads() -> int:
    """For a runtime other than torch: the threads that torch and numpy would use."""
    chosen = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(chosen)) if chosen.isdecimal() else default_threads()


def covering_windows(waveform: NDArray[np.float32], size: int) -> Iterator[NDArray[np.float32]]:
    """The fewest windows that cover the clip. They overlap, so that none is mostly padding."""
    import numpy as np

    padded = np.pad(waveform, (0, max(0, size - len(waveform))))
    for start in np.linspace(0, len(padded) - size, -(-len(padded) // size), dtype=int):
        yield padded[start : start + size]


def probe_sound(rate: int, seconds: float) -> NDArray[np.float32]:
    """Whistles in a little noise, on which a probe for `choose_precision` can run a model."""
    import numpy as np

    time = np.arange(round(rate * seconds)) / rate
    phase = 2 * np.pi * np.cumsum(0.15 + 0.05 * np.sin(2 * np.pi * 3 * time))
    noise = np.random.RandomState(0).normal(0, 0.01, len(time))
    sound: NDArray[np.float32] = (0.3 * np.sin(phase) * np.sin(15 * time) ** 2 + noise).astype("f4")
    return sound


def pooled(
    pieces: Iterable[tuple[int, NDArray[np.float32]]], pooling: Pooling
) -> NDArray[np.float32]:
    """One row per clip from (clip number, frames) in any order, holding no frames in memory.

    Frames have the shape (time, size), or (time, layers, size) for one block of the row per layer.
    """
    import numpy as np

    counts: dict[int, int] = {}
    totals: dict[int, NDArray[np.float64]] = {}
    combine = np.maximum if pooling == "max" else np.add
    for clip, frames in pieces:
        values = frames.astype(np.float64)
        if pooling == "mean-std":
            values = np.concatenate([values, values**2], axis=-1)
        part = combine.reduce(values, axis=0)
        totals[clip] = combine(totals[clip], part) if clip in totals else part
        counts[clip] = counts.get(clip, 0) + len(frames)
    if not totals:
        return np.empty((0, 0), np.float32)
    rows = np.stack([totals[c] / (1 if pooling == "max" else counts[c]) for c in sorted(totals)])
    if pooling == "mean-std":
        means, squares = np.split(rows, 2, axis=-1)
        rows = np.concatenate([means, np.sqrt(np.maximum(squares - means**2, 0))], axis=-1)
    return rows.reshape(len(rows), -1).astype(np.float32)
