"""Runs a link's steps in the background, so that no failure of theirs reaches a job or a host."""

import threading
from collections.abc import Callable

RETRY_STEP_S = 1


class Threads:
    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        self.on_error = on_error
        self._closed = threading.Event()

    @property
    def closed(self) -> bool:
        return self._closed.is_set()

    def close(self) -> None:
        """End each loop after its current step. Nobody waits for them, since a step may hang on the monitor."""
        self._closed.set()

    def pause(self, seconds: float) -> None:
        """Wait for that long, or until the link is closed."""
        self._closed.wait(seconds)

    def start(self, work: Callable[..., None], *arguments: object) -> threading.Thread:
        thread = threading.Thread(target=work, args=arguments, daemon=True)
        thread.start()
        return thread

    def repeat(self, step: Callable[[], None], after_s: float = 0) -> None:
        """Take the step again and again in a thread of its own, until the link is closed."""
        self.start(self._loop, step, after_s)

    def _loop(self, step: Callable[[], None], after_s: float) -> None:
        self.pause(after_s)
        while not self.closed:
            try:
                step()
            except Exception as error:  # Such as a full disk, or a bug of ours.
                self.on_error(error)
                self.pause(RETRY_STEP_S)
