"""The loopback ports on which the local monitor and its children listen."""

import os
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from runtend.errors import RuntendError

LOOPBACK = "127.0.0.1"
ANY_PORT = 0


def free_port(preferred: int = ANY_PORT) -> int:
    """Return the preferred port if it is free, or else any free one."""
    try:
        with socket.create_server((LOOPBACK, preferred)) as probe:
            return int(probe.getsockname()[1])
    except OSError:
        if preferred == ANY_PORT:
            raise
        return free_port()


def listen(port: int | None, previous_url: str | None) -> socket.socket:
    """Return the API's socket. Unless the user has named a port, it has the last monitor's, if that is free."""
    listener = _bind(port, previous_url)
    # asyncio leaves Nagle's algorithm on for a socket that it did not make, which costs each answer 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _bind(port: int | None, previous_url: str | None) -> socket.socket:
    if port is None and previous_url:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, urlsplit(previous_url).port or ANY_PORT))
    try:
        return socket.create_server((LOOPBACK, port or ANY_PORT))
    except OSError as error:
        raise RuntendError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None
