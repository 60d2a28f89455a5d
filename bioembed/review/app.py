"""The routes, and how their errors reach the page."""

import json
import logging
import mimetypes
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from bioembed.audio.files import UnusableAudio
from bioembed.errors import BioembedError, InputError, describe_error
from bioembed.project.store import StaleError
from bioembed.review import (
    asking,
    atlas,
    blind,
    editing,
    media,
    overview,
    recordings,
    results,
    scores,
    search,
    walls,
)
from bioembed.review.guard import Guard
from bioembed.review.session import ReviewSession

log = logging.getLogger("bioembed")

Handler = Callable[..., Any]  # takes the session and the page's arguments; gives JSON or a response

_HERE = Path(__file__).parent
_GET: dict[str, Handler] = {
    "revision": overview.revision,
    "picture/{id}": media.clip_picture,
    "sound/{id}": media.clip_sound,
    "recording-picture/{id}": media.recording_picture,
    "recording-sound/{id}": media.recording_sound,
    "figure/{number:int}": results.figure,
    "precision": scores.figure,
    "download/{name}": results.download,
}
_POST: dict[str, Handler] = {
    "overview": overview.overview,
    "wall": walls.wall,
    "clips": walls.clips,
    "home": walls.home,
    "edit": editing.edit,
    "split-preview": editing.split_preview,
    "cut-preview": editing.cut_preview,
    "hidden-in-cut": editing.hidden_in_cut,
    "nearest-types": editing.nearest_types,
    "question": asking.question,
    "map": atlas.points,
    "map-types": atlas.types,
    "columns": atlas.column_names,
    "column": atlas.column,
    "similar": search.similar,
    "similar-to-upload": search.similar_to_upload,
    "recordings": recordings.listing,
    "recording": recordings.recording,
    "measure": results.measured,
    "export": results.export,
    "score-sample": scores.sample,
    "agreement": blind.agreement,
    "blind-start": blind.start,
    "blind-sample": blind.sample,
    "blind-name": blind.name,
    "blind-end": blind.end,
}
# All others are refused during a blind check, so a new route cannot give a type away.
_BLIND: set[Handler] = {
    *(overview.revision, overview.overview, media.clip_picture, media.clip_sound),
    *(blind.sample, blind.name, blind.end),
}


def make_app(session: ReviewSession, token: str) -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # the registry of Windows may say otherwise
    page = (_HERE / "page" / "index.html").read_text("utf-8").replace("/TOKEN/", f"/{token}/")
    routes = [
        *(Route(f"/api/{path}", _endpoint(session, each, _query)) for path, each in _GET.items()),
        *(
            Route(f"/api/{path}", _endpoint(session, each, _json), methods=["POST"])
            for path, each in _POST.items()
        ),
        Route("/api/upload", _endpoint(session, search.upload, _file), methods=["POST"]),
        Mount("/page", StaticFiles(directory=_HERE / "page")),
        Mount("/shared", StaticFiles(directory=_HERE.parent / "report" / "page")),
    ]
    top = [Route("/", lambda _: HTMLResponse(page)), Mount(f"/{token}", routes=routes)]
    return Guard(Starlette(routes=top), token)


def _endpoint(
    session: ReviewSession,
    handler: Handler,
    arguments_of: Callable[[Request], Awaitable[dict[str, Any]]],
) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        if session.check is not None and handler not in _BLIND:
            return _as_json({"error": "A blind check is going on. Finish it first."}, 423)
        try:
            found = await run_in_threadpool(handler, session, **await arguments_of(request))
        except Exception as error:
            return _failure(error)
        return found if isinstance(found, Response) else _as_json(found)

    return answer


async def _query(request: Request) -> dict[str, Any]:
    numbers = {name: float(value) for name, value in request.query_params.items()}
    return {**numbers, **request.path_params}


async def _json(request: Request) -> dict[str, Any]:
    return dict(json.loads(await _body(request)))


async def _file(request: Request) -> dict[str, Any]:
    return {"name": request.query_params.get("name", "sound"), "content": await _body(request)}


async def _body(request: Request) -> bytes:
    length = request.headers.get("content-length")
    if length is None or int(length) > search.MOST_UPLOAD_BYTES:
        raise InputError(
            f"An upload must state its size, and hold at most {search.MOST_UPLOAD_BYTES // 10**6} "
            "MB. Cut out the sound that you are looking for."
        )
    return await request.body()


def _failure(error: Exception) -> Response:
    if isinstance(error, StaleError):
        text = "The project was changed elsewhere, so this edit was not made. Look again."
        return _as_json({"error": text}, 409)
    if isinstance(error, UnusableAudio):
        return _as_json({"error": f"The audio cannot be used: {error}."}, 404)
    if isinstance(error, BioembedError):
        return _as_json({"error": str(error)}, 400)
    log.debug("The traceback:", exc_info=error)
    text = f"{describe_error(error)}. Set BIOEMBED_DEBUG=1 to see where this happened."
    malformed = isinstance(error, TypeError | ValueError | LookupError)
    return _as_json({"error": text}, 400 if malformed else 500)


def _as_json(content: object, status: int = 200) -> Response:
    """In ASCII, because a file's name need not be valid Unicode."""
    text = json.dumps(content, separators=(",", ":"))
    return Response(text, status, media_type="application/json")
