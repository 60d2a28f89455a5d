"""Tell which reader a file or folder needs, and run it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bioembed._util.text import counted
from bioembed.data.clips import Clip, Skipped
from bioembed.data.project_file import project_folder
from bioembed.data.readers.audacity import is_audacity, read_audacity
from bioembed.data.readers.folder import is_audio, read_folder, visible_files
from bioembed.data.readers.formats import Format
from bioembed.data.readers.grid import encoding_of
from bioembed.data.readers.manifest import is_from_cluster, read_manifest
from bioembed.data.readers.matching import find_audio
from bioembed.data.readers.project import (
    as_exported,
    following_moves,
    is_export,
    is_project,
    read_project,
)
from bioembed.data.readers.pykanto import is_pykanto, read_pykanto
from bioembed.data.readers.raven import is_raven, read_raven
from bioembed.data.readers.table import key, read_table
from bioembed.errors import InputError

log = logging.getLogger("bioembed")

Entries = Sequence[Clip | Skipped]

_MANIFESTS = ("manifest.csv", "manifest.tsv", "manifest.xlsx")
_NOBODY = frozenset({"audio", "data", "recordings", "sounds", "wav", "wavs", "flac"})


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How the user wants files read. Without `by_layout`, folder names say nothing of a clip."""

    format: Format = "auto"
    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    audio: Path | None = None
    by_layout: bool = True


def read_path(path: Path, reading: Reading) -> tuple[str, Entries]:
    """The format that was read, and its rows."""
    if reading.format == "auto" and is_project(path):
        if reading.columns:
            raise InputError(f"--column needs a table. Give the path of {path}'s clusters.csv.")
        if folder := project_folder(path):
            return "project", read_project(folder, reading.audio)
        return "project", read_path(path / "clusters.csv", reading)[1]
    kind, rows = _read_any(path, reading)
    return ("clusters", as_exported(rows)) if is_export(path, rows) else (kind, rows)


def read_as_written(table: Path) -> Entries:
    """A table's rows, with no search for their audio."""
    return _read_table(table, Reading())[1]


def _read_any(path: Path, reading: Reading) -> tuple[str, Entries]:
    if path.is_dir():
        return _read_folder(path, reading)
    if reading.format in ("folder", "pykanto"):
        raise InputError(f"--format {reading.format} needs a folder, and {path} is a file.")
    if is_audio(path):
        return "audio file", [Clip(path=path, name=path.name)]
    kind, rows = _read_table(path, reading)
    return kind, _with_audio(rows, kind, path.parent, reading)


def _read_table(path: Path, reading: Reading) -> tuple[str, Entries]:
    automatic = reading.format == "auto"
    if reading.format == "audacity" or (automatic and _kind_of(path) == "audacity"):
        return "audacity", read_audacity(path)
    table = read_table(path, reading.columns, reading.sheet)
    if reading.format == "raven" or (automatic and is_raven(table)):
        return "raven", read_raven(table, reading.columns)
    kind = "clusters" if is_from_cluster(table, reading.columns) else "manifest"
    return kind, read_manifest(table, reading.columns)


def _read_folder(folder: Path, reading: Reading) -> tuple[str, Entries]:
    automatic = reading.format == "auto"
    if automatic or reading.format == "manifest":
        for manifest in filter(Path.is_file, (folder / name for name in _MANIFESTS)):
            log.info("Reading %s", manifest)
            return read_path(manifest, reading)
        if not automatic:
            raise InputError(f"{folder} has no manifest.csv. Give the path of the manifest.")
    if reading.format == "pykanto" or (automatic and is_pykanto(folder)):
        return "pykanto", read_pykanto(folder)
    if reading.format != "folder" and (annotated := _read_annotations(folder, reading)):
        return annotated
    if reading.format in ("raven", "audacity"):
        raise InputError(f"{folder} has no .txt files from {reading.format}. Check --format.")
    if reading.columns:
        raise InputError(f"--column needs a table, and {folder} has none. Give the table's path.")
    return "folder", read_folder(folder, by_layout=reading.by_layout)


def _read_annotations(folder: Path, reading: Reading) -> tuple[str, Entries] | None:
    files = visible_files(folder)
    kinds = {path: _kind_of(path) for path in files if path.suffix.lower() == ".txt"}
    tables = [path for path, kind in kinds.items() if kind and reading.format in ("auto", kind)]
    if not tables:
        return None
    kind = " and ".join(sorted({kinds[path] or "" for path in tables}))
    if (kind, reading.format) == ("audacity", "auto") and any(map(is_audio, files)):
        # Any two columns of numbers look like labels, a log of temperatures too.
        probes = _with_audio([Clip(path=path) for path in tables], kind, folder, reading)
        if not any(isinstance(probe, Clip) for probe in probes):
            log.warning("Ignoring %s: it looks like labels, but no audio has its name.", tables[0])
            return None
    written = [row for path in tables for row in _read_table(path, reading)[1]]
    rows = _with_audio(written, kind, folder, reading)
    used = {row.path for row in rows if isinstance(row, Clip)}
    unused = [path for path in files if is_audio(path) and path not in used]
    if unused:
        log.warning(
            "Left out %s that no table marks, such as %s. --format folder reads whole files.",
            *(counted(len(unused), "recording"), unused[0]),
        )
    return kind, rows


def _kind_of(path: Path) -> str | None:
    """Whether a file starts like a Raven table or a label track. Notes are neither."""
    try:
        with path.open("rb") as stream:
            content = stream.read(8192)
    except OSError:
        return None
    start = content.decode(encoding_of(content), errors="ignore")
    if is_audacity(start):
        return "audacity"
    headers = (key(line) for line in start.splitlines() if line.count("\t") or line.count(",") > 2)
    return "raven" if any("begintimes" in line and "endtimes" in line for line in headers) else None


def _with_audio(rows: Entries, kind: str, folder: Path, reading: Reading) -> Entries:
    root = reading.audio or folder
    rows = following_moves(rows, folder, reading.audio)
    rows = find_audio(rows, root, told=reading.audio is not None)
    named = any(isinstance(row, Clip) and row.individual for row in rows)
    if kind in ("manifest", "clusters") or named or not reading.by_layout:
        return rows
    return [_with_individual(row, root) if isinstance(row, Clip) else row for row in rows]


def _with_individual(clip: Clip, root: Path) -> Clip:
    """Annotations seldom say who sang. The recording's own subfolder usually does."""
    folder = clip.path.parent
    if folder == root or not folder.is_relative_to(root) or folder.name.lower() in _NOBODY:
        return clip
    return replace(clip, individual=folder.name)
