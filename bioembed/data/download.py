"""Fetch a file over HTTP: resumable, retried, checked and atomic."""

import hashlib
import io
import re
import time
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from typing import TypeVar
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit
from urllib.request import Request, urlopen

from filelock import FileLock

from bioembed._util.files import offline, require_writable
from bioembed._util.progress import progress
from bioembed._util.version import __version__
from bioembed.errors import InputError, UnavailableError

T = TypeVar("T")

_ATTEMPTS = 4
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
                    lambda: _transfer(url, partial, bool(checksum)), received=lambda: _size(partial)
                )
            except (OSError, HTTPException) as error:
                raise UnavailableError(f"Cannot download {url}: {error}. {remedy}") from error
            _version_file(partial).unlink(missing_ok=True)
            if matches(partial, checksum):
                return partial.replace(target)
            partial.unlink()
    raise UnavailableError(f"What {url} sent does not match the hash {checksum}. {remedy}")


def remote_size(url: str) -> int | None:
    """The size in bytes, if the server tells."""
    if offline():
        return None
    try:
        check_url(url)
        with urlopen(_request(url, {}, "HEAD"), timeout=_TIMEOUT_S) as response:
            return int(response.headers["Content-Length"])
    except (InputError, OSError, HTTPException, TypeError, ValueError):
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


def retried(
    fetch: Callable[[], T],
    errors: tuple[type[Exception], ...] = (OSError, HTTPException),
    received: Callable[[], int] = lambda: 0,
) -> T:
    """`fetch()`, tried up to four times if it raises one of `errors`, unless the server refused.

    A large file may break off many times, so the count starts again whenever `received()` grows.
    """
    failures, furthest = 0, received()
    while True:
        try:
            return fetch()
        except errors as error:
            failures = 1 if received() > furthest else failures + 1
            furthest = max(furthest, received())
            if _is_refusal(error) or failures == _ATTEMPTS:
                raise
            time.sleep(0.25 * 2**failures)


def _is_refusal(error: Exception) -> bool:
    """Whether asking again is of no use. requests and httpx keep the status in a response."""
    response = getattr(error, "response", None)
    status = error.code if isinstance(error, HTTPError) else getattr(response, "status_code", 500)
    return status < 500 and status not in (408, 429)


def _transfer(url: str, partial: Path, checked: bool) -> None:
    """Append the rest of the file to `partial`, or start again if that is not possible or safe."""
    version_file = _version_file(partial)
    version = version_file.read_text(encoding="latin-1") if version_file.exists() else ""
    # With neither a hash nor the server's word, the halves of two versions could be joined unseen.
    have = _size(partial) if checked or version else 0
    headers = {"Range": f"bytes={have}-"} if have else {}
    if have and not checked:
        headers["If-Range"] = version
    try:
        response = urlopen(_request(url, headers), timeout=_TIMEOUT_S)
    except HTTPError as error:
        error.close()
        if error.code != 416 or not have:
            raise
        if checked and error.headers.get("Content-Range") == f"bytes */{have}":
            return None
        partial.unlink()
        return _transfer(url, partial, checked)
    with response:
        length = response.headers.get("Content-Length", "")
        total = int(length) if length.isdecimal() else 0
        if response.status == 206:
            sent = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
            if not sent or int(sent[1]) != have:
                partial.unlink(missing_ok=True)
                raise HTTPException("the server sent another part than was asked for")
            total = int(sent[2])
        else:
            have = 0
            partial.write_bytes(b"")
            version = response.headers.get("ETag") or response.headers.get("Last-Modified") or ""
            version_file.write_text(version, encoding="latin-1")
        title = f"Downloading {partial.stem} (bytes)"
        with partial.open("ab") as stream, progress(title, total, done=have) as advance:
            while chunk := response.read(_CHUNK):
                stream.write(chunk)
                advance(len(chunk))
    if _size(partial) < total:
        raise HTTPException("the connection closed early")


def _request(url: str, headers: dict[str, str], method: str = "GET") -> Request:
    address = quote(url, safe="%/:=&?~#+!$,;'@()*[]")
    return Request(
        address, None, {"User-Agent": f"bioembed/{__version__}", **headers}, method=method
    )


def _version_file(partial: Path) -> Path:
    return partial.with_name(f".{partial.name}.version")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
