"""When, where and by what a file was recorded, as its metadata or its name says."""

import io
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath
from typing import BinaryIO

import soundfile
from dateutil.parser import isoparse

from bioembed._util.archives import ARCHIVE_ERRORS, read_member
from bioembed.audio.decoding.containers import read_chunks
from bioembed.audio.excerpt import Audio

_AUDIOMOTH = re.compile(
    r"Recorded at (?P<time>\d\d:\d\d:\d\d)(?P<fraction>\.\d+)? (?P<day>\d\d)/(?P<month>\d\d)/"
    r"(?P<year>\d{4}) \(UTC(?:(?P<sign>[+-])(?P<hours>\d+)(?::(?P<minutes>\d\d))?)?\)"
    r"(?: by AudioMoth (?P<serial>\w+))?"
)
# As AudioMoth, Song Meter, Swift and most others name their files. A bare `-0100` may be a count.
_IN_A_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)"
    r"[T_$ -]?(\d\d)[-_:.h]?(\d\d)[-_:.m]?(\d\d)(?!\d)"
    r"(?:_?\(?(Z(?![A-Za-z])|(?:\+|(?<=[_(])-)[01]\d(?:00|30|45)(?!\d)))?"
)
_SOUNDTRAP = re.compile(r"\d+\.(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)()")


@dataclass(frozen=True)
class Metadata:
    """`start` has a time zone only if the file states one. `place` is latitude and longitude."""

    start: datetime | None = None
    recorder: str | None = None
    place: tuple[float, float] | None = None


def metadata_of(audio: Audio) -> Metadata:
    """GUANO comes first, then an AudioMoth's comment, then the name."""
    guano: dict[str, str] = {}
    comment = ""
    with suppress(OSError, soundfile.SoundFileError, *ARCHIVE_ERRORS), _opened(audio) as stream:
        chunks = read_chunks(stream)
        lines = chunks.guano.decode(errors="replace").strip("\0").splitlines() if chunks else []
        # The library stops at one faulty line, and drops the time zone of some.
        guano = {name.strip(): text.strip() for name, _, text in (n.partition(":") for n in lines)}
        stream.seek(0)
        with soundfile.SoundFile(stream) as sound:
            comment = sound.comment
    moth = _AUDIOMOTH.search(comment)
    written = guano.get("Timestamp", ""), moth and _of_audiomoth(moth), _of_name(audio)
    return Metadata(
        start=next(filter(None, (_moment(text) for text in written if text)), None),
        recorder=guano.get("Serial") or (moth["serial"] if moth else None),
        place=_place(guano.get("Loc Position", "")),
    )


def _opened(audio: Audio) -> BinaryIO:
    if audio.member is None:
        return audio.path.open("rb")
    return io.BytesIO(read_member(audio.path, audio.member))


def _of_audiomoth(said: re.Match[str]) -> str:
    zone = f"{said['sign'] or '+'}{int(said['hours'] or 0):02}:{said['minutes'] or '00'}"
    return said.expand(r"\g<year>-\g<month>-\g<day>T\g<time>\g<fraction>") + zone


def _of_name(audio: Audio) -> str | None:
    stem = PurePath(audio.member or audio.path).stem
    if found := _SOUNDTRAP.fullmatch(stem):
        return "20{}-{}-{}T{}:{}:{}".format(*found.groups())
    found = _IN_A_NAME.search(stem)
    return found and "{}-{}-{}T{}:{}:{}{}".format(*found.groups(""))


def _moment(text: str) -> datetime | None:
    """A recorder whose clock was never set starts in 1970."""
    with suppress(ValueError, OverflowError):
        moment: datetime = isoparse(text)
        if ":" in text and moment.year > 1970:
            return moment
    return None


def _place(text: str) -> tuple[float, float] | None:
    with suppress(ValueError):
        latitude, longitude = map(float, text.split())
        if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
            return latitude, longitude
    return None
