"""Detections from BirdNET-Analyzer: its CSV, and its own ways with Raven and Audacity tables."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.manifest import read_manifest
from bioembed.tables.readers.table import InputTable
from bioembed.tables.schema import HEADINGS

_NAMES = ("commonname", "speciesname", "scientificname")


def is_birdnet(keys: Set[str]) -> bool:
    timed = not keys.isdisjoint(HEADINGS["onset_s"]) and not keys.isdisjoint(HEADINGS["offset_s"])
    return timed and "confidence" in keys and not keys.isdisjoint(_NAMES)


def read_birdnet(table: InputTable, chosen: Mapping[str, str]) -> list[Clip | Skipped]:
    """The label is the common name, unless the user has added a column of labels."""
    others = {"label": _NAMES, "path": ("input",)}
    return without_placeholders(read_manifest(table, chosen, others))


def without_placeholders(rows: Sequence[Clip | Skipped]) -> list[Clip | Skipped]:
    """A recording with no detection gets one row, named `nocall`, over its first seconds."""
    return [
        Skipped(row.origin, "BirdNET's placeholder for a recording with no detection")
        if isinstance(row, Clip) and row.label == "nocall" and _is_scored(row)
        else row
        for row in rows
    ]


def with_common_names(rows: Sequence[Clip | Skipped]) -> list[Clip | Skipped]:
    """An Audacity label holds both names. Its other tables give the common one as the label."""

    def named(clip: Clip) -> Clip:
        scientific, _, common = (clip.label or "").partition(", ")
        if not (common and _is_scored(clip)):
            return clip
        return replace(clip, label=common, extra={"Scientific name": scientific, **clip.extra})

    return without_placeholders([named(row) if isinstance(row, Clip) else row for row in rows])


def _is_scored(clip: Clip) -> bool:
    return any(name.casefold() == "confidence" for name in clip.extra)
