"""Asks the monitor for its line."""

import _socket  # `socket` adds only enums to it, and a tenth of the time that we have.
import time
from contextlib import closing

from runtend.cli.status.line.address import Address

PATH = "/v1/glance/line"
PATIENCE_S = 3
MAX_BYTES = 4096
NO_ANSWER = "no answer"
OK = 200
UNAUTHORIZED = 401


def ask_nearby(address: Address, wait_s: float) -> str | None:
    """Return the words for a monitor on loopback, or None if it takes longer than this.

    The request is written by hand, because to import `http.client` takes longer than all the rest.
    """
    host = address.url.removeprefix("http://")
    request = f"GET {PATH} HTTP/1.0\r\nHost: {host}\r\nAuthorization: Bearer {address.token}\r\n\r\n"
    try:
        answer = _exchange(int(host.rpartition(":")[2]), request.encode(), wait_s)
    except TimeoutError:
        return None
    except (OSError, OverflowError):
        if host.startswith("localhost"):
            return None  # It may listen on IPv6 alone.
        return NO_ANSWER

    head, _, body = answer.partition(b"\r\n\r\n")
    status = head.partition(b" ")[2][:3]
    if not status.isdigit():
        return NO_ANSWER
    return _words(int(status), body)


def _exchange(port: int, request: bytes, wait_s: float) -> bytes:
    deadline = time.monotonic() + wait_s
    answer = b""
    with closing(_socket.socket()) as connection:
        connection.settimeout(wait_s)
        connection.connect(("127.0.0.1", port))
        connection.sendall(request)
        while len(answer) < MAX_BYTES:
            left_s = deadline - time.monotonic()
            if left_s <= 0:
                raise TimeoutError
            connection.settimeout(left_s)
            more = connection.recv(MAX_BYTES)
            if not more:
                break
            answer += more
    return answer


def ask_patiently(address: Address) -> str:
    """Return the words for any monitor, through the proxy and with the certificates that a link would use."""
    from runtend.errors import UnreachableError
    from runtend.link.connection.transport import connect

    headers = {"Authorization": f"Bearer {address.token}"}
    try:
        status, body = connect(address.url)("GET", address.url + PATH, headers, None, PATIENCE_S)
    except (UnreachableError, ValueError):
        return NO_ANSWER
    return _words(status, body)


def _words(status: int, body: bytes) -> str:
    if status == UNAUTHORIZED:
        return "token refused"
    if status != OK or not body[:1].isalnum():  # A proxy's page begins with `<`.
        return NO_ANSWER
    return body[:MAX_BYTES].decode(errors="replace")
