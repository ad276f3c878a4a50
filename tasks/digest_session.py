"""A session's turn in the digest."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import TypeAdapter

from runtend.core.events import Mode
from runtend.core.sessions.decide import Steering, decide
from runtend.core.sessions.fold import StreamEvent, apply, survive
from runtend.core.sessions.state import Session
from runtend.core.sessions.status import card
from runtend.core.settings import Settings
from runtend.store.codec import dump_session, load_session
from runtend.store.streams import Digested, StreamLease

log = logging.getLogger(__name__)

_EVENT: TypeAdapter[StreamEvent] = TypeAdapter(StreamEvent)


def digest_session(lease: StreamLease, settings: Settings, mode: Mode) -> Digested:
    session, out = load_session(lease.spec, lease.state), Steering()
    missed = session.missed
    for event in lease.events.values():
        with _surviving(session):
            apply(session, _EVENT.validate_json(event), settings.supervisor)
    if lease.caught_up:
        with _surviving(session):
            out = decide(session, settings, mode, lease.mutes)
    return Digested(
        state=dump_session(session),
        card=card(session).model_dump_json(),
        send=out.send,
        withdraw=out.withdraw,
        check_in_s=0 if out.ask_judge else None,
        counts={"dropped_events": session.missed - missed} if session.missed > missed else {},
    )


@contextmanager
def _surviving(session: Session) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.exception("session %s failed inside the monitor", session.id)
        survive(session, error)
