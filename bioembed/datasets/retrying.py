"""Ask a server again after a failure, and no sooner than it says."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException
from typing import TypeVar

from bioembed._util.text import duration_text

T = TypeVar("T")

log = logging.getLogger("bioembed")

_ATTEMPTS = 4
_LONGEST_WAIT_S = 600
# GitHub asks for a minute's rest after a 429 that names no time.
_WAIT_WHEN_LIMITED_S = 60


def retried(
    fetch: Callable[[], T],
    errors: tuple[type[Exception], ...] = (OSError, HTTPException),
    received: Callable[[], int] = lambda: 0,
) -> T:
    """`fetch()`, tried up to four times if it raises one of `errors`, unless the server refused.

    A wait that the server asks for is kept, up to ten minutes. A large file may break off many
    times, so the count starts again whenever `received()` grows.
    """
    failures, furthest = 0, received()
    while True:
        try:
            return fetch()
        except errors as error:
            failures = 1 if received() > furthest else failures + 1
            furthest = max(furthest, received())
            status, asked = _answer(error)[0], asked_wait(error)
            refused = status < 500 and status not in (408, 429) and asked is None
            if refused or failures == _ATTEMPTS or (asked or 0) > _LONGEST_WAIT_S:
                raise
            if asked is None and status == 429:
                asked = _WAIT_WHEN_LIMITED_S
            if asked:
                log.warning("The server is busy. Asking again in %s.", duration_text(asked))
            time.sleep(max(asked or 0, 0.25 * 2**failures))


def asked_wait(error: Exception) -> float | None:
    """The seconds after which the server invites another request, if it does."""
    headers = _answer(error)[1]
    # The server's own clock, since this machine's may be wrong.
    now = _moment(headers.get("Date", "")) or time.time()
    after = headers.get("Retry-After", "").strip()
    if after.isdecimal():
        return min(float(after), 1e9)
    until = _moment(after)
    reset = headers.get("X-RateLimit-Reset", "")  # GitHub's way
    if until is None and headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        until = float(reset)
    return None if until is None else min(max(until - now, 0), 1e9)


def _answer(error: Exception) -> tuple[int, Mapping[str, str]]:
    """The status and headers. urllib keeps them in the error, and other clients in its response."""
    response = getattr(error, "response", error)
    status = getattr(response, "status_code", None) or getattr(response, "status", None)
    return status if isinstance(status, int) else 500, getattr(response, "headers", None) or {}


def _moment(date: str) -> float | None:
    with suppress(ValueError, OverflowError):
        if parts := parsedate_tz(date):
            return mktime_tz(parts)
    return None
