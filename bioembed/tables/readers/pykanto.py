"""Clips from pykanto's layout: `WAV/name.wav`, described by `JSON/name.JSON`."""

import json
import logging
from pathlib import Path

from bioembed._util.text import counted, some_of
from bioembed.errors import InputError
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.folder import audio_files, visible_files

log = logging.getLogger("bioembed")

# Its rate and length may be those of the original recording, so the WAV alone decides them.
_CARRIED = ("species", "datetime", "recorder", "source_wav")


def is_pykanto(folder: Path) -> bool:
    return _subfolders(folder).keys() >= {"wav", "json"}


def read_pykanto(folder: Path) -> list[Clip | Skipped]:
    if not is_pykanto(folder):
        raise InputError(f"{folder} lacks WAV/ or JSON/. Give the folder that holds both.")
    songs, notes = (_subfolders(folder)[name] for name in ("wav", "json"))
    if others := [path for path in audio_files(folder) if songs not in path.parents]:
        log.warning(
            "Left out %s outside %s: %s.",
            counted(len(others), "recording"),
            songs,
            some_of(others, 5),
        )
    descriptions = {
        # Both name.JSON and name.wav.JSON occur.
        path.relative_to(notes).with_suffix("").as_posix().lower().removesuffix(".wav"): path
        for path in visible_files(notes)
        if path.suffix.lower() == ".json"
    }
    return [
        _clip(
            path,
            path.relative_to(folder).as_posix(),
            descriptions.get(path.relative_to(songs).with_suffix("").as_posix().lower()),
        )
        for path in audio_files(songs)
    ]


def _subfolders(folder: Path) -> dict[str, Path]:
    children = folder.iterdir() if folder.is_dir() else ()
    return {child.name.lower(): child for child in children if child.is_dir()}


def _clip(path: Path, name: str, description: Path | None) -> Clip | Skipped:
    if description is None:
        return Skipped(name, "no JSON file of its name")
    try:
        content = json.loads(description.read_bytes(), parse_constant=lambda _: None)
        facts = {field: str(value).strip() for field, value in content.items() if value is not None}
    except (OSError, ValueError, AttributeError, RecursionError) as error:
        return Skipped(name, f"{description.name} cannot be read ({error})")
    return Clip(
        path=path,
        name=name,
        individual=facts.get("ID") or None,
        label=facts.get("label") or None,
        extra={field: facts[field] for field in _CARRIED if field in facts},
        origin=str(description),
    )
