"""Reads a transcript into a `PastSession`, with the timeline that its host's timekeeper made."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from runtend.cli.replay.session import SavedEvent, session_events
from runtend.cli.replay.transcripts import NoEventsError, TranscriptPass
from runtend.cli.review.past import PastCall
from runtend.cli.review.waits import PastWait, recorded_waits, wait_of_a_call, waited_between
from runtend.detect.sessions.state import Session
from runtend.errors import RuntendError
from runtend.hosts.transcripts.clock import AgentClock
from runtend.hosts.transcripts.timeline import Part, TimedCall, Timeline
from runtend.protocol.events import ToolResult
from runtend.text.calls import read_call
from runtend.text.output.running import says_host_stopped_waiting, says_it_is_in_background
from runtend.text.secrets import Redactor

EARLIEST_REAL_TIME = 1e9  # A transcript without times is replayed on a clock that starts at 0.
NOTE_LINES = 3
_ENDS_A_PAUSE: dict[str, Part] = {"user_message": "between_turns", "assistant_message": "model", "tool_result": "tools"}


@dataclass
class Transcript:
    host: str = ""
    events: list[SavedEvent] = field(default_factory=list)
    timeline: Timeline = field(default_factory=Timeline)
    problem: str | None = None


def read_past_transcript(path: Path, redactor: Redactor) -> Transcript:
    """Return all that could be read. What comes before a damaged part of the file is kept."""
    transcript = Transcript()
    reading = TranscriptPass(_pass_over, timed=True)
    session = Session("review")
    try:
        with path.open("rb") as file:
            for saved in session_events(reading.events(file), session, redactor, _pass_over):
                session.now = saved.event.at  # An event with no time follows the one before it.
                transcript.events.append(saved)
    except NoEventsError as error:
        if not reading.host:  # A host also keeps files of sessions in which nothing was said.
            transcript.problem = str(error)
    except (RuntendError, OSError) as error:
        transcript.problem = str(error)

    if reading.host:
        transcript.host = reading.host.name
    if reading.timekeeper:
        transcript.timeline = reading.timekeeper.finish()
    else:
        transcript.timeline = _timed_by_events(transcript.events)
    transcript.events = _without_repeated_rows(transcript.events, transcript.timeline)
    return transcript


def waits_in(transcript: Transcript, redactor: Redactor) -> list[PastWait]:
    waits = list(recorded_waits(transcript.events))
    for found in transcript.timeline.waits:
        with suppress(ValidationError):  # Its row is malformed.
            waits.append(wait_of_a_call(found, redactor))
    return [wait for wait in waits if wait.held_anyone_up]


def calls_in(transcript: Transcript, waits: Sequence[PastWait]) -> Iterator[PastCall]:
    timed_by_line: defaultdict[int | None, list[TimedCall]] = defaultdict(list)
    for timed in transcript.timeline.calls:
        timed_by_line[timed.result_line].append(timed)

    turn = 0
    for event, line in transcript.events:
        if event.type in ("user_message", "turn_end"):
            turn += 1
        if not isinstance(event, ToolResult):
            continue

        timed = TimedCall(event.tool, {}, line, began=event.at)
        if timed_by_line[line]:
            timed = timed_by_line[line].pop(0)
        ran_s = timed.ran_s
        if ran_s is None:
            ran_s = timed.elapsed_s - waited_between(waits, timed.began, event.at)
        call = read_call(event.tool, event.input)
        hit_its_limit = call.shell and (timed.hit_its_limit or _says_it_hit_its_limit(event))
        yield PastCall(call, event, line, timed.began, ran_s, turn, hit_its_limit)


def _says_it_hit_its_limit(result: ToolResult) -> bool:
    """A host puts its note at one end of the output. Elsewhere, the same words are the command's own."""
    lines = result.output.strip().splitlines()
    ends = "\n".join([*lines[:NOTE_LINES], *lines[-NOTE_LINES:]])
    return says_host_stopped_waiting(ends) and (not result.ok or says_it_is_in_background(ends))


def _pass_over(line: int, reason: str) -> None:
    """Say nothing of a broken line, which costs the review only that line."""


def _timed_by_events(events: Sequence[SavedEvent]) -> Timeline:
    """Events do not say when a call was made, so the model's time before a call counts as the tool's."""
    timeline = Timeline()
    clock = AgentClock(timeline)
    for event, line in events:
        if event.at < EARLIEST_REAL_TIME or event.type not in _ENDS_A_PAUSE:
            continue
        clock.advance(_ENDS_A_PAUSE[event.type], event.at, line)
        if isinstance(event, ToolResult) and timeline.spans and timeline.spans[-1].line == line:
            timeline.calls.append(TimedCall(event.tool, {}, line, timeline.spans[-1].began, event.at, line))
    return timeline


def _without_repeated_rows(events: Sequence[SavedEvent], timeline: Timeline) -> list[SavedEvent]:
    """A host may write a session's earlier rows again when it is resumed or forked."""
    first_lines: dict[str, int] = {}
    repeated = {line for line, name in timeline.row_names.items() if first_lines.setdefault(name, line) != line}
    repeated |= timeline.copied_lines
    return [saved for saved in events if saved.line not in repeated]
