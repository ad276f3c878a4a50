"""The digest: the one writer of rule state, incidents and messages."""

import logging

from celery import shared_task
from pydantic import TypeAdapter

from runtend.core.events import Mode, SessionEvent
from runtend.core.jobs import notices
from runtend.core.jobs.checks import StreamEvent
from runtend.core.jobs.decide import decide
from runtend.core.jobs.fold import apply, survive
from runtend.core.jobs.outgoing import Outgoing
from runtend.core.jobs.state import Watch
from runtend.core.settings import Settings
from runtend.store.codec import dump_session, dump_watch, load_session, load_watch
from runtend.store.dispatch import DIGEST_TASK
from runtend.store.keys import is_session
from runtend.store.streams import Digested, StreamLease

from .context import Context, worker_context

log = logging.getLogger(__name__)

STREAMS_PER_TASK = 200  # Then a new task takes over, so that a busy worker can still shut down.
_EVENT: TypeAdapter[StreamEvent] = TypeAdapter(StreamEvent)


@shared_task(name=DIGEST_TASK)
def digest() -> None:
    drain(worker_context())


def drain(context: Context) -> None:
    store, settings = context.store, context.settings()
    for _ in range(STREAMS_PER_TASK):
        if not (lease := store.streams.claim()):
            return
        mode = lease.mode or settings.mode
        digested = _digest_session(lease) if is_session(lease.ref) else _digest_watch(lease, settings, mode)
        store.streams.commit(lease, digested, mode)
    store.dispatcher.digest()


def _digest_session(lease: StreamLease) -> Digested:
    session = load_session(lease.state)
    for event in lease.events.values():
        session.add(TypeAdapter(SessionEvent).validate_json(event))
    return Digested(dump_session(session))


def _digest_watch(lease: StreamLease, settings: Settings, mode: Mode) -> Digested:
    watch = load_watch(lease.spec, lease.state)
    for event in lease.events.values():
        try:
            apply(watch, _EVENT.validate_json(event), settings)
        except Exception as error:
            _survive(watch, error)
    out = _decide(watch, settings, mode) if lease.caught_up else Outgoing(watch)
    check_in_s = 0 if out.check_now else None if lease.state else settings.watch.first_check_s
    finished = lease.caught_up and watch.ended is not None
    return Digested(dump_watch(watch), out.send, out.withdraw, check_in_s, finished)


def _decide(watch: Watch, settings: Settings, mode: Mode) -> Outgoing:
    try:
        return decide(watch, settings, mode)
    except Exception as error:
        _survive(watch, error)
        out = Outgoing(watch)
        notices.review(watch, out)
        return out


def _survive(watch: Watch, error: Exception) -> None:
    log.error("watch %s failed inside the monitor", watch.spec.watch, exc_info=error)
    survive(watch, error)
