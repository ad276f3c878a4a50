"""Asks links to send less often when there are many. A request costs far more than the events in it."""

import time

from runtend.protocol.events import MAX_CALM_PAUSE_S, MAX_PAUSE_S, Accepted

# Each API process aims at these rates.
BATCHES_PER_S = 200
CALM_BATCHES_PER_S = 25
WINDOW_S = 15  # A live link speaks at least this often.


class BatchInterval:
    def __init__(self) -> None:
        self._heard: set[str] = set()
        self._heard_before = 0
        self._window_ends = 0.0

    def with_pauses(self, accepted: Accepted, spool: str) -> Accepted:
        """Count the link that has this spool, and add to its answer how long it should wait between batches."""
        now = time.monotonic()
        if now > self._window_ends:
            self._heard_before = len(self._heard)
            self._heard = set()
            self._window_ends = now + WINDOW_S
        self._heard.add(spool)

        links = max(self._heard_before, len(self._heard))
        pause_s = min(links / BATCHES_PER_S, MAX_PAUSE_S)
        calm_pause_s = min(links / CALM_BATCHES_PER_S, MAX_CALM_PAUSE_S)
        return accepted.model_copy(update={"pause_s": pause_s, "calm_pause_s": calm_pause_s})
