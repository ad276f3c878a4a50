"""A client of Codex's local daemon. Its API is experimental, so every failure just means that there is none."""

import itertools
import json
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import unix_connect

from runtend import __version__
from runtend.compat import FutureTimeoutError

ANSWER_S = 3
UNWANTED = [
    *("hook/started", "hook/completed", "thread/tokenUsage/updated", "account/rateLimits/updated"),
    *("item/agentMessage/delta", "item/reasoning/textDelta", "item/reasoning/summaryTextDelta", "turn/diff/updated"),
]


class DaemonError(Exception):
    pass


class Daemon:
    def __init__(self, codex_home: Path, notified: Callable[[str, dict[str, Any]], None]) -> None:
        path = (codex_home / "app-server-control/app-server-control.sock").resolve()
        try:
            self._socket = unix_connect(str(path), compression=None, max_size=None, open_timeout=ANSWER_S).__enter__()
        except (OSError, WebSocketException, AttributeError) as error:  # Windows has no AF_UNIX.
            raise DaemonError(str(error)) from None
        self._notified = notified
        self._numbers = itertools.count(1)
        self._answers: dict[int, Future[dict[str, Any]]] = {}
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        client = {"name": "runtend", "version": __version__}
        self.ask(
            "initialize",
            clientInfo=client,
            capabilities={"experimentalApi": True, "optOutNotificationMethods": UNWANTED},
        )
        self._socket.send(json.dumps({"method": "initialized"}))

    @property
    def connected(self) -> bool:
        return self._listener.is_alive()

    def ask(self, method: str, **parameters: Any) -> Any:
        number = next(self._numbers)
        answer = self._answers[number] = Future()
        try:
            self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
            return answer.result(ANSWER_S)["result"]
        except (FutureTimeoutError, KeyError, OSError, WebSocketException):
            raise DaemonError(f"{method} failed") from None
        finally:
            del self._answers[number]

    def close(self) -> None:
        self._socket.close()

    def _listen(self) -> None:
        with suppress(OSError, WebSocketException):
            for frame in self._socket:
                message = json.loads(frame)
                if "method" not in message:
                    self._answers.get(message.get("id"), Future()).set_result(message)
                elif "id" not in message:  # One with an id is a question, such as an approval, and is the user's.
                    self._notified(message["method"], message.get("params") or {})
