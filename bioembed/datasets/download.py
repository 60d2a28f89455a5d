"""Fetch a file over HTTP: resumable, retried, checked and atomic."""

from __future__ import annotations

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from filelock import FileLock

from bioembed._util.files import offline, require_writable
from bioembed._util.progress import progress
from bioembed._util.text import duration_text
from bioembed._util.version import __version__
from bioembed.datasets.retrying import asked_wait, retried
from bioembed.errors import InputError, UnavailableError

if TYPE_CHECKING:
    import httpx2

_TIMEOUT_S = 30
_CHUNK = 1 << 18
_HEX_DIGITS = {"sha256": 64, "git-blob": 40}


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
    partial = target.with_name(f"{target.name}.part")
    with FileLock(target.with_name(f".{target.name}.lock")):
        if target.is_file() and matches(target, checksum):
            return target  # another process fetched it while this one waited
        # Bytes from an earlier run may be what is wrong, so they earn one more try from nothing.
        for _ in range(2 if partial.exists() else 1):
            try:
                retried(
                    lambda: _transfer(url, partial, bool(checksum)),
                    _failures(),
                    lambda: _size(partial),
                )
            except _failures() as error:
                raise UnavailableError(
                    f"Cannot download {url}: {_cause(error)}. {remedy}"
                ) from error
            _version_file(partial).unlink(missing_ok=True)
            if matches(partial, checksum):
                return partial.replace(target)
            partial.unlink()
    raise UnavailableError(f"What {url} sent does not match the hash {checksum}. {remedy}")


def remote_size(url: str) -> int | None:
    """The size in bytes, if the server tells."""
    if offline():
        return None
    unknown: tuple[type[Exception], ...] = InputError, KeyError, ValueError, *_failures()
    try:
        check_url(url)
        with _requested(url, {}, "HEAD") as response:
            return int(response.raise_for_status().headers["Content-Length"])
    except unknown:
        return None


def check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"Cannot download '{url}'. Give an http or https address.")


def split_checksum(checksum: str) -> tuple[str, str]:
    """The kind and the digits. Bare digits are a SHA-256."""
    kind, _, digits = checksum.strip().lower().rpartition(":")
    kind = kind or "sha256"
    if len(digits) != _HEX_DIGITS.get(kind) or not re.fullmatch("[0-9a-f]+", digits):
        raise InputError(
            f"Unknown hash '{checksum}'. Write sha256: and 64 hex digits, or git-blob: and 40."
        )
    return kind, digits


def matches(path: Path | bytes, checksum: str | None) -> bool:
    """Whether a file, or content that was read already, has the hash."""
    if not checksum:
        return True
    kind, expected = split_checksum(checksum)
    size = len(path) if isinstance(path, bytes) else path.stat().st_size
    found = hashlib.sha1(f"blob {size}\0".encode()) if kind == "git-blob" else hashlib.sha256()
    with io.BytesIO(path) if isinstance(path, bytes) else path.open("rb") as stream:
        while chunk := stream.read(_CHUNK):
            found.update(chunk)
    return found.hexdigest() == expected


def _transfer(url: str, partial: Path, checked: bool) -> None:
    """Append the rest of the file to `partial`, or start again if that is not possible or safe."""
    version_file = _version_file(partial)
    version = version_file.read_text(encoding="latin-1") if version_file.exists() else ""
    # With neither a hash nor the server's word, the halves of two versions could be joined unseen.
    have = _size(partial) if checked or version else 0
    headers = {"Range": f"bytes={have}-"} if have else {}
    if have and not checked:
        headers["If-Range"] = version
    with _requested(url, headers) as response:
        if response.status_code == 416 and have:
            if checked and response.headers.get("Content-Range") == f"bytes */{have}":
                return None
            partial.unlink()
            return _transfer(url, partial, checked)
        response.raise_for_status()
        length = response.headers.get("Content-Length", "")
        total = int(length) if length.isdecimal() else 0
        if response.status_code == 206:
            sent = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
            if not sent or int(sent[1]) != have:
                partial.unlink(missing_ok=True)
                raise ConnectionError("the server sent another part than was asked for")
            total = int(sent[2])
        else:
            have = 0
            partial.write_bytes(b"")
            version = response.headers.get("ETag") or response.headers.get("Last-Modified") or ""
            version_file.write_text(version if version.isascii() else "", encoding="latin-1")
        title = f"Downloading {partial.stem} (bytes)"
        with partial.open("ab") as stream, progress(title, total, done=have) as advance:
            for chunk in response.iter_raw():
                stream.write(chunk)
                advance(len(chunk))
    if _size(partial) < total:
        raise ConnectionError("the connection closed early")


@contextmanager
def _requested(url: str, headers: dict[str, str], method: str = "GET") -> Iterator[httpx2.Response]:
    """With the Hugging Face hub's client, which trusts the system's certificates.

    urllib has none in python.org's Python for macOS.
    """
    import httpx2

    # Ranges and lengths count the bytes of the file itself only if it comes uncompressed.
    sent = {"User-Agent": f"bioembed/{__version__}", "Accept-Encoding": "identity", **headers}
    try:
        client = httpx2.Client(follow_redirects=True, timeout=_TIMEOUT_S)
    except (ImportError, ValueError, httpx2.InvalidURL) as error:
        raise InputError(f"Cannot use the proxy that the environment names. {error}") from error
    with client, client.stream(method, url, headers=sent) as response:
        yield response


def _failures() -> tuple[type[Exception], ...]:
    import httpx2

    return OSError, httpx2.HTTPError, httpx2.InvalidURL


def _cause(error: Exception) -> str:
    if (response := getattr(error, "response", None)) is None:
        return str(error).rstrip(".") or type(error).__name__
    wait = asked_wait(error)
    later = f"; the server asks to try again in {duration_text(wait)}" if wait else ""
    return f"HTTP {response.status_code} {response.reason_phrase}{later}"


def _version_file(partial: Path) -> Path:
    return partial.with_name(f".{partial.name}.version")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
