"""The digest: the one writer of rule state, incidents and messages."""

import logging

from celery import shared_task
from pydantic import TypeAdapter

from runtend.core.events import Mode
from runtend.core.jobs import notices
from runtend.core.jobs.checks import StreamEvent
from runtend.core.jobs.decide import decide
from runtend.core.jobs.fold import apply, survive
from runtend.core.jobs.outgoing import Outgoing
from runtend.core.jobs.state import Watch
from runtend.core.settings import Settings
from runtend.store.dispatch import DIGEST_TASK
from runtend.store.streams import StreamLease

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
        _fold(lease, settings)
        mode = lease.mode or settings.mode
        out = _decide(lease.watch, settings, mode) if lease.caught_up else Outgoing(lease.watch)
        check_in_s = 0 if out.check_now else settings.watch.first_check_s if lease.is_new else None
        store.streams.commit(lease, out, mode, check_in_s)
    store.dispatcher.digest()


def _fold(lease: StreamLease, settings: Settings) -> None:
    for event in lease.events.values():
        try:
            apply(lease.watch, _EVENT.validate_json(event), settings)
        except Exception as error:
            _survive(lease.watch, error)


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
