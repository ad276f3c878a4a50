"""The needs of one session that the monitor has been told of, and takes to be open."""

from runtend.link.sessions.raw_events import RawAssistantMessage, RawEvent, RawNeeds, RawTurnEnd, RawUserMessage
from runtend.protocol.events import Need


class OpenNeeds:
    def __init__(self) -> None:
        self._own: Need | None = None
        self._asking_subagents: set[str] = set()

    @property
    def has_a_prompt(self) -> bool:
        """Any thread may read this."""
        return self._own in ("permission", "answer") or bool(self._asking_subagents)

    def hear(self, event: RawEvent) -> None:
        if not isinstance(event, RawNeeds):
            if self._is_ended_by(event):
                self._own = None
        elif not event.subagent:
            self._own = event.needs
        elif event.needs:
            self._asking_subagents.add(event.subagent)
        else:
            self._asking_subagents.discard(event.subagent)

    def in_place_of(self, private: RawEvent) -> RawNeeds | None:
        """Return what is sent for an event in an excluded folder: only that a need has begun or ended."""
        if isinstance(private, RawNeeds):
            return RawNeeds(needs=private.needs, subagent=private.subagent)
        if self._is_ended_by(private):
            return RawNeeds(needs=None)
        return None

    def _is_ended_by(self, event: RawEvent) -> bool:
        if self._own == "failed":
            return isinstance(event, RawUserMessage | RawAssistantMessage)
        return self._own is not None and isinstance(event, RawTurnEnd)
