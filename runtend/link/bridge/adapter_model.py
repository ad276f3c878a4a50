"""The host's model, where the adapter can call it from inside the host."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from runtend.compat import FutureTimeoutError
from runtend.link.bridge.protocol import ModelWrote
from runtend.link.sessions.host_judge import HostCallError, Written
from runtend.link.watch import new_id
from runtend.protocol.events import Seconds


class AdapterModel:
    def __init__(self, write: Callable[[dict[str, Any]], None]) -> None:
        self._write = write
        self._calls: dict[str, Future[ModelWrote]] = {}

    def ask(self, system: str, text: str, timeout_s: Seconds) -> Written:
        call = self._calls[name := new_id("ask")] = Future()
        self._write({"op": "ask", "id": name, "system": system, "text": text, "timeout_s": timeout_s})
        try:
            wrote = call.result(timeout_s)
        except FutureTimeoutError:
            raise HostCallError("the host did not answer in time", "slow") from None
        finally:
            del self._calls[name]
        if wrote.error is not None:
            raise HostCallError(wrote.error)
        return Written(wrote.text, wrote.tokens, wrote.model)

    def hear(self, wrote: ModelWrote) -> None:
        if call := self._calls.get(wrote.id):
            call.set_result(wrote)
