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
    Seconds,
    SessionOpened,
    Started,
    ToolResult,
)

AWAITED = Started | Ended | Acknowledged | Milestone | SessionOpened  # Someone may be waiting, so no pause holds them.
CALM_OUTPUT_S = 1  # However idle the monitor, a progress bar is not worth ten requests a second.
ALERT_S = 10  # Rules often need the pause after a line that looks wrong, and they learn of time only from events.


def heartbeat_interval(quiet_s: Seconds, *, alert: bool) -> Seconds:
    """From the last event, which came `quiet_s` after the last output. A short pause in calm output is no news."""
    if quiet_s >= ALERT_S:
        return 5
    if alert:
        return 1
    return max(ALERT_S - quiet_s, 1)


class Pace:
    """Says when what is in the spool should be sent. All times are the caller's."""

    def __init__(self) -> None:
        self._asked = Accepted()
        self._sent_at = self._hurried_at = -math.inf
        self._awaited = self._alert = self._of_an_agent = False

    def note(self, events: Iterable[Event], *, alert: bool = False) -> None:
        """`alert` says that they come from a job whose output looks wrong."""
        self._alert |= alert
        for event in events:
            self._awaited |= isinstance(event, AWAITED)
            self._of_an_agent |= isinstance(event, InSession)
            self._alert |= isinstance(event, ToolResult) and (not event.ok or bool(event.exit_code))

    def hurry(self) -> None:
        self._awaited = True

    @property
    def due_at(self) -> float:
        if self._awaited:
            return -math.inf
        pause_s = min(self._asked.pause_s, MAX_PAUSE_S)
        calm_s = max(
            min(self._asked.calm_pause_s, MAX_CALM_PAUSE_S), pause_s, 0 if self._of_an_agent else CALM_OUTPUT_S
        )
        # The short pause counts from the last hurried batch, so the first sign of trouble waits for nothing.
        return min(self._sent_at + calm_s, self._hurried_at + pause_s if self._alert else math.inf)

    def sending(self, now: float) -> None:
        self._sent_at, self._hurried_at = now, now if self._alert else self._hurried_at
        self._awaited = self._alert = self._of_an_agent = False

    def heed(self, accepted: Accepted) -> None:
        self._asked = accepted
