"""Open each clip's file."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bioembed._util.progress import progress
from bioembed._util.text import counted
from bioembed._util.threads import ahead
from bioembed.data.audio import Header, UnusableAudio, locate, read_header
from bioembed.data.clips import Clip, Item, Skipped
from bioembed.errors import InputError

log = logging.getLogger("bioembed")


_THREADS = 4


def open_clips(
    rows: Sequence[Clip | Skipped], channel: int | None = None
) -> tuple[list[Item], list[Skipped]]:
    """`channel` is taken from every file that has several."""
    files = list(dict.fromkeys((row.path, row.member) for row in rows if isinstance(row, Clip)))
    headers = {}
    with progress("Opening files", len(files)) as advance:
        for file, header in zip(files, ahead(_header, files, _THREADS), strict=True):
            headers[file] = header
            advance()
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


def _header(file: tuple[Path, str | None]) -> Header | str:
    try:
        return read_header(*file)
    except UnusableAudio as problem:
        return str(problem)
