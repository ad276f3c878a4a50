"""Named errors for the agent's tools."""

from collections.abc import Callable
from typing import TypeVar

from runtend.compat import FutureTimeoutError
from runtend.errors import RefusedError, RuntendError
from runtend.system.waiting import within

T = TypeVar("T")

MONITOR_WAIT_S = 6


class ToolError(Exception):
    def __init__(self, name: str, words: str) -> None:
        super().__init__(f"{name}: {words}")


def from_monitor(session: str, fetch: Callable[[], T]) -> T:
    try:
        return within(MONITOR_WAIT_S, fetch)
    except (RuntendError, FutureTimeoutError) as error:
        unknown = isinstance(error, RefusedError) and error.status == 404
        if unknown:
            words = "it does not know this session yet"
        else:
            words = str(error) or "no answer"
        raise ToolError("MONITOR_UNAVAILABLE", f"{words}. The session's id is {session}") from None
