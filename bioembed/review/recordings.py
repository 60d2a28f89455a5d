"""Whole recordings and their boxes. The page counts true seconds, also in time-expanded files."""

import threading
from pathlib import Path

from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, read_header
from bioembed.errors import InputError
from bioembed.project.reading import ListedRecording
from bioembed.review.media import MOST_SAMPLES
from bioembed.review.session import ReviewSession
from bioembed.review.walls import Json
from bioembed.tables.clips import Clip
from bioembed.tables.locating import locate

_MOST_LISTED = 300
_numbering = threading.Lock()


def listing(session: ReviewSession, search: str = "") -> Json:
    """Each recording goes by the id of one of its clips, so the page never sends a path."""
    found = [each for each in _listed(session) if search.casefold() in each.name.casefold()]
    listed = [{"name": e.name, "id": e.id, "clips": e.clips} for e in found[:_MOST_LISTED]]
    return {"recordings": listed, "total": len(found)}


def recording(session: ReviewSession, id: str | None = None, number: int | None = None) -> Json:
    """The recording of a clip, or one that was opened before and may have no clips left."""
    if number is None:
        number = _opened(session, session.project.clips([str(id)])[0].audio)
    whole, project = session.recordings[number], session.project
    file = _file(whole)
    with project.unchanging():
        clips = project.clips(project.ids_in(file))
    return {
        "number": number,
        "name": next((e.name for e in _listed(session) if e.path == str(file)), file.name),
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


def add_box(session: ReviewSession, number: int, onset: float, offset: float) -> Json:
    whole = session.recordings[number]
    id = session.project.add_box(_file(whole), *_as_played(whole, onset, offset))
    return {"summary": "Added a box", "id": id}


def resize(session: ReviewSession, id: str, onset: float, offset: float) -> Json:
    audio = session.project.clips([id])[0].audio
    new = session.project.resize(id, *_as_played(audio, onset, offset))
    return {"summary": "Resized a box" if new != id else None, "id": new}


def _listed(session: ReviewSession) -> list[ListedRecording]:
    return session.cached(
        "recordings", session.project.revision, lambda: sorted(session.project.recording_list())
    )


def _as_played(audio: Audio, onset: float, offset: float) -> tuple[float, float]:
    return round(onset * audio.expansion, 6), round(offset * audio.expansion, 6)


def _file(audio: Audio) -> Path:
    return Path(audio.path, audio.member or "")


def _opened(session: ReviewSession, audio: Audio) -> int:
    with _numbering:
        for number, each in enumerate(session.recordings):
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
        session.recordings.append(locate(whole, header))
        return len(session.recordings) - 1
