"""One embedder's vectors, addressed by the content of the audio."""

import logging
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from bioembed._util.files import cache_folder
from bioembed.errors import BioembedError

log = logging.getLogger("bioembed")

_FORMAT = 1
_KEYS_PER_QUERY = 500
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS vectors "
    "(audio TEXT PRIMARY KEY, vector BLOB, checksum INTEGER, seconds REAL)"
)
_WAIT_S = 120
# By the beginning of SQLite's name for the error.
_REMEDIES = {
    ("SQLITE_FULL",): "Free some space",
    ("SQLITE_BUSY", "SQLITE_LOCKED"): "Let the other program that has it open finish",
    ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM"): "Make it and its folder writable",
    ("SQLITE_IOERR", "SQLITE_PROTOCOL"): "Check the disk, its quota and that it can lock files",
}


class VectorCache:
    """A SQLite file, so that a kill loses one batch at most and several runs can share it.

    Each vector keeps the time that it took, so a cached run still reports the true speed.
    Without a key, the vectors go to a temporary file that SQLite deletes on closing.
    """

    def __init__(self, key: str | None) -> None:
        self._path = str(cache_folder(f"vectors-v{_FORMAT}") / f"{key}.sqlite") if key else ""
        with self._explained():
            self._database = self._connect()

    def close(self) -> None:
        self._database.close()

    def holds(self, keys: Sequence[str]) -> set[str]:
        """The keys that have an intact vector. A damaged file is emptied."""
        with self._explained():
            try:
                return {key for key, _, _ in self._read(keys)}
            except sqlite3.DatabaseError as error:
                if not _is_damage(error):
                    raise
                self.close()
                self._database = self._start_afresh()
                return set()

    def read(self, keys: Sequence[str]) -> Iterator[tuple[str, NDArray[np.float32], float]]:
        """(key, vector, seconds) for the intact entries among `keys`, in no particular order."""
        with self._explained():
            yield from self._read(keys)

    def _read(self, keys: Sequence[str]) -> Iterator[tuple[str, NDArray[np.float32], float]]:
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            some = keys[start : start + _KEYS_PER_QUERY]
            query = f"SELECT * FROM vectors WHERE audio IN ({','.join('?' * len(some))})"
            for key, content, checksum, seconds in self._database.execute(query, some).fetchall():
                if isinstance(content, bytes) and _checksum(key, content) == checksum:
                    yield key, np.frombuffer(content, dtype="<f4"), seconds

    def write(self, keys: Sequence[str], vectors: NDArray[np.float32], seconds: float) -> None:
        contents = [vector.astype("<f4").tobytes() for vector in vectors]
        rows = [
            (key, content, _checksum(key, content), seconds / len(keys))
            for key, content in zip(keys, contents, strict=True)
        ]
        with self._explained(), self._database:
            self._database.executemany("INSERT OR REPLACE INTO vectors VALUES (?,?,?,?)", rows)

    def _connect(self) -> sqlite3.Connection:
        try:
            return self._open()
        except sqlite3.DatabaseError as error:
            if not _is_damage(error):
                raise
            return self._start_afresh()

    def _open(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._path, timeout=_WAIT_S)
        try:
            # Checksums catch what a power cut could leave, so there is no need to wait for disks.
            database.execute("PRAGMA synchronous = OFF")
            database.execute(_SCHEMA)
        except sqlite3.Error:
            database.close()
            raise
        return database

    def _start_afresh(self) -> sqlite3.Connection:
        log.warning("The cache file %s is damaged. Its vectors will be computed again.", self._path)
        with FileLock(f"{self._path}.lock"):
            open(self._path, "wb").close()
            return self._open()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorname", "")
            remedies = (text for codes, text in _REMEDIES.items() if code.startswith(codes))
            remedy = next(remedies, "Run `bioembed cache clear vectors`")
            file = f"the cache file {self._path}" if self._path else "a temporary file of vectors"
            variable = "BIOEMBED_CACHE" if self._path else "TMPDIR"
            raise BioembedError(
                f"Cannot use {file}: {error}. {remedy}, or set {variable} to another folder."
            ) from error


def _checksum(key: str, content: bytes) -> int:
    return zlib.crc32(content, zlib.crc32(key.encode()))


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
