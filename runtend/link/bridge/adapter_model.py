"""The host's model, where the adapter can call it from inside the host."""

from concurrent.futures import Future

from runtend.compat import FutureTimeoutError
from runtend.link.bridge.orders import CallModel, WriteOrder
from runtend.link.bridge.protocol import ModelWrote
from runtend.link.sessions.host_judge import HostCallError, Written
from runtend.link.watch import new_id
from runtend.protocol.events import Seconds


class AdapterModel:
    def __init__(self, write: WriteOrder) -> None:
        self._write = write
        self._calls: dict[str, Future[ModelWrote]] = {}

    def ask(self, system: str, text: str, timeout_s: Seconds) -> Written:
        """Return what the model wrote. Raise `HostCallError` if it failed or was too slow."""
        name = new_id("ask")
        call: Future[ModelWrote] = Future()
        self._calls[name] = call
        self._write(CallModel(id=name, system=system, text=text, timeout_s=timeout_s))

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
        """Hand an answer to the call that waits for it, if that has not given up."""
        call = self._calls.get(wrote.id)
        if call:
            call.set_result(wrote)
