"""Serve a project on loopback until the user stops it."""

import os
import secrets
import socket
from collections.abc import Callable
from contextlib import closing, suppress

import uvicorn

from bioembed.errors import InputError
from bioembed.project.project import Project
from bioembed.review.app import make_app
from bioembed.review.session import ReviewSession

_HOST = "127.0.0.1"


def serve(project: Project, port: int, announce: Callable[[str], object]) -> None:
    """Port 0 is any free one. `announce` gets the address once it can be opened."""
    token = secrets.token_urlsafe(24)
    with listening(port) as listener, closing(ReviewSession(project)) as session:
        server = server_of(session, token)
        with suppress(KeyboardInterrupt):
            announce(f"http://{_HOST}:{listener.getsockname()[1]}/?token={token}")
            server.run([listener])


def server_of(session: ReviewSession, token: str) -> uvicorn.Server:
    config = uvicorn.Config(
        make_app(session, token),
        log_config=None,
        log_level="critical",
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)


def listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Choose another "
            "--port, or leave it out."
        ) from error
    # Connections inherit this. Without it, small answers wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
