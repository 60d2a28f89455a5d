"""Fetch a file with pooch, which streams it and tries again.

Two things that pooch lacks are added, since data sets come in files of gigabytes from servers that
ration them: a transfer goes on from where it broke, and a server's `Retry-After` is kept.
"""

import logging
import os
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock

from bioembed._util.files import atomic_path, offline, require_writable
from bioembed._util.progress import progress
from bioembed._util.text import duration_text
from bioembed._util.version import __version__
from bioembed.datasets.checksums import matches, split_checksum
from bioembed.errors import InputError, UnavailableError

log = logging.getLogger("bioembed")

_RETRIES = 3
_LONGEST_WAIT_S = 600


class _Refused(Exception):
    """Asking again would not help. pooch tries again after a `ValueError` or a failed request."""


def download(url: str, target: Path, checksum: str | None = None) -> Path:
    """`target`, fetched from `url` unless it is there already.

    `checksum` is `sha256:HEX`, or `git-blob:HEX` for the id that git gives the file.
    """
    if checksum:
        split_checksum(checksum)
    if target.is_file() and matches(target, checksum):
        return target
    remedy = f"Fetch {url} some other way and put it at {target}."
    if offline():
        state = "does not match its hash" if target.is_file() else "is missing"
        raise UnavailableError(f"{target.name} {state}, and BIOEMBED_OFFLINE is set. {remedy}")
    check_url(url)
    require_writable(target.parent)
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    with FileLock(target.with_name(f".{target.name}.lock")):
        if target.is_file() and matches(target, checksum):
            return target  # another process fetched it while this one waited
        try:
            with atomic_path(target) as scratch:
                name = scratch.name
                files = pooch.Pooch(target.parent, "", {name: None}, {name: url}, _RETRIES)
                files.fetch(name, downloader=_ResumingDownloader(target, checksum))
        except (_Refused, OSError, ValueError) as error:
            raise UnavailableError(f"Cannot download {url}: {_cause(error)}. {remedy}") from error
    return target


def check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"Cannot download '{url}'. Give an http or https address.")


class _ResumingDownloader:
    """A downloader for pooch that gathers the bytes in `NAME.part`, which outlives a failure."""

    def __init__(self, target: Path, checksum: str | None) -> None:
        self._part, self._checksum = target.with_name(f"{target.name}.part"), checksum
        self._wait_s = 0.0

    def __call__(self, url: str, output: str, _pooch: object) -> None:
        from pooch import HTTPDownloader

        if self._wait_s:
            log.warning("The server is busy. Asking again in %s.", duration_text(self._wait_s))
            time.sleep(self._wait_s)
            self._wait_s = 0
        # Without a hash, the halves of two versions could be joined unseen.
        have = self._part.stat().st_size if self._checksum and self._part.exists() else 0
        # Ranges count the bytes of the file itself only if it comes uncompressed.
        headers = {"User-Agent": f"bioembed/{__version__}", "Accept-Encoding": "identity"}
        if not (have and matches(self._part, self._checksum)):
            with ExitStack() as self._opened:
                HTTPDownloader(
                    headers=headers | ({"Range": f"bytes={have}-"} if have else {}),
                    hooks={"response": self._answered},
                    verify=os.environ.get("SSL_CERT_FILE") or True,
                    timeout=30,
                    chunk_size=1 << 16,
                )(url, self, None)
            if not matches(self._part, self._checksum):
                self._part.unlink()
                # Bytes from an earlier try may be what is wrong.
                kind = ValueError if have else _Refused
                raise kind(f"what it sent does not match the hash {self._checksum}")
        self._part.replace(output)

    def write(self, chunk: bytes) -> None:
        self._stream.write(chunk)
        self._advance(len(chunk))

    def flush(self) -> None:
        self._stream.flush()

    def _answered(self, response: Any, **_: object) -> None:
        if response.status_code == 416:  # there is no such range
            self._part.unlink(missing_ok=True)
            raise ValueError("HTTP 416")
        if not response.ok:
            self._wait_s = _wait_after(response)
            raise ValueError(f"HTTP {response.status_code} {response.reason}")
        if not response.is_redirect:
            mode = "ab" if response.status_code == 206 else "wb"
            self._stream = self._opened.enter_context(self._part.open(mode))
            have = self._stream.tell()
            total = have + int(response.headers.get("Content-Length", 0))
            bar = progress(f"Downloading {self._part.stem} (bytes)", total, done=have)
            self._advance = self._opened.enter_context(bar)


def _wait_after(response: Any) -> float:
    """The seconds that the server asks for, if its failure is of a kind that passes."""
    from urllib3 import Retry, exceptions

    status, wait = response.status_code, None
    if status in (403, 429) or status >= 500:  # GitHub's rate limit is a 403
        with suppress(exceptions.InvalidHeader):
            wait = Retry().get_retry_after(response)
    if wait is not None and wait > _LONGEST_WAIT_S:
        raise _Refused(f"HTTP {status}; the server asks to try again in {duration_text(wait)}")
    if wait is None and status < 500 and status != 408:
        raise _Refused(f"HTTP {status} {response.reason}")
    return wait or 0


def _cause(error: BaseException) -> str:
    """requests wraps the system's plain words in three layers of its own."""
    where = "at the proxy, " if "Proxy" in type(error).__name__ else ""
    while isinstance(error, OSError) or type(error).__module__.startswith("urllib3"):
        if getattr(error, "strerror", None) or error.__context__ is None:
            break
        error = error.__context__
    return where + str(getattr(error, "strerror", None) or error).rstrip(".")
