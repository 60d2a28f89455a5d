"""Sort a folder's files into annotations to read, and what looks like data but is not read."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bioembed._util.text import counted, some_of
from bioembed.tables.clips import Clip
from bioembed.tables.readers.annotations import Reading, is_label_track, tool_of
from bioembed.tables.readers.folder import is_audio
from bioembed.tables.readers.grid import start_of
from bioembed.tables.readers.matching import have_recordings
from bioembed.tables.readers.table import peek_keys
from bioembed.tables.readers.textgrid import is_textgrid
from bioembed.tables.schema import HEADINGS, LESSER_HEADINGS, key

log = logging.getLogger("bioembed")

_TABLES = frozenset({".txt", ".csv", ".tsv", ".tab", ".xlsx", ".xlsm"})
# ELAN, Sonic Visualiser, HTK and others, for which there is no reader.
_OTHER_ANNOTATIONS = frozenset({".eaf", ".svl", ".lab", ".jams", ".phn", ".trs", ".vtt", ".srt"})
# These are annotations only if a recording has their name.
_PERHAPS_ANNOTATIONS = frozenset({".xls", ".ods", ".mat", ".data"})
_MARKUP = frozenset({".json", ".xml"})
_TWO_TIMES = re.compile(r'^\W*\d[\d.,:]*"?[\s,;|-]+"?\d[\d.,:]*(?![\w/-])', re.MULTILINE)
_INTERVAL_WORDS = re.compile(r"onset|offset|start|begin|segment|annotation", re.IGNORECASE)
_CLIP_ID = re.compile(r"\bc[0-9a-f]{14}\b")
_OUTCOMES = {"path", "onsets", "offsets", "label", "outcome"}


@dataclass(frozen=True)
class AnnotationFiles:
    """`tables` gives the kind of each file to read."""

    tables: dict[Path, str]
    unread: list[Path]


def annotation_files(files: Sequence[Path], root: Path, reading: Reading) -> AnnotationFiles:
    """`root` is where the recordings are.

    Another tool's table is read wherever it lies. A plain one is read only if a recording has its
    name, since a folder may hold any number of lists and results.
    """
    kinds = {path: kind for path in files if (kind := _kind_of(path, reading))}
    doubtful = [path for path, kind in kinds.items() if kind in ("audacity", "intervals", "maybe")]
    recordings = list(filter(is_audio, files)) if reading.audio is None else None
    paired = have_recordings(doubtful, root, recordings)
    # Any two columns of numbers look like labels, a log of temperatures too.
    tracks = recordings == [] or any(kinds[path] == "audacity" for path in paired)
    tables, unread = {}, []
    for path, kind in kinds.items():
        if kind == "maybe" and path not in paired:
            continue
        certain = {
            "audacity": tracks or reading.format == "audacity",
            "intervals": path in paired,
            **dict.fromkeys(("maybe", "list", "foreign"), False),
        }.get(kind, True)
        if certain and reading.format in ("auto", kind):
            tables[path] = kind
        elif reading.format == "auto":
            unread.append(path)
    return AnnotationFiles(tables, unread)


def _kind_of(path: Path, reading: Reading) -> str | None:
    """A format; `list` or `foreign`; or `maybe`, for what only a recording's name makes telling."""
    suffix = path.suffix.lower()
    if is_textgrid(path):
        return "textgrid"
    if suffix in _OTHER_ANNOTATIONS:
        return "foreign"
    if suffix in _PERHAPS_ANNOTATIONS:
        return "maybe"
    if suffix in _MARKUP:
        return "maybe" if _INTERVAL_WORDS.search(start_of(path)) else None
    if suffix not in _TABLES:
        return None
    if is_label_track(path):
        return "audacity"
    keys = peek_keys(path, reading.columns)
    if _is_ours(path, keys):
        return None
    if tool := tool_of(keys):
        return tool
    if suffix == ".txt" and keys >= {"begintimes", "endtimes"}:
        return "raven"

    def has(field: str) -> bool:
        named = [key(reading.columns[field])] if reading.columns.get(field) else []
        return not keys.isdisjoint([*named, *HEADINGS[field], *LESSER_HEADINGS.get(field, ())])

    if sum(map(has, ("onset_s", "offset_s", "duration_s"))) > 1:
        return "intervals"
    if has("path") and (has("individual") or has("label") or has("onset_s") or len(keys) == 1):
        return "list"
    return "maybe" if suffix != ".txt" or _TWO_TIMES.search(start_of(path)) else None


def _is_ours(path: Path, keys: set[str]) -> bool:
    """A table of `cluster`, `assign`, `similar` or `segment --truth`, wherever it was saved."""
    has_ids = "clipid" in keys and bool(_CLIP_ID.search(start_of(path)))
    return "path" in keys and (has_ids or keys >= {"cluster", "confidence"} or keys == _OUTCOMES)


def warn_of_unread(tables: Sequence[Path]) -> None:
    if tables:
        log.warning(
            "Not reading %s that may hold annotations or list clips: %s. To read a table, give "
            "its own path. Times need headings such as onset_s and offset_s, or --column.",
            *(counted(len(tables), "file"), some_of(tables)),
        )


def warn_of_unmarked(files: Sequence[Path], rows: Iterable[object]) -> None:
    used = {row.path for row in rows if isinstance(row, Clip)}
    unused = [path for path in files if path not in used and is_audio(path)]
    if unused:  # a table may spell a path in another way
        real = {path.resolve() for path in used.difference(files)}
        unused = [path for path in unused if not real or path.resolve() not in real]
    if unused:
        log.warning(
            "Left out %s that no table marks: %s. --format folder reads whole files.",
            *(counted(len(unused), "recording"), some_of(unused, 5)),
        )
