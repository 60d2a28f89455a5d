"""Whole recordings and their boxes. The page counts true seconds, also in time-expanded files."""

import threading
from pathlib import Path

from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, read_header
from bioembed.errors import InputError
from bioembed.project.columns import Listed, recording_list
from bioembed.review.desk import Desk
from bioembed.review.media import MOST_SAMPLES
from bioembed.review.walls import Json
from bioembed.tables.clips import Clip
from bioembed.tables.locating import locate

_MOST_LISTED = 300
_numbering = threading.Lock()


def listing(desk: Desk, search: str = "") -> Json:
    """Each recording goes by the id of one of its clips, so the page never sends a path."""
    found = [each for each in _listed(desk) if search.casefold() in each.name.casefold()]
    listed = [{"name": e.name, "id": e.id, "clips": e.clips} for e in found[:_MOST_LISTED]]
    return {"recordings": listed, "total": len(found)}


def recording(desk: Desk, id: str | None = None, number: int | None = None) -> Json:
    """The recording of a clip, or one that was opened before and may have no clips left."""
    if number is None:
        number = _opened(desk, desk.project.clips([str(id)])[0].audio)
    whole, project = desk.recordings[number], desk.project
    file = _file(whole)
    with project.unchanging():
        clips = project.clips(project.ids_in(file))
    return {
        "number": number,
        "name": next((e.name for e in _listed(desk) if e.path == str(file)), file.name),
        "seconds": whole.duration_s,
        "longestView": MOST_SAMPLES / whole.sample_rate,
        "boxes": [
            {
                "id": each.id,
                "onset": each.onset_s / whole.expansion,
                "offset": each.offset_s / whole.expansion,
                "type": each.type,
                "confirmed": each.confirmed,
                "rejected": each.rejected,
            }
            for each in clips
        ],
    }


def add_box(desk: Desk, number: int, onset: float, offset: float) -> Json:
    whole = desk.recordings[number]
    id = desk.project.add_box(_file(whole), *_as_played(whole, onset, offset))
    return {"summary": "Added a box", "id": id}


def resize(desk: Desk, id: str, onset: float, offset: float) -> Json:
    audio = desk.project.clips([id])[0].audio
    new = desk.project.resize(id, *_as_played(audio, onset, offset))
    return {"summary": "Resized a box" if new != id else None, "id": new}


def _listed(desk: Desk) -> list[Listed]:
    return desk.kept("recordings", desk.project.revision, lambda: recording_list(desk.project))


def _as_played(audio: Audio, onset: float, offset: float) -> tuple[float, float]:
    return round(onset * audio.expansion, 6), round(offset * audio.expansion, 6)


def _file(audio: Audio) -> Path:
    return Path(audio.path, audio.member or "")


def _opened(desk: Desk, audio: Audio) -> int:
    with _numbering:
        for number, each in enumerate(desk.recordings):
            if (_file(each), each.channel) == (_file(audio), audio.channel):
                return number
        try:
            header = read_header(audio.path, audio.member)
            if audio.sha256 not in ("", header.sha256):
                raise UnusableAudio("the file has changed since the project was made")
        except UnusableAudio as problem:
            raise InputError(
                f"Cannot show {_file(audio)}: {problem}. Run `bioembed project relocate` with "
                "the folder that now holds the recordings. Types can be edited all the same."
            ) from problem
        whole = Clip(path=audio.path, member=audio.member, channel=audio.channel)
        desk.recordings.append(locate(whole, header))
        return len(desk.recordings) - 1
