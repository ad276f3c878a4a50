"""Turns the moments of one agent's work into spans. Each pause belongs to whatever ended it."""

from typing import Any

from runtend.hosts.transcripts.timeline import Part, Span, TimedCall, Timeline
from runtend.protocol.events import Timestamp


class AgentClock:
    def __init__(self, timeline: Timeline, *, is_subagent: bool = False) -> None:
        self.open: dict[str, TimedCall] = {}  # The calls with no result yet, by the host's id for each.
        self._timeline = timeline
        self._is_subagent = is_subagent  # Its rows are among those of its parent.
        self._now: Timestamp | None = None

    def prompted(self, at: Timestamp, line: int) -> None:
        """The person or the host has given the agent something to do."""
        self.advance("between_turns", at, line)

    def replied(self, at: Timestamp, line: int) -> None:
        """The model has written something, or has been cut short."""
        self.advance("model", at, line)

    def called(self, call_id: str, tool: str, given: Any, at: Timestamp, line: int) -> None:
        self.replied(at, line)
        self.open[call_id] = TimedCall(str(tool), given, line, began=at)

    def returned(self, call_id: str, at: Timestamp, line: int, part: Part = "tools") -> TimedCall | None:
        """Return the call that has ended, or None if the transcript does not show that it was made."""
        call = self.open.pop(call_id, None)
        if not call:
            self.prompted(at, line)
            return None

        # Calls that are made at once may run in turn, or have their results written in turn.
        call.began = min(max(call.began, self._now or call.began), at)
        call.ended = at
        call.result_line = line
        self.advance(part, at, line)
        if not self._is_subagent:
            self._timeline.calls.append(call)
        return call

    def advance(self, part: Part, at: Timestamp, line: int) -> None:
        before = self._now or at
        self._now = max(before, at)
        if at <= before:
            return
        if not self._is_subagent:
            self._timeline.spans.append(Span(part, before, at, line))
        elif part != "between_turns":
            self._timeline.spans.append(Span("subagents", before, at, line))
