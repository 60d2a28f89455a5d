"""Zip archives: read one member at a time, or extract them all."""

import logging
import os
import shutil
import stat
import zlib
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from threading import Lock
from zipfile import BadZipFile, ZipFile

from bioembed._util.files import atomic_path, require_room
from bioembed._util.progress import progress
from bioembed.errors import InputError

log = logging.getLogger("bioembed")

# zipfile raises RuntimeError for a password, and its subclass for an unknown compression.
ARCHIVE_ERRORS = (BadZipFile, zlib.error, EOFError, RuntimeError)
_LARGEST_MEMBER = 1 << 30
_opening = Lock()


def read_member(archive: Path, member: str) -> bytes:
    status = archive.stat()
    with _opening:
        opened = _opened(archive.absolute(), status.st_mtime_ns, status.st_size, os.getpid())
    try:
        entry = opened.getinfo(member)
    except KeyError:
        raise FileNotFoundError(member) from None
    if entry.file_size > _LARGEST_MEMBER:
        raise ValueError("it is over 1 GiB, so unpack the archive first")
    return opened.read(entry)


@lru_cache(maxsize=32)
def _opened(archive: Path, *identity: int) -> ZipFile:
    """A large directory takes far longer to read than a clip, so archives stay open.

    `identity` renews the handle when the file changes, and in a forked process.
    """
    return ZipFile(archive)


def place_inside(folder: Path, name: str) -> Path:
    """Where a name from an archive or a server belongs. It may not lead out of `folder`."""
    written = PureWindowsPath(name)  # splits at both kinds of slash, and knows drives
    target = folder.joinpath(*written.parts)
    unsafe = written.anchor or not written.parts or ".." in written.parts or "\0" in name
    if unsafe or not target.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"Refusing to write '{name}' outside {folder}. Check the data's source.")
    return target


def extract(archive: Path, folder: Path) -> None:
    """Check every entry before writing any. No file that is there is replaced."""
    try:
        with ZipFile(archive) as opened:
            missing = {}
            for entry in (entry for entry in opened.infolist() if not entry.is_dir()):
                if stat.S_ISLNK(entry.external_attr >> 16):
                    raise InputError(
                        f"{archive} holds the link '{entry.filename}'. Check the data's source."
                    )
                target = place_inside(folder, entry.filename)
                if not target.exists():
                    missing[target] = entry
                elif target.stat().st_size != entry.file_size:
                    log.warning("%s differs from the one in %s, and stays.", target, archive.name)
            require_room(folder, sum(entry.file_size for entry in missing.values()))
            with progress(f"Unpacking {archive.name}", len(missing)) as advance:
                for target, entry in missing.items():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with (
                        atomic_path(target) as scratch,
                        opened.open(entry) as packed,
                        scratch.open("wb") as plain,
                    ):
                        shutil.copyfileobj(packed, plain)
                    advance()
    except ARCHIVE_ERRORS as error:
        raise InputError(f"Cannot unpack {archive}: {error}. Delete it and fetch again.") from error
