"""Folds a session's stream into its state. The digest and `replay` both run this."""

import re
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from runtend.detect.job_summary import JobSummary
from runtend.detect.memory.harvest import Harvested
from runtend.detect.sessions.observations.reading import read_step
from runtend.detect.sessions.observations.replies import UserRequest, read_reply
from runtend.detect.sessions.observations.steps import text_hash
from runtend.detect.sessions.rules.rule import Boundary, Observation
from runtend.detect.sessions.rules.stalled_list import StalledList
from runtend.detect.sessions.state import KEPT_STEPS, JudgedSuspicion, Session, Steer
from runtend.protocol.checks import Verdict
from runtend.protocol.events import (
    Acknowledged,
    HostNotice,
    InSession,
    Milestone,
    Missed,
    Needs,
    Said,
    Seconds,
    SessionEvent,
    Todo,
    ToolResult,
    TurnEnd,
)
from runtend.protocol.feedback import Rated
from runtend.protocol.settings import SupervisorSettings
from runtend.text.calls import is_bookkeeping, read_call
from runtend.text.display import brief
from runtend.text.normalising.volatile import without_digits

StreamEvent = Annotated[
    SessionEvent | Acknowledged | JobSummary | Verdict | Harvested | Rated, Field(discriminator="type")
]

STAND_BACK_CALLS = 4
BRIEF_REQUEST = 40
KEPT_REQUESTS = 3
CTRL_C = 130

_NUMBERED_TURN = re.compile(r"(?i)continue|go on|keep going|round|turn|iteration|attempt|继续")


def apply(session: Session, event: StreamEvent, settings: SupervisorSettings) -> None:
    if not session.detection.current:
        session.rebuild_detection()
    if isinstance(event, InSession):
        _happened(session, event, settings)
        _remember(session, event)
    elif isinstance(event, JobSummary):
        session.waiting.hear(event)
        session.memory.found.job(event, session.now)
    elif isinstance(event, Harvested):
        session.memory.harvested(event)
        session.judge_tokens += event.tokens
    elif isinstance(event, Rated):
        session.wrong = event.applied_to(session.wrong)
    elif isinstance(event, Verdict):
        session.judge_tokens += event.tokens
        if session.suspicion:
            session.advice = JudgedSuspicion(event, session.suspicion.kind, session.events)
            session.suspicion = None
    elif event.receipt == "seen":
        _seen(session, event, settings)


def _seen(session: Session, event: Acknowledged, settings: SupervisorSettings) -> None:
    session.waiting.saw(event.message)
    # The host may have shown a steer before it was withdrawn.
    for steer in (session.pending, session.withdrawn):
        if steer and steer.id == event.message:
            count(session, replace(steer, at=event.at, event=session.events), settings)
            return


def count(session: Session, steer: Steer, settings: SupervisorSettings) -> None:
    """Count a steer that the model has seen, or would have seen in `act` mode."""
    session.steers.append(steer)
    session.withdrawn = None
    if session.pending and session.pending.id == steer.id:
        session.pending = None
    session.rules[steer.kind].told(session, settings)


def survive(session: Session, error: Exception) -> None:
    """Start the rules afresh after a bug of ours. The count of steers is kept."""
    session.fault = type(error).__name__
    _start_afresh(session)


def _start_afresh(session: Session) -> None:
    session.fresh_from = session.events + 1
    session.rebuild_detection()


def _happened(session: Session, event: SessionEvent, settings: SupervisorSettings) -> None:
    session.began = session.began or event.at
    if session.person.holds_up_the_work:
        _wait_for_person(session, max(event.at - session.now, 0))
    session.person.hear(event, jobs_are_running=session.waiting.busy)
    session.now = event.at
    session.tokens += event.tokens
    if event.type == "reopened" and session.ended:  # Otherwise only its link may be new, and its turn go on.
        session.yielded = True
    if not _only_ends_a_wait(event):  # Such news may trail the session's end.
        session.ended = event.type == "session_end"
    if not isinstance(event, Needs | Milestone | Missed):
        session.events += 1

    observation = _observe(session, event, settings)
    if observation:
        for rule in session.rules.values():
            rule.read(observation, session)


