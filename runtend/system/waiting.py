"""Waits that have a time limit."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")


def wait_until(condition: Callable[[], object], timeout_s: float, every_s: float = 0.01) -> bool:
    """Return whether the condition came true in time."""
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(every_s)
    return True


def within(timeout_s: float, work: Callable[[], T]) -> T:
    """Return the work's result, or raise `TimeoutError` and leave it to finish by itself."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            log.debug("work with a time limit failed", exc_info=True)  # The caller may have stopped waiting.
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(timeout_s)
