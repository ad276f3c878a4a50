"""A client of Codex's local daemon. Its API is experimental, so every failure just means that there is no daemon."""

import itertools
import json
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import unix_connect

from runtend import __version__
from runtend.compat import FutureTimeoutError

log = logging.getLogger(__name__)

ANSWER_S = 3
UNWANTED_NOTIFICATIONS = [
    "hook/started",
    "hook/completed",
    "thread/tokenUsage/updated",
    "account/rateLimits/updated",
    "item/agentMessage/delta",
    "item/reasoning/textDelta",
    "item/reasoning/summaryTextDelta",
    "turn/diff/updated",
]


class DaemonError(Exception):
    """The daemon is not there, or did not do what was asked."""


class Daemon:
    def __init__(self, codex_home: Path, heard: Callable[[dict[str, Any]], None] = lambda _: None) -> None:
        """`heard` is given each of the daemon's notifications and requests, on a thread of its own.

        A request, such as an approval, is the user's to answer, and this client has no way to do so.
        """
        path = (codex_home / "app-server-control/app-server-control.sock").resolve()
        try:
            self._socket = unix_connect(str(path), compression=None, max_size=None, open_timeout=ANSWER_S).__enter__()
        except (OSError, WebSocketException, AttributeError) as error:  # Windows has no AF_UNIX.
            raise DaemonError(str(error)) from None
        self._heard = heard
        self._numbers = itertools.count(1)
        self._answers: dict[int, Future[dict[str, Any]]] = {}
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

        self.ask(
            "initialize",
            clientInfo={"name": "runtend", "version": __version__},
            capabilities={"experimentalApi": True, "optOutNotificationMethods": UNWANTED_NOTIFICATIONS},
        )
        self._socket.send(json.dumps({"method": "initialized"}))

    @property
    def connected(self) -> bool:
        return self._listener.is_alive()

    def ask(self, method: str, **parameters: Any) -> Any:
        number = next(self._numbers)
        self._answers[number] = Future()
        try:
            self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
            return self._answers[number].result(ANSWER_S)["result"]
        except (FutureTimeoutError, KeyError, OSError, WebSocketException) as error:
            raise DaemonError(f"{method} failed") from error
        finally:
            del self._answers[number]

    def close(self) -> None:
        self._socket.close()

    def _listen(self) -> None:
        try:
            for frame in self._socket:
                self._take(json.loads(frame))
        except (OSError, WebSocketException):
            log.debug("the connection to Codex's daemon has ended", exc_info=True)

    def _take(self, message: dict[str, Any]) -> None:
        if "method" in message:
            self._heard(message)
            return
        answer = self._answers.get(message.get("id", 0))
        if answer:
            answer.set_result(message)
