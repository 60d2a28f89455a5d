"""Clips from a folder of audio files."""

import os
from pathlib import Path

from bioembed.data.clips import Clip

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
        children[:] = sorted(child for child in children if not _is_ignored(Path(parent, child)))
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


def _is_ignored(folder: Path) -> bool:
    """`cluster` and `segment` write clips and annotations, which a rerun must not take as data."""
    ours = any(os.path.isfile(folder / record) for record in ("clusters.json", "segments.json"))
    return folder.name.startswith(".") or (ours and os.path.isdir(folder / "raven"))


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES


def audio_files(folder: Path) -> list[Path]:
    return list(filter(is_audio, visible_files(folder)))


def read_folder(folder: Path, *, by_layout: bool = True) -> list[Clip]:
    """`by_layout` reads subfolders as `individual/label/clip.wav` or `individual/clip.wav`."""
    clips = []
    for path in audio_files(folder):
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
