"""Tell which reader a file or folder needs, and run it."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from bioembed._util.text import counted
from bioembed.errors import InputError
from bioembed.tables.clips import Clip
from bioembed.tables.readers.annotation_files import (
    annotation_files,
    warn_of_unmarked,
    warn_of_unread,
)
from bioembed.tables.readers.annotations import Entries, Reading, read_annotations, read_rows
from bioembed.tables.readers.exports import as_exported, following_moves, has_ids, is_export
from bioembed.tables.readers.folder import (
    holds_audio,
    is_audio,
    misnamed_audio,
    read_folder,
    visible_files,
)
from bioembed.tables.readers.frame import frame_as_table
from bioembed.tables.readers.matching import find_audio
from bioembed.tables.readers.pykanto import is_pykanto, read_pykanto

log = logging.getLogger("bioembed")

_MANIFESTS = ("manifest.csv", "manifest.tsv", "manifest.xlsx")
_MOST_REPEATS = 3
# These tables name their own files, and folders there are sites or nights as often as animals.
_LISTS = ("manifest", "clusters", "warbler", "kaleidoscope", "dcase")
_NOBODY = frozenset({"audio", "data", "recordings", "sounds", "wav", "wavs", "flac"})


def read_path(path: Path, reading: Reading) -> tuple[str, Entries]:
    """The format that was read, and its rows."""
    kind, rows = _read_any(path, reading)
    return ("clusters", as_exported(rows)) if is_export(path, rows) else (kind, rows)


def read_frame(frame: pd.DataFrame, reading: Reading) -> tuple[str, Entries]:
    kind, rows = read_rows(frame_as_table(frame), reading)
    rows = _with_audio(rows, kind, Path(), reading)
    return ("clusters", as_exported(rows)) if kind == "clusters" and has_ids(rows) else (kind, rows)


def read_as_written(table: Path) -> Entries:
    """A table's rows, with no search for their audio."""
    return read_annotations(table, Reading())[1]


def _read_any(path: Path, reading: Reading) -> tuple[str, Entries]:
    if path.is_dir():
        return _read_folder(path, reading)
    if reading.format in ("folder", "pykanto"):
        raise InputError(f"--format {reading.format} needs a folder, and {path} is a file.")
    if path.suffix.lower() == ".toml":
        raise InputError(
            f"{path} lists no clips. Give a species file as --species, and a suite as --suite."
        )
    if is_audio(path) or holds_audio(path):
        return "audio file", [Clip(path=path, name=path.name)]
    kind, rows = read_annotations(path, reading)
    return kind, _with_audio(rows, kind, path.parent, reading)


def _read_folder(folder: Path, reading: Reading) -> tuple[str, Entries]:
    automatic = reading.format == "auto"
    if (automatic or reading.format == "manifest") and (manifest := _manifest_in(folder)):
        return _read_with_manifest(manifest, reading)
    if reading.format == "manifest":
        raise InputError(f"{folder} has no manifest.csv. Give the path of the manifest.")
    if reading.format == "pykanto" or (automatic and is_pykanto(folder)):
        return "pykanto", read_pykanto(folder)
    files = visible_files(folder)
    if reading.format != "folder":
        found = annotation_files(files, reading.audio or folder, reading)
        warn_of_unread(found.unread)
        if found.tables:
            return _read_tables(found.tables, folder, files, reading)
        if not automatic:
            raise InputError(f"{folder} has no files from {reading.format}. Check --format.")
    if reading.columns:
        raise InputError(f"--column needs a table, and {folder} has none. Give the table's path.")
    clips = read_folder(folder, files, by_layout=reading.by_layout)
    return "folder", [*clips, *misnamed_audio(files, folder)]


def _manifest_in(folder: Path) -> Path | None:
    """In any letter case."""
    try:
        names = sorted(os.listdir(folder), reverse=True)
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}. Check the folder.") from error
    fitting = (folder / name for wanted in _MANIFESTS for name in names if name.lower() == wanted)
    return next(filter(Path.is_file, fitting), None)


def _read_with_manifest(manifest: Path, reading: Reading) -> tuple[str, Entries]:
    log.info("Reading %s", manifest)
    kind, rows = read_path(manifest, reading)
    if reading.format == "auto":
        files = [path for path in visible_files(manifest.parent) if path != manifest]
        found = annotation_files(files, reading.audio or manifest.parent, reading)
        warn_of_unread(sorted([*found.tables, *found.unread]))
        warn_of_unmarked(files, rows)
    return kind, rows


def _read_tables(
    tables: Mapping[Path, str], folder: Path, files: Sequence[Path], reading: Reading
) -> tuple[str, Entries]:
    with _without_repeats():
        written = [row for path in tables for row in read_annotations(path, reading)[1]]
    kind = " and ".join(sorted(set(tables.values())))
    rows = _with_audio(written, kind, folder, reading)
    warn_of_unmarked(files, rows)
    return kind, rows


@contextmanager
def _without_repeats() -> Iterator[None]:
    """A thousand like tables would each say the same."""
    said: dict[object, set[str]] = defaultdict(set)

    def is_new(record: logging.LogRecord) -> bool:
        like, text = said[record.msg], record.getMessage()
        new = text not in like
        like.add(text)
        return new and len(like) <= _MOST_REPEATS

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)
    if more := sum(max(len(like) - _MOST_REPEATS, 0) for like in said.values()):
        log.warning("Further tables give %s like those above.", counted(more, "message"))


def _with_audio(rows: Entries, kind: str, folder: Path, reading: Reading) -> Entries:
    root = reading.audio or folder
    rows = following_moves(rows, folder, reading.audio, reading.project_recordings)
    rows = find_audio(rows, root, told=reading.audio is not None)
    named = any(isinstance(row, Clip) and row.individual for row in rows)
    if kind in _LISTS or named or not reading.by_layout:
        return rows
    return [_with_individual(row, root) if isinstance(row, Clip) else row for row in rows]


def _with_individual(clip: Clip, root: Path) -> Clip:
    """Annotations seldom say who sang. The recording's own subfolder usually does."""
    folder = clip.path.parent
    if folder == root or not folder.is_relative_to(root) or folder.name.lower() in _NOBODY:
        return clip
    return replace(clip, individual=folder.name)
