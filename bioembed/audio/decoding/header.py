"""What an audio file really holds, and which decoder reads it rightly."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import soundfile

from bioembed._util import limits
from bioembed.audio.decoding import ffmpeg
from bioembed.audio.decoding.containers import Chunks, read_chunks, read_flac_end, read_ogg_pages
from bioembed.audio.decoding.sndfile import SAMPLE_BYTES, Sound, reaches_its_end
from bioembed.audio.excerpt import Decoder

CUT_SHORT = "cut short (the header promises more than is there), so what is left is read"
STALE = "longer than the header says, and read to the end"
UNREAD = "longer than the header says, and read only that far; save it anew to read the rest"
DAMAGED = "damaged in places, which are read as silence"

_LENGTH_UNKNOWN = 1 << 62
# libsndfile lands late when it seeks into an Ogg Vorbis file's last page, or just before it.
_VORBIS_BLOCK = 8192
_MP3_FRAME = 1152
# libsndfile's code for a broken MP3, whose text says that the file does not exist.
_NO_MP3 = 7
# No detector's slowed-down output is faster than this.
_FASTEST_EXPANDED = 96_000


@dataclass(frozen=True, slots=True)
class Header:
    """`frames` counts what the file holds, and `promised` is libsndfile's count where it is more.

    `sample_rate` is the one at which the file plays. It was recorded `expansion` times faster.
    `flaw` is what a warning should say of the file. `Audio` explains `decoder` and `seek_limit`.
    """

    sample_rate: int
    frames: int
    channels: int
    sha256: str = ""
    promised: int = 0
    flaw: str = ""
    expansion: int = 1
    decoder: Decoder = "libsndfile"
    seek_limit: int | None = None


def examine(source: Path | BinaryIO, stream: BinaryIO) -> Header:
    """`stream` is `source`, opened."""
    chunks = read_chunks(stream)
    stream.seek(0)
    try:
        sound = Sound(source)
    except soundfile.SoundFileError as refusal:
        try:
            header = _by_ffmpeg(source)
        except ValueError:
            if getattr(refusal, "code", None) == _NO_MP3:
                raise ValueError("Format not recognised") from None
            raise refusal from None
        return _of_chunks(header, chunks, subtype="") if chunks else header
    with sound:
        header = Header(sound.samplerate, sound.frames, sound.channels)
        if chunks:
            return _of_chunks(header, chunks, sound.subtype)
        if sound.format == "FLAC":
            end = read_flac_end(stream, sound.frames)
            whole = end.agrees and (end.whole or reaches_its_end(sound))
            return header if whole else _of_odd_flac(header, source)
        if sound.format == "OGG":
            return _of_ogg(header, source, stream, sound.subtype)
        return _of_mp3(header, source) if sound.format == "MP3" else header


def _by_ffmpeg(source: Path | BinaryIO) -> Header:
    found = ffmpeg.seek_index(source)
    cut_short = found.promised > found.frames + found.sample_rate // 10
    flaw = DAMAGED if found.damaged else CUT_SHORT if cut_short else ""
    return Header(found.sample_rate, found.frames, found.channels, flaw=flaw, decoder="ffmpeg")


def _of_chunks(header: Header, chunks: Chunks, subtype: str) -> Header:
    if chunks.guano:
        header = replace(header, expansion=_expansion(chunks.guano, header.sample_rate))
    if chunks.stale and subtype in SAMPLE_BYTES:
        frames = chunks.held // (SAMPLE_BYTES[subtype] * header.channels)
        return replace(header, frames=frames, flaw=STALE, decoder="raw")
    if chunks.stale or chunks.joined:
        return replace(header, flaw=UNREAD)
    return replace(header, flaw=CUT_SHORT) if chunks.cut_short else header


def _expansion(metadata: bytes, sample_rate: int) -> int:
    """GUANO's `TE`. Its `Samplerate` is the true one, and some writers put that in the header."""
    from guano import GuanoFile

    # Only these lines are parsed, so that a fault in another cannot hide them.
    lines = metadata.decode(errors="replace").splitlines()
    wanted = [line for line in lines if line.strip().startswith(("TE:", "Samplerate:"))]
    tags = GuanoFile.from_string("\n".join(wanted), strict=False)
    try:
        factor = float(tags.get("TE", 1))
    except (ValueError, OverflowError):
        factor = 0
    if tags.get("Samplerate") == sample_rate > _FASTEST_EXPANDED or tags.get("TE") == 0:
        return 1
    if not (1 <= factor <= limits.MOST_SAMPLE_RATE and factor.is_integer()):
        raise ValueError(f"its GUANO time expansion is '{tags.get('TE')}', not a whole number")
    return int(factor)


def _of_odd_flac(claimed: Header, source: Path | BinaryIO) -> Header:
    """A FLAC file that was streamed states no length, which is no flaw."""
    header = _by_ffmpeg(source)
    if claimed.frames >= _LENGTH_UNKNOWN or claimed.frames in (0, header.frames):
        return header
    if claimed.frames < header.frames:
        return replace(header, flaw=STALE)
    return replace(header, flaw=CUT_SHORT, promised=claimed.frames)


def _of_ogg(header: Header, source: Path | BinaryIO, stream: BinaryIO, subtype: str) -> Header:
    pages = read_ogg_pages(stream)
    if pages.joined or not 0 < header.frames < _LENGTH_UNKNOWN:
        header = _by_ffmpeg(source)
    elif subtype == "VORBIS":
        header = replace(header, seek_limit=max(header.frames - pages.last_page - _VORBIS_BLOCK, 0))
    return replace(header, flaw=CUT_SHORT) if pages.cut_short else header


def _of_mp3(header: Header, source: Path | BinaryIO) -> Header:
    """libsndfile stops at the length in the first part's index, or at its guess."""
    try:
        frames, indexed = ffmpeg.mp3_frames(source)
    except ValueError:  # as for a free bit rate, which only libsndfile reads
        return header
    if frames > header.frames + indexed * _MP3_FRAME:
        return _by_ffmpeg(source)
    if frames >= header.frames:
        return header
    flaw = CUT_SHORT if indexed and header.frames - frames > _MP3_FRAME else ""
    return replace(header, frames=frames, promised=header.frames, flaw=flaw)
