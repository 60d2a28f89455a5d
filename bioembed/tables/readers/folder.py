"""Clips from a folder of audio files."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bioembed.tables.clips import Clip, Skipped

AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".w64", ".rf64", ".flac", ".ogg", ".oga", ".opus", ".mp3"}
    | {".aif", ".aiff", ".aifc", ".au", ".caf"}
    | {".m4a", ".m4b", ".aac", ".wma", ".wv", ".ape", ".tta", ".amr", ".ac3", ".mka", ".mp2"}
    | {".bwf", ".snd", ".sph", ".voc", ".3ga", ".weba"}
    # Of a video, the first sound track is read.
    | {".mp4", ".m4v", ".mov", ".3gp", ".3gpp", ".webm", ".mkv", ".avi", ".mts", ".wmv"}
    # Recorders' own formats cannot be decoded. They count, so that the user is told of them.
    | {".wac", ".w4v", ".zc", ".sud", ".dss", ".ds2", ".pcm"}
)
_EXPORTS = ("raven", "audacity", "skipped.csv")
_RECORDS = {
    "clusters.json": ("clusters.csv", "typical", *_EXPORTS),
    "segments.json": ("manifest.csv", *_EXPORTS),
    "measurements.json": (),
}
_AUDIO_START = re.compile(
    rb"(RIF[FX]|RF64)....WAVE|FORM....AIF|fLaC|OggS|ID3[\2-\4]|wvpk|caff|#!AMR|MAC \x96|"
    rb"....ftyp(M4A|mp4|isom|3gp|qt)",
    re.DOTALL,
)


def visible_files(folder: Path) -> list[Path]:
    """Every file below a folder, in a fixed order. Hidden ones and our outputs are ignored."""
    found = []
    visited = set()
    for parent, children, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited:  # a link that loops
            children.clear()
            continue
        visited.add(real)
        ours = _our_outputs(Path(parent), names)
        children[:] = sorted(name for name in children if name[0] != "." and name not in ours)
        found += [Path(parent, name) for name in names if name[0] != "." and name not in ours]
    return sorted(found)


def _our_outputs(folder: Path, names: list[str]) -> set[str]:
    """Our commands write clips and tables of them, which no run may take as data.

    Only those are passed over, since the user's recordings may lie in the same folder.
    """
    ours: set[str] = set()
    for record in _RECORDS.keys() & names:
        with suppress(OSError, ValueError, TypeError, AttributeError, RecursionError):
            content = json.loads((folder / record).read_bytes())
            if "format" in content:
                ours |= {record, *_RECORDS[record], *content.get("digests", ())}
    return ours


def holds_audio(path: Path) -> bool:
    """By its first bytes, whatever its name."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return bool(_AUDIO_START.match(stream.read(16)))
    return False


def misnamed_audio(files: Sequence[Path], folder: Path) -> list[Skipped]:
    """These may be backups or unfinished copies, so they are listed and not read."""
    return [
        Skipped(path.relative_to(folder).as_posix(), "audio, by its content; rename it to be read")
        for path in files
        if not is_audio(path) and holds_audio(path)
    ]


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES


def audio_files(folder: Path) -> list[Path]:
    return list(filter(is_audio, visible_files(folder)))


def read_folder(folder: Path, files: Sequence[Path], *, by_layout: bool = True) -> list[Clip]:
    """`by_layout` reads subfolders as `individual/label/clip.wav` or `individual/clip.wav`."""
    clips = []
    for path in filter(is_audio, files):
        relative = path.relative_to(folder)
        parents = relative.parts[:-1] if by_layout else ()
        clips.append(
            Clip(
                path=path,
                name=relative.as_posix(),
                individual=parents[0] if len(parents) in (1, 2) else None,
                label=parents[1] if len(parents) == 2 else None,
            )
        )
    return clips
