"""Find similar clips, from a clip or from a file that is dropped on the page."""

import base64
import io
import secrets

from bioembed.audio.files import UnusableAudio, decode, read_header
from bioembed.errors import InputError
from bioembed.report.pictures import ROWS, picture_of
from bioembed.review.columns import Filter, shown_ids
from bioembed.review.media import FAINT
from bioembed.review.session import Json, ReviewSession
from bioembed.review.walls import clips
from bioembed.tables.clips import Clip
from bioembed.tables.locating import locate

MOST_UPLOAD_BYTES = 50_000_000
MOST_UPLOAD_SECONDS = 120
_MATCHES = 200
_WIDEST_PICTURE = 1200


def similar(session: ReviewSession, id: str, only: Filter | None = None) -> Json:
    session.project.clips([id])  # so that the text is never taken for a path
    (clip,) = clips(session, [id])["clips"]
    return {"name": clip["file"], "clip": clip, **_matches(session, id, only)}


def upload(session: ReviewSession, name: str, content: bytes) -> Json:
    """It is kept until the server stops, for a search under another filter or after a reload."""
    clip = Clip(path=session.scratch / secrets.token_hex(8), name=name)
    clip.path.write_bytes(content)
    try:
        audio = locate(clip, read_header(clip.path))
        if audio.duration_s > MOST_UPLOAD_SECONDS:
            raise UnusableAudio(f"it lasts over {MOST_UPLOAD_SECONDS} s")
        decode(audio)
    except UnusableAudio as problem:
        clip.path.unlink()
        reason = str(problem).replace(str(clip.path), name)
        raise InputError(
            f"Cannot search with {name}: {reason}. Drop an audio file of one vocalization."
        ) from problem
    session.uploads.append(clip)
    return {"number": session.uploads.index(clip)}


def similar_to_upload(session: ReviewSession, number: int, only: Filter | None = None) -> Json:
    clip = session.uploads[number]
    audio = locate(clip, read_header(clip.path))
    seconds = min(audio.duration_s, _WIDEST_PICTURE / session.pixels_per_second)
    size = 2 * max(round(seconds * session.pixels_per_second), 1), 2 * ROWS
    shown, stream = decode(audio)[: round(seconds * audio.sample_rate)], io.BytesIO()
    picture_of(shown, audio.sample_rate, session.species, size, FAINT).save(stream, "PNG")
    picture = f"data:image/png;base64,{base64.b64encode(stream.getvalue()).decode()}"
    found = _matches(session, clip, only)
    return {"name": clip.name, "picture": picture, "seconds": seconds, **found}


def _matches(session: ReviewSession, query: str | Clip, only: Filter | None) -> Json:
    matches = session.project.similar(query, _MATCHES, among=shown_ids(session, only))
    return {"similarities": {each.clip.id: round(each.similarity, 3) for each in matches}}
