"""What a subagent's events mean for the session that its person sees."""

from runtend.link.sessions.raw_events import RawEvent, RawIdle, RawNeeds, RawSessionEnd, RawTurnEnd
from runtend.protocol.events import Timestamp

GONE_AFTER_S = 900  # A subagent that is killed leaves no end of its turn.


class Subagents:
    """Those of one session, with theirs in turn."""

    def __init__(self) -> None:
        self._asking: set[str] = set()
        self._worked_at: dict[str, Timestamp] = {}  # Of those in mid-turn.

    def are_running(self, now: Timestamp) -> bool:
        return bool(self._asking) or any(now - at < GONE_AFTER_S for at in self._worked_at.values())

    def hear(self, subagent: str, event: RawEvent, now: Timestamp) -> RawNeeds | None:
        """Return what the event changes in the session's needs. A turn that fails is for the parent to deal with."""
        is_over = isinstance(event, RawTurnEnd | RawSessionEnd)
        if is_over:
            self._worked_at.pop(subagent, None)
        elif not isinstance(event, RawNeeds | RawIdle):
            self._worked_at[subagent] = now

        if isinstance(event, RawNeeds) and event.needs in ("permission", "answer"):
            self._asking.add(subagent)
            return RawNeeds(needs=event.needs, asked=event.asked, subagent=subagent)
        if subagent in self._asking and (is_over or isinstance(event, RawNeeds)):
            self._asking.remove(subagent)
            return RawNeeds(needs=None, subagent=subagent)
        return None
