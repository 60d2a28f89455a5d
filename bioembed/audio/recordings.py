"""Where an output's recordings were, and how they are found again after a move."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from bioembed._util.progress import progress
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, read_header

# How far above an output its recordings are sought when nothing but their old paths is known.
_LEVELS_UP = 3


@dataclass(frozen=True, slots=True)
class Recording:
    """An audio file, or a `member` of a zip archive.

    path: absolute, as it was last seen.
    relative: the same file as seen from the output's folder.
    size: the bytes of the file at `path`. sha256: of the audio file.
    earlier: where it was before, which older tables still say.
    """

    path: str
    relative: str
    member: str | None
    size: int
    sha256: str
    earlier: Sequence[str] = field(default_factory=list)


def recording_of(audio: Audio, folder: Path) -> Recording:
    seen = Recording("", "", audio.member, 0, audio.sha256)
    return seen_at(seen, audio.path, folder)


def whereabouts(audios: Iterable[Audio], folder: Path) -> list[dict[str, object]]:
    """For the key `recordings` of an output's JSON record, by which its tables follow a move."""
    files = {(audio.path, audio.member): audio for audio in audios}
    return [asdict(recording_of(audio, folder)) for audio in files.values()]


def seen_at(recording: Recording, path: Path, folder: Path) -> Recording:
    absolute = os.path.abspath(path)
    try:
        relative = Path(os.path.relpath(absolute, folder)).as_posix()
    except ValueError:  # on another drive
        relative = absolute
    size = _size(path) or recording.size
    earlier = [each for each in (*recording.earlier, recording.path) if each not in ("", absolute)]
    return replace(recording, path=absolute, relative=relative, size=size, earlier=earlier)


def followed(recordings: Sequence[Recording], folder: Path) -> list[Recording]:
    """The recordings of an output that may have been moved or copied to `folder` along with them.

    Nothing is read unless the folder has moved, and a namesake with other content is never taken.
    """
    base = os.path.abspath(folder)
    found = []
    for recording in recordings:
        beside = os.path.normpath(os.path.join(base, recording.relative))
        moved = beside != recording.path and _holds(Path(beside), recording)
        found.append(seen_at(recording, Path(beside), folder) if moved else recording)
    return found


def found_below(recordings: Sequence[Recording], root: Path, folder: Path) -> list[Recording]:
    """The recordings, each at the file below `root` that has its content, if there is one."""
    by_size = defaultdict(list)
    for path in _files_below(root):
        by_size[_size(path), path.name].append(path)
        by_size[_size(path), ""].append(path)
    content_of = cache(_sha256)
    found = []
    with progress("Finding recordings", len(recordings)) as advance:
        for recording in recordings:
            old = PureWindowsPath(recording.path)  # this kind splits at either slash
            namesakes = by_size[recording.size, old.name]
            likeliest = sorted(namesakes, key=lambda path: path.parent.name != old.parent.name)
            for path in (*likeliest, *by_size[recording.size, ""]):
                if content_of(path, recording.member) == recording.sha256:
                    found.append(seen_at(recording, path, folder))
                    break
            else:
                found.append(recording)
            advance()
    return found


def moved_with(paths: Iterable[str], folder: Path) -> dict[str, Path]:
    """New places for lost paths in an output that recorded no digests.

    One folder at or above the output must hold every one of them, laid out as they were.
    """
    lost = {path: PureWindowsPath(path).parts for path in paths if not os.path.isfile(path)}
    if not lost:
        return {}
    levels = zip(*(parts[:-1] for parts in lost.values()), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    here = Path(os.path.abspath(folder))
    for dropped in range(1, shared + 1):
        for top in (here, *here.parents)[: _LEVELS_UP + 1]:
            if all(os.path.isfile(top.joinpath(*parts[dropped:])) for parts in lost.values()):
                return {path: top.joinpath(*parts[dropped:]) for path, parts in lost.items()}
    return {}


def _files_below(root: Path) -> list[Path]:
    if root.is_file():
        return [root]
    return sorted(Path(parent, name) for parent, _, names in os.walk(root) for name in names)


def _holds(path: Path, recording: Recording) -> bool:
    return _size(path) == recording.size and _sha256(path, recording.member) == recording.sha256


def _size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except OSError:
        return None


def _sha256(path: Path, member: str | None) -> str | None:
    try:
        return read_header(path, member).sha256
    except UnusableAudio:
        return None
