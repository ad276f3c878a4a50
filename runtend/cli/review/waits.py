"""The times at which an agent stood still for its person: those that its host recorded, and those inferred."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from runtend.cli.replay.session import SavedEvent
from runtend.detect.sessions.person import Person
from runtend.hosts.transcripts.timeline import CallWait
from runtend.link.sessions.raw_events import RawNeeds, RawToolResult
from runtend.link.sessions.session_events import outgoing
from runtend.protocol.events import Need, Needs, Seconds, Timestamp, ToolResult
from runtend.text.calls import Call, read_call
from runtend.text.secrets import Redactor

SHORTEST_PROMPT_S = 1  # No person answers sooner, so the host has closed that prompt by itself.


@dataclass
class PastWait:
    need: Need
    began: Timestamp
    ended: Timestamp
    line: int
    asked: str = ""
    was_ended: bool = True  # Otherwise the transcript ends during it.
    inferred: bool = False
    refused: bool = False
    tool: str = ""
    call: Call | None = None

    @property
    def seconds(self) -> Seconds:
        return max(self.ended - self.began, 0)

    @property
    def held_anyone_up(self) -> bool:
        return self.need == "failed" or self.seconds >= SHORTEST_PROMPT_S or not self.was_ended


def recorded_waits(events: Sequence[SavedEvent]) -> Iterator[PastWait]:
    """Yield each need that the events report. It lasts as long as the live monitor would have shown it."""
    person = Person()
    wait = None
    for event, line in events:
        before = person.need
        person.hear(event, jobs_are_running=False)
        if person.need is before:
            continue

        if wait:
            wait.ended = event.at
            yield wait
        wait = None
        if person.need:
            wait = PastWait(person.need.kind, event.at, event.at, line, person.need.asked)

    if wait:
        wait.ended = events[-1].event.at
        wait.was_ended = False
        yield wait


def wait_of_a_call(found: CallWait, redactor: Redactor) -> PastWait:
    """Return what a timekeeper found, without its secrets."""
    timed = found.call
    need = outgoing(RawNeeds(needs=found.need, asked=found.asked), "review", timed.began, redactor)
    result = outgoing(RawToolResult(tool=timed.tool, input=timed.given), "review", timed.began, redactor)
    assert isinstance(need, Needs)
    assert isinstance(result, ToolResult)
    return PastWait(
        found.need,
        timed.began,
        timed.began + found.seconds,
        timed.line,
        need.asked,
        was_ended=timed.ended is not None,
        inferred=found.need == "permission",
        refused=found.refused,
        tool=result.tool,
        call=read_call(result.tool, result.input),
    )


def waited_between(waits: Sequence[PastWait], began: Timestamp, ended: Timestamp) -> Seconds:
    overlaps = (min(wait.ended, ended) - max(wait.began, began) for wait in waits)
    return min(sum(overlap for overlap in overlaps if overlap > 0), max(ended - began, 0))
