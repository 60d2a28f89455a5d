"""Clips from the tables of DCASE's few-shot task, which have a column of marks for each class."""

from collections.abc import Mapping, Set
from dataclasses import replace

from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.manifest import read_manifest
from bioembed.tables.readers.table import InputTable


def is_dcase(keys: Set[str]) -> bool:
    return keys >= {"audiofilename", "starttime", "endtime"}


def read_dcase(table: InputTable, chosen: Mapping[str, str]) -> list[Clip | Skipped]:
    """The label is the class that is marked POS. A sound that is only UNK has none."""
    classes = [
        heading
        for index, heading in enumerate(table.header)
        if {cells[index].upper() for _, cells in table.rows} & {"POS", "NEG", "UNK"}
    ]

    def labelled(clip: Clip) -> Clip | Skipped:
        marks = {name: clip.extra[name].upper() for name in classes if name in clip.extra}
        if set(marks.values()) == {"NEG"}:
            return Skipped(clip.origin, "marked NEG for every class")
        present = " + ".join(name for name, mark in marks.items() if mark == "POS")
        return replace(clip, label=clip.label or present or None)

    return [labelled(r) if isinstance(r, Clip) else r for r in read_manifest(table, chosen)]
