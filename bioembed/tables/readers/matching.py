"""Find the audio that a table means when it is not at the path written."""

import logging
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from bioembed._util.text import counted
from bioembed.tables.clips import Clip, Skipped
from bioembed.tables.readers.folder import audio_files, is_audio

log = logging.getLogger("bioembed")

# What other tools and people add to a recording's name. A bare number is never dropped: it
# tells one recording from the next.
_TABLE_ENDING = re.compile(
    r"(\.table\.\d+|\.[a-z][a-z0-9_ -]*"
    r"|[_ -]+(labels?|annotations?|selections?|detections?|results?|raven|audacity|birdnet"
    r"|stats|markers?|calls|das)| \d{4}-\d\d-\d\d +\d\d?_\d\d [ap]m)$"
)
_NO_NAMESAKE = (
    "no audio has the table's name; --audio says where it is, or --column path=HEADING which "
    "column names it"
)


def find_audio(rows: Sequence[Clip | Skipped], root: Path, *, told: bool) -> list[Clip | Skipped]:
    """Point each clip at its file below `root`, which the user chose if `told`.

    A clip with no name holds the path of its table, and is named after the file that is found.
    """
    written = {row.path: row.name for row in rows if isinstance(row, Clip)}
    found: dict[Path, Path | str] = {}
    for path, name in written.items():
        if not name and root.is_file():
            found[path] = root
        elif name and told and _is_elsewhere(name, root):
            continue  # the user's word counts for more than the path that the table remembers
        elif name and told and os.path.isfile(root / name):
            found[path] = root / name
        elif name and os.path.isfile(path):
            found[path] = path
    folder = root.parent if root.is_file() else root
    if lost := {path: name for path, name in written.items() if path not in found}:
        files = [root] if root.is_file() else audio_files(root)
        found |= _search(lost, files, set(found.values()), loosely=told)
        if moved := sum(isinstance(found[path], Path) for path, name in lost.items() if name):
            log.info("Found %s by name below %s.", counted(moved, "audio file"), folder)
        claims = Counter(found.values())
        unsure = (p for p in lost if isinstance(found[p], str) or claims[found[p]] > 1)
        if stayed := [path for path in unsure if lost[path] and os.path.isfile(path)]:
            log.warning(
                "%s has no sure match for %s, such as %s. Those are read from where they were.",
                *(root, counted(len(stayed), "file"), stayed[0]),
            )
            found |= {path: path for path in stayed}
    return [_placed(row, found[row.path], folder) if isinstance(row, Clip) else row for row in rows]


def _is_elsewhere(name: str, root: Path) -> bool:
    return os.path.isabs(name) and not Path(name).is_relative_to(os.path.abspath(root))


def have_recordings(tables: Sequence[Path], root: Path, files: Sequence[Path] | None) -> set[Path]:
    """The tables that bear the name of a recording. `files` are those below `root`, if known."""
    if not tables or root.is_file():
        return set(tables)
    files = audio_files(root) if files is None else files
    names = {_folded(name) for file in files for name in (file.name, file.stem)}
    return {table for table in tables if not names.isdisjoint(_names(table, False))}


def _placed(clip: Clip, place: Path | str, folder: Path) -> Clip | Skipped:
    if isinstance(place, str):
        return Skipped(clip.id if clip.name else clip.origin, place)
    return replace(clip, path=place, name=clip.name or place.relative_to(folder).as_posix())


def _search(
    lost: dict[Path, str], files: Iterable[Path], taken: set[Path | str], *, loosely: bool
) -> dict[Path, Path | str]:
    """The file for each lost path, or why there is none.

    `bird1/01.wav` must never be served by `bird2/01.wav`. So the folders of a relative path have
    to agree, and a file goes only to the paths that fit it best.
    """
    by_name = defaultdict(list)
    for file in files:
        for name in (_folded(file.name), _folded(file.stem)):
            by_name[name].append(file)
    found: dict[Path, Path | str] = {}
    fits: dict[Path, int] = {}
    best_fit: dict[Path | str, int] = defaultdict(int)
    for path, name in lost.items():
        folders = PureWindowsPath(name).parent if name else path.absolute().parent
        wanted = [_folded(part) for part in folders.parts if part != ".."]
        least = 0 if loosely or folders.anchor else len(wanted)
        namesakes = next((by_name[n] for n in _names(path, bool(name)) if n in by_name), [])
        fit = {file: _folders_in_common(wanted, file) for file in namesakes}
        fits[path] = most = max([least, *fit.values()])
        best = [file for file in fit if fit[file] == most and not (name and file in taken)]
        if len(best) == 1:
            found[path] = best[0]
            best_fit[best[0]] = max(best_fit[best[0]], most)
        elif best:
            found[path] = f"its audio could be {best[0]} or {best[1]}; --audio narrows the search"
    for path, name in lost.items():
        if path not in found or fits[path] < best_fit[found[path]]:
            found[path] = "file not found" if name else _NO_NAMESAKE
    return found


def _names(path: Path, is_audio_name: bool) -> Iterator[str]:
    """What the audio may be called, the likeliest first."""
    name = _folded(path.name)
    if is_audio_name:
        yield name
        if is_audio(path):  # it may have been converted to another format
            yield _folded(path.stem)
        return
    while (shorter := _TABLE_ENDING.sub("", name)) != name:
        yield (name := shorter)


def _folders_in_common(wanted: list[str], file: Path) -> int:
    """Counted from the file upwards."""
    actual = [_folded(part) for part in file.absolute().parent.parts]
    pairs = list(zip(reversed(wanted), reversed(actual), strict=False))
    return next((n for n, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
