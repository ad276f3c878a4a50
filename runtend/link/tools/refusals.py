"""Named errors for the agent's tools."""

from collections.abc import Callable
from typing import TypeVar

from runtend.compat import FutureTimeoutError
from runtend.errors import NotFoundError, RuntendError
from runtend.system.waiting import within

T = TypeVar("T")

MONITOR_WAIT_S = 6


class ToolError(Exception):
    """A refusal that the model is shown, with its name first."""

    def __init__(self, name: str, words: str) -> None:
        super().__init__(f"{name}: {words}")


def from_monitor(session: str, fetch: Callable[[], T]) -> T:
    """Return what `fetch` gets from the monitor. Raise `ToolError` if the monitor fails or is slow."""
    try:
        return within(MONITOR_WAIT_S, fetch)
    except NotFoundError:
        words = "it does not know this session yet"
    except (RuntendError, FutureTimeoutError) as error:
        words = str(error) or "no answer"
    raise ToolError("MONITOR_UNAVAILABLE", f"{words}. The session's id is {session}")
