"""What runtend would have said in a past session, and what each such stretch cost."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from runtend.cli.replay.log import LogReplay
from runtend.cli.replay.session import session_events
from runtend.cli.replay.transcripts import read_transcript
from runtend.detect.jobs.kinds import NEVER_RETURNS, meaning_of
from runtend.detect.sessions.cost import Cost, of_loop
from runtend.detect.sessions.decide import decide
from runtend.detect.sessions.fold import apply
from runtend.detect.sessions.state import Session
from runtend.errors import RuntendError
from runtend.link.reading.intake import Intake
from runtend.protocol.events import Seconds, SessionEvent, Started, Timestamp, ToolResult
from runtend.protocol.mutes import Mutes
from runtend.protocol.settings import Settings
from runtend.text.calls import read_call
from runtend.text.commands import does_work, has_own_deadline, is_service
from runtend.text.display import brief
from runtend.text.secrets import Redactor

LONG_WAIT_S = 60
AWAY_S = 900  # A longer gap between two events is the person's absence, and no cost of a loop.
_GAVE_UP = re.compile(r"(?i)command timed out|\[timed out after|\[still running after|did not complete within")
_GOES_ON = re.compile("background")


@dataclass
class Stretch:
    kind: Literal["loop", "wait"]
    cause: str
    summary: str
    evidence: list[str]
    event: int  # The transcript's line, from 0, at which runtend would have spoken.
    at: Timestamp
    seconds: Seconds
    tokens: int = 0


@dataclass
class Reviewed:
    file: str
    tokens: int = 0
    stretches: list[Stretch] = field(default_factory=list)
    problem: str | None = None


def review_session(path: Path, settings: Settings, redactor: Redactor) -> Reviewed:
    reviewed = Reviewed(str(path))
    session = Session("review")
    # Every loop counts here, however soon it follows another.
    supervisor = settings.supervisor.model_copy(update={"max_steers": 1000, "cooldown_s": 0, "min_events": 0})
    rules_alone = Settings(supervisor=supervisor.model_copy(update={"max_tokens": 0, "max_minutes": 0}))
    try:
        events = session_events(read_transcript(path, _pass_over), session, redactor, _pass_over)
        reviewed.stretches += _stretches(events, session, rules_alone, redactor)
    except (RuntendError, OSError) as error:
        reviewed.problem = str(error)
    reviewed.tokens = session.tokens
    return reviewed


def _pass_over(line: int, reason: str) -> None:
    """A broken line costs only itself."""


def _stretches(
    events: Iterable[tuple[SessionEvent, int, Timestamp | None]],
    session: Session,
    settings: Settings,
    redactor: Redactor,
) -> Iterator[Stretch]:
    loop = None
    for event, line, began in events:
        gap_s = min(max(event.at - session.now, 0), AWAY_S)
        apply(session, event, settings.supervisor)
        steer = next(iter(decide(session, settings, "observe", Mutes()).send), None)
        if loop and session.stuck and event.type != "user_message":
            loop.seconds, loop.tokens = loop.seconds + gap_s, loop.tokens + event.tokens
        elif steer:
            cost = of_loop(session, steer.evidence) or Cost(0, 0)
            yield (loop := Stretch("loop", steer.cause, steer.summary, steer.evidence, line, event.at, *cost))
        else:
            loop = None
            if isinstance(event, ToolResult) and began and event.at - began >= LONG_WAIT_S:
                yield from _lost_wait(event, line, event.at - began, settings, redactor)


def _lost_wait(
    result: ToolResult, line: int, waited_s: Seconds, settings: Settings, redactor: Redactor
) -> Iterator[Stretch]:
    call = read_call(result.tool, result.input)
    if not call.shell or call.backgrounds:
        return
    evidence = [brief(call.text, 160)]
    gave_up = bool(_GAVE_UP.search(result.output))
    if gave_up and is_service(call.text) and not has_own_deadline(call.text):
        yield Stretch(
            "wait", NEVER_RETURNS, "it waited for a command that never returns", evidence, line, result.at, waited_s
        )
        return
    spec = Started(at=0, watch="review", session="review", command=call.text[:2000])
    replay = LogReplay(spec, Intake(spec.watch, redactor), settings)
    output = io.BytesIO("\n".join(row for row in result.output.split("\n") if not _GAVE_UP.search(row)).encode())
    said = (made.message for made in replay.run(output, None if gave_up else result.exit_code or 0))
    lost_waits = (message for message in said if meaning_of(message.cause).wastes_a_wait)
    if does_work(call.text) and (lost := next(lost_waits, None)):
        yield Stretch("wait", lost.cause, lost.summary, [*evidence, *lost.evidence[-2:]], line, result.at, waited_s)
    elif gave_up and does_work(call.text) and not _GOES_ON.search(result.output):
        yield Stretch("wait", "timed_out", "it waited until the host gave up", evidence, line, result.at, waited_s)
