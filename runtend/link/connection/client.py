"""The monitor's HTTP API."""

import json
import socket
from typing import Any
from urllib.parse import quote

from runtend import __version__
from runtend.errors import RefusedError, UnreachableError
from runtend.link.connection.target import Target
from runtend.link.connection.transport import Transport, connect, over_loopback
from runtend.system.waiting import wait_until
from runtend.text.display import brief

START_TIMEOUT_S = 30
ANSWER_TIMEOUT_S = 10


class Client:
    def __init__(self, target: Target, transport: Transport | None = None) -> None:
        self.target = target
        self._transport = transport or (over_loopback if target.local else None)

    def call(self, method: str, path: str, body: bytes | dict[str, Any] | None = None, wait_s: float = 0) -> Any:
        """The decoded answer. Raises `UnreachableError` or `RefusedError`."""
        url, token = self.target.address()
        headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "User-Agent": f"runtend/{__version__}",
            "Runtend-Machine": quote(socket.gethostname(), errors="replace"),
        }
        if isinstance(body, dict):
            content = json.dumps(body).encode()
        else:
            content = body
        try:
            self._transport = self._transport or connect(url)
            status, answer = self._transport(method, url + path, headers, content, ANSWER_TIMEOUT_S + wait_s)
        except UnreachableError as error:
            raise UnreachableError(f"cannot reach {self.target.name}: {error}") from None
        return self._decode(status, answer)

    def wait_for_monitor(self) -> None:
        """For commands that cannot go on without it. Only a local monitor is worth waiting for."""
        if not (self.target.local and wait_until(self._answers, START_TIMEOUT_S)):
            self.call("GET", "/livez")

    def _answers(self) -> bool:
        try:
            self.call("GET", "/livez")
        except UnreachableError:
            return False
        return True

    def _decode(self, status: int, body: bytes) -> Any:
        try:
            answer = json.loads(body)
        except ValueError:
            answer = None
        if status < 300 and answer is not None:
            return answer
        if isinstance(answer, dict):
            problem = answer
        else:
            problem = {}
        detail = brief(str(problem.get("detail", "the answer is not runtend's")), 400)
        if 400 <= status < 500 and status not in (408, 429):
            bad_events = frozenset(problem.get("bad_events", ()))
            raise RefusedError(f"{self.target.name} refused: {detail} ({status})", status, bad_events)
        raise UnreachableError(f"cannot use {self.target.name}: {detail} ({status})")
