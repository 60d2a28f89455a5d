"""Detections from BirdNET-Analyzer: its CSV, and its own ways with Raven and Audacity tables."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from bioembed.tables.clip_table import with_cells
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.manifest import read_manifest
from bioembed.tables.readers.table import InputTable
from bioembed.tables.schema import HEADINGS

_SPECIES = re.compile(r"[A-Z][a-z]+ [a-z-]+( [a-z-]+)?")
_NAMES = ("commonname", "speciesname", "scientificname")


def is_birdnet(keys: Set[str]) -> bool:
    timed = not keys.isdisjoint(HEADINGS["onset_s"]) and not keys.isdisjoint(HEADINGS["offset_s"])
    return timed and "confidence" in keys and not keys.isdisjoint(_NAMES)


def read_birdnet(table: InputTable, chosen: Mapping[str, str]) -> list[Clip | Skipped]:
    """The label is the common name, unless the user has added a column of labels."""
    others = {"label": _NAMES, "path": ("input",)}
    return with_common_names(read_manifest(table, chosen, others))


def _without_placeholders(rows: Sequence[Clip | Skipped]) -> list[Clip | Skipped]:
    """A recording with no detection gets one row, named `nocall`, over its first seconds."""
    return [
        Skipped(row.origin, "BirdNET's placeholder for a recording with no detection")
        if isinstance(row, Clip) and row.label == "nocall" and _is_scored(row)
        else row
        for row in rows
    ]


def with_common_names(rows: Sequence[Clip | Skipped], comma: str = "_") -> list[Clip | Skipped]:
    """Some of its labels hold both names, as `Parus major_Great Tit`, or in Audacity with a comma.

    Its other tables give the common one alone.
    """

    def named(clip: Clip) -> Clip:
        for mark in (comma, "_") if _is_scored(clip) else ():
            scientific, _, common = (clip.label or "").partition(mark)
            if common and (mark != "_" or scientific == common or _SPECIES.fullmatch(scientific)):
                cells = {"Scientific name": scientific, **clip.extra}
                return replace(with_cells(clip, cells), label=common)
        return clip

    return _without_placeholders([named(row) if isinstance(row, Clip) else row for row in rows])


def _is_scored(clip: Clip) -> bool:
    return any(name.casefold() == "confidence" for name in clip.extra)