def _only_ends_a_wait(event: SessionEvent) -> bool:
    return event.type == "looked" or (isinstance(event, Needs) and not event.needs)


def _wait_for_person(session: Session, seconds: Seconds) -> None:
    """Keep time at a prompt from counting as time in a loop."""
    session.person.waited_s += seconds
    if session.persisting_since is not None:
        session.persisting_since += seconds


def _observe(session: Session, event: SessionEvent, settings: SupervisorSettings) -> Observation | None:
    match event:
        case ToolResult():
            return _step(session, event, settings)
        case Said(type="user_message"):
            return _request(session, event.text)
        case Said():
            return read_reply(event.text, session.events)
        case Todo() if session.todos.write(event, StalledList.settings_in(settings).times):
            return Boundary.LIST_ADVANCED
        case TurnEnd():
            return _turn_end(session, event)
        case Milestone(type="compaction"):
            session.progress.compacted_at = session.events
            return Boundary.COMPACTED
        case HostNotice(about_repeats=True):
            session.standing_back = STAND_BACK_CALLS
        case HostNotice():
            return Boundary.NOTIFIED
        case Missed():  # What was lost may have been the success that ends a streak.
            session.missed += event.count
            _start_afresh(session)
    return None


def _turn_end(session: Session, event: TurnEnd) -> Boundary:
    session.yielded = True
    if event.cancelled:
        return Boundary.TURN_CANCELLED
    return Boundary.TURN_ENDED


def _request(session: Session, text: str) -> UserRequest:
    """Start on what the person has just asked."""
    is_brief = len(text) < BRIEF_REQUEST
    is_command = text.startswith("/")  # However short, it stands for a whole task.
    wording = _wording(text, is_brief)
    is_new = wording not in session.detection.requests
    session.detection.requests = [*session.detection.requests, wording][-KEPT_REQUESTS:]

    if is_brief and session.request:
        text = f"{session.request} / {text}"  # A few words mean little without the request before them.
    session.request = brief(text, 800)

    session.fresh_from = session.events
    session.yielded = False
    session.progress.steps = []
    session.spoken_to = (session.now, session.tokens)
    session.waited_by_then_s = session.person.waited_s
    session.over_budget = False
    session.waiting.restart()
    return UserRequest(is_new, is_brief and not is_command)


def _wording(request: str, is_brief: bool) -> int:
    # A script may number its turns. In a person's few words, another number is another request.
    if is_brief and not _NUMBERED_TURN.search(request):
        return text_hash(request)
    return text_hash(without_digits(request))


def _step(session: Session, event: ToolResult, settings: SupervisorSettings) -> Observation | None:
    detection = session.detection
    if event.exit_code is not None:
        session.exit_codes = True
    if event.cancelled or event.exit_code == CTRL_C:
        return Boundary.CALL_CANCELLED
    session.yielded = False
    session.standing_back = max(session.standing_back - 1, 0)

    call = read_call(event.tool, event.input)
    if event.ok and is_bookkeeping(event.tool):
        before = detection.bookkeeping
        detection.bookkeeping = text_hash(call.text)
        if before != detection.bookkeeping:
            return None  # Keeping notes is no step, unless the same note is made again.

    previous = None
    if session.steps:
        previous = session.steps[-1]
    step = read_step(event, call, session.events, previous)
    step.tokens = session.tokens - event.tokens
    step.waited_s = session.person.waited_s
    step.is_poll = detection.polls.read(step, call, session.progress.steps[-3:], session.waiting)
    session.memory.found.step(step, call, event, has_exit_codes=session.exit_codes)
    if not step.is_poll:
        session.progress.read(step, session.detection.rules.most_times(settings))
        session.steps = [*session.steps, step.record()][-KEPT_STEPS:]
    return step


def _remember(session: Session, event: SessionEvent) -> None:
    memory = session.memory
    match event:
        case Said() if event.text:
            memory.hear(event.type.removesuffix("_message"), event.text)
        case Todo():
            memory.list_done = session.todos.done
        case Milestone(type="compaction"):
            memory.compaction()
        case Milestone(type="harvest"):
            memory.urgent = True
