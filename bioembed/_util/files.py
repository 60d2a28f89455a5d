"""Atomic writes, content digests and the settings of the cache."""

import hashlib
import json
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from bioembed._util.text import size_text
from bioembed.errors import InputError

_SCRATCH_NAME = re.compile(r"\.[0-9a-f]{12}\.(?P<old>old\.)?(?P<target>.+)")
# Another run may still be writing a younger one.
_ABANDONED_S = 3600


def offline() -> bool:
    """Whether `BIOEMBED_OFFLINE` forbids connections."""
    return os.environ.get("BIOEMBED_OFFLINE", "").strip().lower() not in ("", "0", "false", "no")


def cache_root() -> Path:
    """Where the cache is. Nothing is created."""
    chosen = os.environ.get("BIOEMBED_CACHE")
    return Path(chosen).expanduser() if chosen else user_cache_path("bioembed")


def cache_folder(*parts: str) -> Path:
    """A folder inside the cache, created if it is missing."""
    folder = cache_root().joinpath(*parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot create {folder}: {error.strerror}. Set BIOEMBED_CACHE to a writable folder."
        ) from error
    return folder


def require_writable(folder: Path) -> None:
    """Create an output folder and prove that it takes files, before any long work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe(folder)
    except OSError as error:
        raise InputError(
            f"Cannot write in {folder}: {error.strerror}. Choose another place for the output."
        ) from error
    _sweep(folder)


def probe(folder: Path) -> None:
    """Not with `tempfile`, which on Windows tries names for ever in a folder that takes none."""
    path = folder / f".{uuid.uuid4().hex[:12]}.probe"
    try:
        path.write_bytes(bytes(4096))  # a full disk still takes an empty file
    finally:
        with suppress(OSError):
            path.unlink()


def _sweep(folder: Path) -> None:
    """Remove what killed runs left of `atomic_path`, unless it is a target's only copy."""
    for path in folder.glob(".*"):
        if match := _SCRATCH_NAME.fullmatch(path.name):
            only_copy = match["old"] and not (folder / match["target"]).exists()
            with suppress(OSError):
                if not only_copy and time.time() - path.stat().st_ctime > _ABANDONED_S:
                    _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def require_room(folder: Path, needed: int, remedy: str = "choose another disk with --out") -> None:
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise InputError(
            f"{folder} has {size_text(free)} free, and {size_text(needed)} more is needed. "
            f"Make room, or {remedy}."
        )


@contextmanager
def _naming(target: Path) -> Iterator[None]:
    """The system's own error names the scratch file, and not the likely cause."""
    try:
        yield
    except PermissionError as error:
        cause = f"{error.strerror}, perhaps since the file is open in Excel or another program"
        raise PermissionError(error.errno, cause, str(target)) from error


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path beside `target`; the file or folder made there becomes `target` on success."""
    unique = uuid.uuid4().hex[:12]
    scratch = target.with_name(f".{unique}.{target.name}")
    replaced = target.with_name(f".{unique}.old.{target.name}")
    try:
        yield scratch
        if scratch.is_dir() and target.is_dir():
            target.rename(replaced)  # a folder cannot be renamed over one that has content
        with _naming(target):
            os.replace(scratch, target)
    finally:
        if replaced.exists() and not target.exists():
            replaced.rename(target)
        _remove(scratch)
        _remove(replaced)


def write_text(target: Path, text: str) -> None:
    with atomic_path(target) as scratch:
        # A file name need not be valid Unicode. The escapes that stand in are valid in JSON too.
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def write_json(target: Path, content: object) -> None:
    write_text(target, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_versioned_json(path: Path, what: str, newest: int) -> dict[str, Any]:
    """Read one of our JSON formats, refusing versions that this release does not know."""
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"Cannot read {path}: {cause}. Give the path of {what}.") from error
    return check_format(content, path, what, newest)


def check_format(content: object, path: Path, what: str, newest: int) -> dict[str, Any]:
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise InputError(f"{path} has no 'format' number. Give the path of {what}.")
    if content["format"] > newest:
        raise InputError(
            f"{path} has format {content['format']}, and this release reads up to {newest}. "
            "Upgrade bioembed."
        )
    return content


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest(*parts: object) -> str:
    """A 128-bit key for values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
