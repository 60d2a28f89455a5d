"""Find similar clips, from a clip or from a file that is dropped on the page."""

import base64
import io
import tempfile
from pathlib import Path
from typing import Any

from bioembed.audio.files import UnusableAudio, decode, read_header
from bioembed.errors import InputError
from bioembed.project.search import Match
from bioembed.report.pictures import ROWS, picture_of
from bioembed.review.media import FAINT
from bioembed.review.session import ReviewSession
from bioembed.tables.clips import Clip
from bioembed.tables.locating import locate

MOST_UPLOAD_BYTES = 50_000_000
MOST_UPLOAD_SECONDS = 120
_MATCHES = 200
_WIDEST_PICTURE = 1200


def similar(session: ReviewSession, id: str) -> dict[str, Any]:
    session.project.clips([id])  # so that the text is never taken for a path
    return _listed(session.project.similar(id, _MATCHES))


def similar_to_file(session: ReviewSession, name: str, content: bytes) -> dict[str, Any]:
    """The file is not kept, so the answer holds its picture."""
    with tempfile.TemporaryDirectory(dir=session.scratch) as folder:
        clip = Clip(path=Path(folder, "query"), name=name)
        clip.path.write_bytes(content)
        try:
            audio = locate(clip, read_header(clip.path))
            if audio.duration_s > MOST_UPLOAD_SECONDS:
                raise UnusableAudio(f"it lasts over {MOST_UPLOAD_SECONDS} s")
            waveform = decode(audio)
        except UnusableAudio as problem:
            reason = str(problem).replace(str(clip.path), name)
            raise InputError(
                f"Cannot search with {name}: {reason}. Drop an audio file of one vocalization."
            ) from problem
        matches = session.project.similar(clip, _MATCHES)
    seconds = min(audio.duration_s, _WIDEST_PICTURE / session.pixels_per_second)
    size = 2 * max(round(seconds * session.pixels_per_second), 1), 2 * ROWS
    shown, stream = waveform[: round(seconds * audio.sample_rate)], io.BytesIO()
    picture_of(shown, audio.sample_rate, session.project.species, size, FAINT).save(stream, "PNG")
    picture = f"data:image/png;base64,{base64.b64encode(stream.getvalue()).decode()}"
    return {**_listed(matches), "picture": picture, "seconds": seconds}


def _listed(matches: list[Match]) -> dict[str, Any]:
    return {"similarities": {each.clip.id: round(each.similarity, 3) for each in matches}}
