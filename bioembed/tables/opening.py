"""Open each clip's file."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from bioembed._util.progress import progress
from bioembed._util.text import counted, some_of
from bioembed._util.threads import ahead
from bioembed.audio.channels import warn_anew
from bioembed.audio.decoding.header import Header
from bioembed.audio.files import UnusableAudio, read_header
from bioembed.errors import InputError
from bioembed.tables.clips import Clip, Item, Skipped
from bioembed.tables.locating import OVERSHOOT_S, locate
from bioembed.tables.schema import COLUMNS, key

log = logging.getLogger("bioembed")


_THREADS = 4
_File = tuple[Path, str | None]  # a path, and the member if it is an archive


def open_clips(
    rows: Sequence[Clip | Skipped], channel: int | None = None, *, sure_bands: bool = True
) -> tuple[list[Item], list[Skipped]]:
    """`channel` is taken from every file that has several.

    sure_bands: a band that its file cannot hold is an error. Otherwise the clip is heard whole.
    """
    headers = headers_of((row.path, row.member) for row in rows if isinstance(row, Clip))
    opened = {file: header for file, header in headers.items() if isinstance(header, Header)}
    if channel not in (None, 1) and opened and all(h.channels == 1 for h in opened.values()):
        raise InputError(f"Every file is mono, so there is no channel {channel}. Drop --channel.")
    _tell_of_files({path / (member or ""): header for (path, member), header in opened.items()})
    items, skipped, overhanging = [], [], []
    for row in rows:
        if isinstance(row, Skipped):
            skipped.append(row)
        elif isinstance(header := headers[row.path, row.member], str):
            skipped.append(Skipped(row.id, header))
        else:
            clip = _on_channel(row, channel, header)
            if not sure_bands and clip.band_hz and clip.band_hz[0] >= header.sample_rate / 2:
                clip = replace(clip, band_hz=None)
            if _overhangs(clip, header):
                overhanging.append(clip.origin or clip.id)
                clip = replace(clip, offset_s=round(header.frames / header.sample_rate, 7))
            items.append(Item(clip, locate(clip, header)))
    if overhanging:
        log.warning(
            "A detector's window runs past the end of its recording, and is cut there, in %s: %s.",
            *(counted(len(overhanging), "row"), some_of(overhanging, 3)),
        )
    _tell_of_averaging(items, opened)
    return items, skipped


def with_distinct_names(rows: Sequence[Clip | Skipped]) -> list[Clip | Skipped]:
    """Tables in several folders may each name a file of their own alike, as recorders do.

    Those files are then named from the folder that they share, so that their clips' ids differ.
    """
    files = defaultdict(set)
    for row in rows:
        if isinstance(row, Clip) and row.name:
            files[row.name].add(row.path / (row.member or ""))
    namesakes = {name: paths for name, paths in files.items() if len(paths) > 1}
    whole = {p: Path(os.path.abspath(p)) for paths in namesakes.values() for p in paths}
    levels = zip(*(path.parent.parts for path in whole.values()), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [
        replace(row, name=Path(*whole[row.path / (row.member or "")].parts[shared:]).as_posix())
        if isinstance(row, Clip) and row.name in namesakes
        else row
        for row in rows
    ]


def headers_of(wanted: Iterable[_File]) -> dict[_File, Header | str]:
    """Each file's header, or why it cannot be read."""
    files, headers = list(dict.fromkeys(wanted)), {}
    with progress("Opening files", len(files)) as advance:
        for file, header in zip(files, ahead(_header, files, _THREADS), strict=True):
            headers[file] = header
            advance()
    return headers


def _overhangs(clip: Clip, header: Header) -> bool:
    length_s = header.frames / header.sample_rate
    across = (clip.onset_s or 0) < length_s < (clip.offset_s or 0) - OVERSHOOT_S
    # A program that scores its rows writes windows of one length, the last one too.
    scores = (*COLUMNS["score"].headings, "top1dist")
    return across and any(key(heading) in scores for heading in clip.extra)


def _on_channel(clip: Clip, channel: int | None, header: Header) -> Clip:
    if header.channels > 1:
        return replace(clip, channel=channel) if channel else clip
    # Raven names channel 1 of a mono file, which is the same clip as with no channel named.
    return replace(clip, channel=None) if clip.channel == 1 else clip


def _tell_of_files(headers: Mapping[Path, Header]) -> None:
    for flaw in dict.fromkeys(header.flaw for header in headers.values() if header.flaw):
        files = [file for file, header in headers.items() if header.flaw == flaw]
        verb = "is" if len(files) == 1 else "are"
        log.warning("%s %s %s: %s.", counted(len(files), "file"), verb, flaw, some_of(files))
    if expanded := [file for file, header in headers.items() if header.expansion > 1]:
        log.info(
            "GUANO metadata marks %s as time-expanded, such as %s. The sound is heard at its true "
            "speed, while times in tables stay those at which the file plays.",
            *(counted(len(expanded), "file"), expanded[0]),
        )


def _tell_of_averaging(
    items: Sequence[Item], headers: Mapping[tuple[Path, str | None], Header]
) -> None:
    warn_anew()
    files = dict.fromkeys((i.clip.path, i.clip.member) for i in items if i.clip.channel is None)
    averaged = [file[0] / (file[1] or "") for file in files if headers[file].channels > 1]
    if averaged:
        log.info(
            "The channels of %s are averaged, such as %s. --channel chooses one.",
            *(counted(len(averaged), "file"), averaged[0]),
        )


def _header(file: _File) -> Header | str:
    try:
        return read_header(*file)
    except UnusableAudio as problem:
        return str(problem)
