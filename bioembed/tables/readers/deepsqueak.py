"""Clips from the call statistics that DeepSqueak exports."""

from collections.abc import Mapping, Set
from dataclasses import replace
from pathlib import PureWindowsPath

from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.manifest import read_manifest
from bioembed.tables.readers.table import InputTable
from bioembed.tables.readers.unused import names_audio
from bioembed.tables.schema import key


def is_deepsqueak(keys: Set[str]) -> bool:
    return keys >= {"accepted", "begintimes", "endtimes"} and "selection" not in keys


def read_deepsqueak(table: InputTable, chosen: Mapping[str, str]) -> list[Clip | Skipped]:
    return [_call(r, table) if isinstance(r, Clip) else r for r in read_manifest(table, chosen)]


def _call(clip: Clip, table: InputTable) -> Clip | Skipped:
    accepted = next((cell for name, cell in clip.extra.items() if key(name) == "accepted"), "")
    if accepted.casefold() in ("0", "0.0", "0,0", "false", "no"):
        return Skipped(clip.origin, "rejected in DeepSqueak")
    if clip.name and not names_audio(clip.name):
        # `File` is its own file of detections, which is named after the recording.
        return replace(clip, path=table.path.parent / PureWindowsPath(clip.name).name, name="")
    return clip
