"""Whole recordings and their boxes. The page counts true seconds, also in time-expanded files.

A recording goes by an id, so the page never sends a path.
"""

from pathlib import Path

from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio, read_header
from bioembed.errors import InputError
from bioembed.project.recordings import ListedRecording
from bioembed.review.media import MOST_SAMPLES
from bioembed.review.session import Json, ReviewSession
from bioembed.tables.clips import Clip
from bioembed.tables.groups import in_order
from bioembed.tables.locating import locate

_MOST_LISTED = 300


def listing(session: ReviewSession, search: str = "", around: str | None = None) -> Json:
    """Of a long list, the part around the recording `around`."""
    found = [each for each in _listed(session) if search.casefold() in each.name.casefold()]
    path = around and str(_file(session.project.whole_recording(around)[0]))
    place = next((n for n, each in enumerate(found) if each.path == path), 0)
    first = max(min(place - _MOST_LISTED // 2, len(found) - _MOST_LISTED), 0)
    listed = [{"name": e.name, "id": e.id, "clips": e.clips} for e in found[first:][:_MOST_LISTED]]
    return {"recordings": listed, "total": len(found)}


def recording(session: ReviewSession, id: str) -> Json:
    whole, project = _whole(session, id), session.project
    file = _file(whole)
    with project.unchanging():
        clips = project.clips(project.ids_in(file))
    return {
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


def add_box(session: ReviewSession, recording: str, onset: float, offset: float) -> Json:
    whole = _whole(session, recording)
    id = session.project.add_box(_file(whole), *_as_played(whole, onset, offset))
    return {"summary": "Added a box", "id": id}


def resize(session: ReviewSession, id: str, onset: float, offset: float) -> Json:
    new = session.project.resize(id, *_as_played(session.project.audio_of(id), onset, offset))
    return {"summary": "Resized a box" if new != id else None, "id": new}


def _listed(session: ReviewSession) -> list[ListedRecording]:
    def by_name() -> list[ListedRecording]:
        return sorted(session.project.recording_list(), key=lambda each: in_order(each.name))

    return session.cached("recordings", session.project.revision, by_name)


def _as_played(audio: Audio, onset: float, offset: float) -> tuple[float, float]:
    return round(onset * audio.expansion, 6), round(offset * audio.expansion, 6)


def _file(sound: Audio | Clip) -> Path:
    return Path(sound.path, sound.member or "")


def _whole(session: ReviewSession, id: str) -> Audio:
    whole, sha256 = session.project.whole_recording(id)
    if id not in session.recordings or session.recordings[id].path != whole.path:
        try:
            header = read_header(whole.path, whole.member)
            if sha256 not in ("", header.sha256):
                raise UnusableAudio("the file has changed since the project was made")
        except UnusableAudio as problem:
            raise InputError(
                f"Cannot show {_file(whole)}: {problem}. Run `bioembed project relocate` with "
                "the folder that now holds the recordings. Types can be edited all the same."
            ) from problem
        session.recordings[id] = locate(whole, header)
    return session.recordings[id]
