"""What runtend would have said in a past session, and what each such stretch cost."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from runtend.cli.replay.log import LogReplay
from runtend.cli.replay.session import SavedEvent, session_events
from runtend.cli.replay.transcripts import read_transcript
from runtend.detect.jobs.kinds import NEVER_RETURNS, meaning_of
from runtend.detect.sessions.cost import Cost, of_loop
from runtend.detect.sessions.decide import decide
from runtend.detect.sessions.fold import apply
from runtend.detect.sessions.state import Session
from runtend.errors import RuntendError
from runtend.link.reading.intake import Intake
from runtend.protocol.events import Seconds, Started, Timestamp, ToolResult
from runtend.protocol.messages import Message
from runtend.protocol.mutes import Mutes
from runtend.protocol.settings import Settings
from runtend.text.calls import read_call
from runtend.text.commands import does_work, has_own_deadline, is_service
from runtend.text.display import brief
from runtend.text.output.running import says_host_stopped_waiting, says_it_is_in_background
from runtend.text.secrets import Redactor

LONG_WAIT_S = 60
AWAY_S = 900  # A longer gap between two events is the person's absence, and no cost of a loop.
SHOWN_COMMAND_CHARS = 160
MAX_COMMAND_CHARS = 2000
SHOWN_EVIDENCE_LINES = 2
# Every loop counts in a review, however soon it follows another. A limit that the user has set is no loop.
_EVERY_LOOP = {"max_steers": 1000, "cooldown_s": 0, "min_events": 0, "max_tokens": 0, "max_minutes": 0}


@dataclass
class Stretch:
    kind: Literal["loop", "wait"]
    cause: str
    summary: str
    evidence: list[str]
    event: int  # The transcript's line, from 0, at which runtend would have spoken.
    at: Timestamp
    seconds: Seconds
    tokens: int
    file: str


@dataclass
class Reviewed:
    file: str
    tokens: int = 0
    stretches: list[Stretch] = field(default_factory=list)
    problem: str | None = None


@dataclass(frozen=True)
class Totals:
    sessions: int
    all_tokens: int
    seconds: int  # This and the next are what the stretches cost.
    tokens: int
    loops: int
    waits: int


@dataclass(frozen=True)
class Review:
    """The whole answer, as `--json` prints it."""

    totals: Totals
    stretches: list[Stretch]  # The longest come first.
    unread: dict[str, str]  # What is wrong with each file that could not be read.


@dataclass(frozen=True)
class _Loss:
    """Why a wait was in vain."""

    cause: str
    summary: str
    evidence: list[str] = field(default_factory=list)


def sum_up(sessions: list[Reviewed], oldest: Timestamp) -> Review:
    stretches = []
    for session in sessions:
        stretches += [stretch for stretch in session.stretches if stretch.at >= oldest]
    stretches.sort(key=lambda stretch: -stretch.seconds)

    unread = {session.file: session.problem for session in sessions if session.problem}
    kinds = [stretch.kind for stretch in stretches]
    totals = Totals(
        sessions=len(sessions) - len(unread),
        all_tokens=sum(session.tokens for session in sessions),
        seconds=round(sum(stretch.seconds for stretch in stretches)),
        tokens=sum(stretch.tokens for stretch in stretches),
        loops=kinds.count("loop"),
        waits=kinds.count("wait"),
    )
    return Review(totals, stretches, unread)


def review_session(path: Path, settings: Settings, redactor: Redactor) -> Reviewed:
    reviewed = Reviewed(str(path))
    session = Session("review")
    rules_alone = Settings(supervisor=settings.supervisor.model_copy(update=_EVERY_LOOP))
    try:
        events = session_events(read_transcript(path, _pass_over), session, redactor, _pass_over)
        for stretch in _stretches(reviewed.file, events, session, rules_alone, redactor):
            reviewed.stretches.append(stretch)  # Those before a damaged part of the file are kept.
    except (RuntendError, OSError) as error:
        reviewed.problem = str(error)
    reviewed.tokens = session.tokens
    return reviewed


def _pass_over(line: int, reason: str) -> None:
    """Say nothing of a broken line, which costs the review only that line."""


def _stretches(
    file: str,
    events: Iterable[SavedEvent],
    session: Session,
    settings: Settings,
    redactor: Redactor,
) -> Iterator[Stretch]:
    """Yield each stretch as it begins. A loop's cost then grows for as long as the agent stays stuck."""
    loop = None
    for event, line, called_at in events:
        gap_s = min(max(event.at - session.now, 0), AWAY_S)
        apply(session, event, settings.supervisor)
        steers = decide(session, settings, "observe", Mutes()).send

        if loop and session.stuck and event.type != "user_message":
            loop.seconds += gap_s
            loop.tokens += event.tokens
            continue
        if steers:
            steer = steers[0]
            cost = of_loop(session, steer.evidence) or Cost(0, 0)
            loop = Stretch("loop", steer.cause, steer.summary, steer.evidence, line, event.at, *cost, file)
            yield loop
            continue

        loop = None
        if isinstance(event, ToolResult) and called_at and event.at - called_at >= LONG_WAIT_S:
            loss = _loss_in(event, settings, redactor)
            if loss:
                waited_s = event.at - called_at
                yield Stretch("wait", loss.cause, loss.summary, loss.evidence, line, event.at, waited_s, 0, file)


def _loss_in(result: ToolResult, settings: Settings, redactor: Redactor) -> _Loss | None:
    """Return why the long wait for this result was in vain, if it was."""
    call = read_call(result.tool, result.input)
    if not call.shell or call.backgrounds:
        return None
    command = brief(call.text, SHOWN_COMMAND_CHARS)
    gave_up = says_host_stopped_waiting(result.output)
    if gave_up and is_service(call.text) and not has_own_deadline(call.text):
        return _Loss(NEVER_RETURNS, "it waited for a command that never returns", [command])
    if not does_work(call.text):
        return None

    for message in _reminders(call.text, result, settings, redactor, gave_up=gave_up):
        if meaning_of(message.cause).wastes_a_wait:
            return _Loss(message.cause, message.summary, [command, *message.evidence[-SHOWN_EVIDENCE_LINES:]])
    if gave_up and not says_it_is_in_background(result.output):
        return _Loss("timed_out", "it waited until the host gave up", [command])
    return None


def _reminders(
    command: str, result: ToolResult, settings: Settings, redactor: Redactor, *, gave_up: bool
) -> Iterator[Message]:
    """Yield what the job rules say of the command's own output."""
    spec = Started(at=0, watch="review", session="review", command=command[:MAX_COMMAND_CHARS])
    replay = LogReplay(spec, Intake(spec.watch, redactor), settings)
    own_lines = [line for line in result.output.split("\n") if not says_host_stopped_waiting(line)]
    exit_code = None
    if not gave_up:
        exit_code = result.exit_code or 0
    for made in replay.run(io.BytesIO("\n".join(own_lines).encode()), exit_code):
        yield made.message
