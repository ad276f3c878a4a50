"""Asks links to send less often when there are many. A request costs far more than the events in it."""

import time

from runtend.core.events import MAX_PAUSE_S, Seconds

BATCHES_PER_S = 200  # For each API process.
WINDOW_S = 5  # A live link speaks at least this often.


class Pace:
    def __init__(self) -> None:
        self._heard: set[str] = set()
        self._heard_before = 0
        self._window_ends = 0.0

    def pause_for(self, spool: str) -> Seconds:
        if (now := time.monotonic()) > self._window_ends:
            self._heard_before, self._heard, self._window_ends = len(self._heard), set(), now + WINDOW_S
        self._heard.add(spool)
        return min(max(self._heard_before, len(self._heard)) / BATCHES_PER_S, MAX_PAUSE_S)
