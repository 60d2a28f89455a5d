"""Open each clip's file, and find the clips that cannot be used."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from bioembed._util.progress import progress
from bioembed._util.text import counted
from bioembed._util.threads import ahead
from bioembed.data.audio import Header, UnusableAudio, decode, locate, read_header
from bioembed.data.clips import Audio, Clip, Item, Skipped
from bioembed.errors import InputError

log = logging.getLogger("bioembed")

K = TypeVar("K")
V = TypeVar("V")

_THREADS = 4


def open_clips(
    rows: Sequence[Clip | Skipped], channel: int | None = None
) -> tuple[list[Item], list[Skipped]]:
    """`channel` is taken from every file that has several."""
    files = [(row.path, row.member) for row in rows if isinstance(row, Clip)]
    headers = _each(_header, list(dict.fromkeys(files)), "Opening files")
    opened = {file: header for file, header in headers.items() if isinstance(header, Header)}
    if channel not in (None, 1) and opened and all(h.channels == 1 for h in opened.values()):
        raise InputError(f"Every file is mono, so there is no channel {channel}. Drop --channel.")
    _warn_of_cuts([path / (member or "") for (path, member), h in opened.items() if h.cut_short])
    items, skipped = [], []
    for row in rows:
        if isinstance(row, Skipped):
            skipped.append(row)
        elif isinstance(header := headers[row.path, row.member], str):
            skipped.append(Skipped(row.id, header))
        else:
            clip = _on_channel(row, channel, header)
            items.append(Item(clip, locate(clip, header)))
    return items, skipped


def screen(items: Sequence[Item]) -> tuple[list[Item], list[Skipped]]:
    """Decode every clip, which is the only way to find silence and NaN samples.

    This is for checks, which trust no cache. Runs ask `compute_vectors`, which remembers.
    """
    problems = _each(_problem, [item.audio for item in items], "Checking clips")
    return (
        [item for item in items if not problems[item.audio]],
        [Skipped(item.clip.id, problems[item.audio]) for item in items if problems[item.audio]],
    )


def _on_channel(clip: Clip, channel: int | None, header: Header) -> Clip:
    if header.channels > 1:
        return replace(clip, channel=channel) if channel else clip
    # Raven names channel 1 of a mono file, which is the same clip as with no channel named.
    return replace(clip, channel=None) if clip.channel == 1 else clip


def _warn_of_cuts(files: Sequence[Path]) -> None:
    if files:
        log.warning(
            "%s cut short (the header promises more than is there). Reading what is left of %s%s.",
            counted(len(files), "file"),
            ", ".join(map(str, files[:10])),
            ", ..." * (len(files) > 10),
        )


def _each(work: Callable[[K], V], keys: Sequence[K], title: str) -> dict[K, V]:
    done = {}
    with progress(title, len(keys)) as advance:
        for key, value in zip(keys, ahead(work, keys, _THREADS), strict=True):
            done[key] = value
            advance()
    return done


def _header(file: tuple[Path, str | None]) -> Header | str:
    try:
        return read_header(*file)
    except UnusableAudio as problem:
        return str(problem)


def _problem(audio: Audio) -> str:
    try:
        decode(audio)
    except UnusableAudio as problem:
        return str(problem)
    return ""
