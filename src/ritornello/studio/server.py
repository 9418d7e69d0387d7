"""Serving the studio, on loopback only."""

import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from ritornello.errors import RitornelloError

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8765


def listen(port: int | None) -> socket.socket:
    """A socket on this port. For None, on the usual one or else on any that is free."""
    if port is None:
        with suppress(RitornelloError):
            return listen(USUAL_PORT)
    try:
        listener = socket.create_server((LOOPBACK, port or 0))
    except OSError as error:
        raise RitornelloError(
            f"Port {port} is in use or not allowed. Choose another, or leave out --port."
        ) from error
    # Connections inherit this; without it a small reply can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}/"


def create_server(app: FastAPI) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=2
        )
    )
