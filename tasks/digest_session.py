"""A session's turn in the digest."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from pydantic import Field, TypeAdapter

from runtend.detect.sessions.decide import Steering, decide
from runtend.detect.sessions.fold import StreamEvent, apply, survive
from runtend.detect.sessions.outgoing import tell_parent
from runtend.detect.sessions.state import Session
from runtend.detect.sessions.status import card
from runtend.monitor.store.codec import dump_session, load_session
from runtend.monitor.store.work.digested import Digested, StreamLease
from runtend.protocol.events import Mode, Reminded, SessionOpened, Timestamp
from runtend.protocol.settings import Settings

log = logging.getLogger(__name__)

STEPS_WITH_CLUES = 4  # A lesson is looked up by the errors of this many of the latest steps.

_EVENT: TypeAdapter[StreamEvent | Reminded] = TypeAdapter(
    Annotated[StreamEvent | Reminded, Field(discriminator="type")]
)


def digest_session(lease: StreamLease, settings: Settings, mode: Mode, now: Timestamp) -> Digested:
    session = load_session(lease.spec, lease.state)
    opened = SessionOpened.model_validate_json(lease.spec)
    missed_before = session.missed
    reminded = []
    for stored in lease.events:
        with _surviving(session):
            event = _EVENT.validate_json(stored)
            if isinstance(event, Reminded):
                reminded.append(event)
            else:
                apply(session, event, settings.supervisor)

    out = Steering()
    if lease.caught_up:
        with _surviving(session):
            out = decide(session, settings, mode, lease.mutes, host_judges=opened.host_judges)
        # In observe mode a subagent has seen no steer, so it has ignored none.
        if opened.parent and (mode == "act" or not opened.subagent):
            out.send += tell_parent(session, opened, settings.supervisor)

    check_in_s = None
    if out.ask_judge:
        check_in_s = 0
    counts = {}
    if session.missed > missed_before:
        counts["dropped_events"] = session.missed - missed_before
    summary = card(session)
    wait = None
    if lease.caught_up and not opened.subagent:  # A subagent's need is told as its parent's.
        wait = summary.wait
    return Digested(
        state=dump_session(session),
        card=summary,
        wait=wait,
        mode=mode,
        send=out.send,
        reminded=reminded,
        withdraw=out.withdraw,
        check_in_s=check_in_s,
        harvest_in_s=session.memory.due_in(settings, now, idle=session.yielded, ended=session.ended),
        clues=[step.clue for step in reversed(session.steps[-STEPS_WITH_CLUES:]) if step.clue],
        counts=counts,
    )


@contextmanager
def _surviving(session: Session) -> Iterator[None]:
    """Keep a bug of ours from stopping the digest. The session notes the fault, and goes on."""
    try:
        yield
    except Exception as error:
        log.exception("session %s failed inside the monitor", session.id)
        survive(session, error)
