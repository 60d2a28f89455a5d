"""Tell which tool wrote a table, and read it with that tool's module."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path

from bioembed.audio.recordings import Recording
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.audacity import is_audacity, read_audacity
from bioembed.tables.readers.audition import is_audition, read_audition
from bioembed.tables.readers.birdnet import (
    is_birdnet,
    read_birdnet,
    with_common_names,
)
from bioembed.tables.readers.das import is_das, read_das
from bioembed.tables.readers.dcase import is_dcase, read_dcase
from bioembed.tables.readers.deepsqueak import is_deepsqueak, read_deepsqueak
from bioembed.tables.readers.formats import Format
from bioembed.tables.readers.grid import WORKBOOK_SUFFIXES, start_of
from bioembed.tables.readers.kaleidoscope import is_kaleidoscope, read_kaleidoscope
from bioembed.tables.readers.manifest import is_from_cluster, read_manifest
from bioembed.tables.readers.raven import is_raven, read_raven
from bioembed.tables.readers.table import InputTable, read_table
from bioembed.tables.readers.textgrid import is_textgrid, read_textgrid
from bioembed.tables.readers.warbler import is_warbler, read_warbler

Entries = Sequence[Clip | Skipped]
_Reader = Callable[[InputTable, Mapping[str, str]], Entries]

# The first that fits a header reads it.
_TOOLS: dict[str, tuple[Callable[[Set[str]], bool], _Reader]] = {
    "warbler": (is_warbler, read_warbler),
    "deepsqueak": (is_deepsqueak, read_deepsqueak),
    "raven": (is_raven, lambda table, chosen: with_common_names(read_raven(table, chosen))),
    "kaleidoscope": (is_kaleidoscope, read_kaleidoscope),
    "birdnet": (is_birdnet, read_birdnet),
    "das": (is_das, read_das),
    "audition": (is_audition, read_audition),
    "dcase": (is_dcase, read_dcase),
}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How the user wants files read. Without `by_layout`, folder names say nothing of a clip.

    project_recordings: gives those of the project in a folder, by which its exports follow a move.
    """

    format: Format = "auto"
    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None
    audio: Path | None = None
    by_layout: bool = True
    project_recordings: Callable[[Path], list[Recording]] = lambda _: []


def tool_of(keys: Set[str]) -> str | None:
    """A table with our own `path` column is a manifest, whatever other columns it carries."""
    if "path" in keys:
        return None
    return next((name for name, (fits, _) in _TOOLS.items() if fits(keys)), None)


def is_label_track(path: Path) -> bool:
    return path.suffix.lower() not in WORKBOOK_SUFFIXES and is_audacity(start_of(path))


def read_annotations(path: Path, reading: Reading) -> tuple[str, Entries]:
    """The format and the rows. A clip with no name holds its table's path, not its audio's."""
    automatic = reading.format == "auto"
    if reading.format == "textgrid" or (automatic and is_textgrid(path)):
        return "textgrid", read_textgrid(path, reading.columns, reading.encoding)
    if reading.format == "audacity" or (automatic and is_label_track(path)):
        return "audacity", with_common_names(read_audacity(path, reading.encoding), ", ")
    table = read_table(path, reading.columns, reading.sheet, reading.encoding)
    return read_rows(table, reading)


def read_rows(table: InputTable, reading: Reading) -> tuple[str, Entries]:
    tool = tool_of(set(table.keys)) if reading.format == "auto" else reading.format
    if tool in _TOOLS:
        return tool, _TOOLS[tool][1](table, reading.columns)
    rows = read_manifest(table, reading.columns)
    if is_from_cluster(table, reading.columns):
        return "clusters", rows
    unnamed = any(isinstance(row, Clip) and not row.name for row in rows)
    return "intervals" if unnamed else "manifest", rows
