"""How often a link speaks. Trouble goes at once, and the rest in fewer and larger batches."""

import math
from collections.abc import Iterable

from runtend.protocol.events import (
    MAX_CALM_PAUSE_S,
    MAX_PAUSE_S,
    Accepted,
    Acknowledged,
    Ended,
    Event,
    InSession,
    Milestone,
    Needs,
    Reached,
    Seconds,
    SessionOpened,
    Started,
    ToolResult,
)

# Someone may be waiting for these, so no pause holds them.
AWAITED = Started | Reached | Ended | Acknowledged | Milestone | Needs | SessionOpened
CALM_OUTPUT_S = 1  # However idle the monitor, a progress bar is not worth ten requests a second.
ALERT_S = 10  # Rules often need the pause after a line that looks wrong, and they learn of time only from events.
ALERT_HEARTBEAT_S = 1
QUIET_HEARTBEAT_S = 5


def heartbeat_interval(quiet_s: Seconds, *, alert: bool) -> Seconds:
    """Return the wait after an event that came `quiet_s` after the last output."""
    if quiet_s >= ALERT_S:
        return QUIET_HEARTBEAT_S
    if alert:
        return ALERT_HEARTBEAT_S
    return max(ALERT_S - quiet_s, ALERT_HEARTBEAT_S)  # A short pause in calm output is no news.


class Pace:
    """Says when what is in the spool should be sent. All times are the caller's."""

    def __init__(self) -> None:
        self._asked = Accepted()
        self._sent_at = -math.inf
        self._alert_sent_at = -math.inf
        # Each of these is set if it is true of any event that waits in the spool.
        self._awaited = False
        self._alert = False
        self._of_an_agent = False

    def note(self, events: Iterable[Event], *, alert: bool = False) -> None:
        """Take new events into account. `alert` says that they come from a job whose output looks wrong."""
        if alert:
            self._alert = True
        for event in events:
            if isinstance(event, AWAITED):
                self._awaited = True
            if isinstance(event, InSession):
                self._of_an_agent = True
            if isinstance(event, ToolResult) and (not event.ok or event.exit_code):
                self._alert = True

    def hurry(self) -> None:
        self._awaited = True

    @property
    def due_at(self) -> float:
        if self._awaited:
            return -math.inf

        pause_s = min(self._asked.pause_s, MAX_PAUSE_S)
        calm_s = max(min(self._asked.calm_pause_s, MAX_CALM_PAUSE_S), pause_s, 0)
        if not self._of_an_agent:
            calm_s = max(calm_s, CALM_OUTPUT_S)
        calm_at = self._sent_at + calm_s
        if not self._alert:
            return calm_at
        # The short pause counts from the last batch with an alert, so the first sign of trouble waits for nothing.
        return min(calm_at, self._alert_sent_at + pause_s)

    def sending(self, now: float) -> None:
        self._sent_at = now
        if self._alert:
            self._alert_sent_at = now
        self._awaited = False
        self._alert = False
        self._of_an_agent = False

    def heed(self, accepted: Accepted) -> None:
        self._asked = accepted
