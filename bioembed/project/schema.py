"""The SQLite file of a project: its layout, and the reading of its rows."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bioembed._util.files import check_format
from bioembed.audio.excerpt import Audio
from bioembed.audio.recordings import Recording
from bioembed.errors import BioembedError, InputError
from bioembed.tables.cells import Cells
from bioembed.tables.clips import Clip, Item

FILE = "project.sqlite"
FORMAT = 2
EXPORTS_RECORD = "clusters.json"
EXPORTS_FORMAT = 1
# What stands for a clip's type when it has none.
UNSORTED, REJECTED, DELETED = -1, -2, -3

# Clips are only ever appended, so `place` is also a clip's place in the arrays. What edits change
# is in `arrays`, because one merge may touch 100,000 clips and must still take milliseconds.
# Text that comes from users is JSON, since a file's name need not be valid Unicode.
TABLES = {
    "meta": "name TEXT PRIMARY KEY, value TEXT NOT NULL",
    "recordings": "number INTEGER PRIMARY KEY, recording TEXT NOT NULL",
    "clips": (
        "place INTEGER PRIMARY KEY, id TEXT UNIQUE NOT NULL, recording INTEGER NOT NULL, "
        "start INTEGER NOT NULL, individual TEXT NOT NULL, clip TEXT NOT NULL, audio TEXT NOT NULL"
    ),
    "vectors": "place INTEGER PRIMARY KEY, vector BLOB NOT NULL",
    "types": "number INTEGER PRIMARY KEY, type TEXT NOT NULL",
    "arrays": "name TEXT PRIMARY KEY, content BLOB NOT NULL",
    "edits": (
        "number INTEGER PRIMARY KEY, kind TEXT NOT NULL, summary TEXT NOT NULL, "
        "time TEXT NOT NULL, undone INTEGER NOT NULL, types TEXT NOT NULL, clips BLOB NOT NULL, "
        "cells TEXT NOT NULL, reviewer TEXT"
    ),
    "exports": "id TEXT PRIMARY KEY, numbers BLOB, confirmed BLOB, rest BLOB",
    "model": "name TEXT PRIMARY KEY, content BLOB NOT NULL",
}
_PATIENCE_S = 60
_REMEDIES = {
    "SQLITE_FULL": "the disk is full. Make room",
    "SQLITE_IOERR": "it cannot be read or written. Check its drive and the room on it",
    "SQLITE_BUSY": "another program keeps it locked. Close that program",
    "SQLITE_LOCKED": "another program keeps it locked. Close that program",
    "SQLITE_PROTOCOL": "its drive's file locks do not work. Copy the folder to a local disk",
    "SQLITE_READONLY": "it or its folder is read-only, or has moved. Open a copy of your own",
    "SQLITE_PERM": "you may not open it. Open a copy of your own",
    "SQLITE_CANTOPEN": "it or its journal cannot be opened. Check the folder's permissions",
    "SQLITE_TOOBIG": "one value in it would be over a gigabyte. Make that smaller",
}


def project_folder(path: Path) -> Path | None:
    """The folder, if `path` is a project or its SQLite file. An empty file is a killed start."""
    file = path if path.name == FILE else path / FILE
    return file.parent if os.path.isfile(file) and file.stat().st_size else None


def connect(folder: Path) -> sqlite3.Connection:
    """It is up to the caller to begin transactions, and to keep threads apart."""
    with explained(folder):
        return sqlite3.connect(
            folder / FILE, timeout=_PATIENCE_S, isolation_level=None, check_same_thread=False
        )


def check_version(database: sqlite3.Connection, folder: Path) -> int:
    version = database.execute("PRAGMA user_version").fetchone()[0]
    if not version:
        raise InputError(f"{folder / FILE} holds no project. Run `bioembed cluster` again.")
    check_format({"format": version}, folder / FILE, "a project", FORMAT)
    return int(version)


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """SQLite's errors, as messages with a remedy."""
    try:
        yield
    except sqlite3.Error as error:
        file, code = folder / FILE, getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or "no such table" in str(error):
            raise InputError(
                f"{file} is damaged or is not a project ({error}). Restore it from a copy, or "
                "make a new one with `bioembed cluster --data clusters.csv --keep-labels`."
            ) from error
        causes = (cause for start, cause in _REMEDIES.items() if code.startswith(start))
        cause = next(causes, f"SQLite says '{error}'. Open the project anew")
        raise BioembedError(
            f"Cannot use {file}: {cause}, and try again. Every earlier edit is safe."
        ) from error


def read_meta(database: sqlite3.Connection, name: str) -> Any:
    found = database.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()
    return None if found is None else json.loads(found[0])


def read_array(database: sqlite3.Connection, name: str, kind: str) -> NDArray[Any] | None:
    found = database.execute("SELECT content FROM arrays WHERE name = ?", (name,)).fetchone()
    return None if found is None else np.frombuffer(found[0], dtype=kind)


def read_types(database: sqlite3.Connection) -> dict[int, dict[str, Any]]:
    rows = database.execute("SELECT number, type FROM types ORDER BY number")
    return {number: json.loads(text) for number, text in rows}


def read_recordings(database: sqlite3.Connection) -> list[Recording]:
    rows = database.execute("SELECT recording FROM recordings ORDER BY number")
    return [Recording(**json.loads(text)) for (text,) in rows]


def read_column_types(database: sqlite3.Connection) -> dict[str, str]:
    """Those of the user's columns that came with one, as a DataFrame's do."""
    return dict(read_meta(database, "column_types") or {})


def stored_item(
    row: Sequence[Any], recordings: Sequence[Recording], types: Mapping[str, str]
) -> Item:
    """`row` holds the columns `recording`, `clip` and `audio`."""
    recording, clip = recordings[row[0]], _fields(row[1])
    path, member = Path(recording.path), recording.member
    clip["extra"] = Cells(clip.get("extra", {}), types)
    return Item(
        Clip(path=path, member=member, **clip),
        Audio(path=path, member=member, sha256=recording.sha256, **_fields(row[2])),
    )


def _fields(text: str) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(text)
    if fields.get("band_hz"):  # JSON has no tuples
        fields["band_hz"] = tuple(fields["band_hz"])
    return fields
