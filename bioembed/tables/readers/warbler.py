"""Clips from a selection table of the R packages warbleR and Rraven."""

from collections.abc import Mapping, Set

from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.manifest import read_manifest
from bioembed.tables.readers.table import InputTable

_OWN = {"path": "soundfiles", "onset_s": "start", "offset_s": "end"}


def is_warbler(keys: Set[str]) -> bool:
    return keys >= {*_OWN.values(), "selec"}


def read_warbler(table: InputTable, chosen: Mapping[str, str]) -> list[Clip | Skipped]:
    """Its own columns win over those that came along from Raven, whose times span files."""
    own = {field: name for field, name in _OWN.items() if name in table.keys}
    return read_manifest(table, {**own, **chosen})
