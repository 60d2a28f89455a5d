"""Only the browser that was given the address gets an answer."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port will do, because an SSH tunnel may end at another one.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; media-src 'self' blob:; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The page is `/?token=TOKEN`, and all else lies below `/TOKEN/`.

    A cookie would also be sent to every other server on this machine, so none is used.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        refusal = self._refusal(scope)
        app = self._app if refusal is None else PlainTextResponse(refusal, 403)
        await app(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            return "bioembed review answers only at 127.0.0.1. From elsewhere, use an SSH tunnel."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return "bioembed review answers only its own page."
        given = scope["path"].removeprefix("/").partition("/")[0]
        given = given or QueryParams(scope["query_string"]).get("token", "")
        if not secrets.compare_digest(given.encode(errors="replace"), self._token):
            return "Open the whole address that `bioembed review` printed, with its token."
        return None
