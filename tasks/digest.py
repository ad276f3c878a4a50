"""The digest: the one writer of rule state, incidents and messages."""

import logging
import threading
import time
from dataclasses import replace

from runtend.detect.memory.lessons import with_lesson
from runtend.monitor.store import Store, is_outage
from runtend.monitor.store.connection.dispatch import DIGEST_TASK
from runtend.monitor.store.work.digested import Digested, StreamLease
from runtend.protocol.settings import Settings

from .context import TaskContext, task, worker_context
from .digest_session import digest_session
from .digest_watch import digest_watch

log = logging.getLogger(__name__)

CLAIMS_PER_TASK = 100  # Then a new task takes over, so that a busy worker can still shut down.
LINGER_S = 0.03
_DRAINING = threading.Semaphore(2)  # More than two at once would only take turns at the interpreter lock.


@task(DIGEST_TASK)
def digest() -> None:
    if not _DRAINING.acquire(timeout=2 * LINGER_S):
        return  # Those that are draining will take this task's streams too.
    try:
        drain(worker_context(), LINGER_S)
    finally:
        _DRAINING.release()


def drain(context: TaskContext, linger_s: float = 0) -> None:
    """Digest streams until none waits."""
    store = context.store
    settings = context.settings()
    for _ in range(CLAIMS_PER_TASK):
        leases = store.streams.claim(retrying=True)
        if not leases:
            time.sleep(linger_s)  # Streams gather meanwhile, and a claim costs much the same for many as for one.
            leases = store.streams.claim()
        if not leases:
            return
        _digest_and_commit(store, settings, leases)
    store.dispatcher.digest()


def _digest_and_commit(store: Store, settings: Settings, leases: list[StreamLease]) -> None:
    done = []
    for lease in leases:
        try:
            done.append((lease, _digest_stream(store, settings, lease)))
        except Exception as error:
            _leave_for_later(error)

    results = store.streams.commit(done)
    for (lease, digested), committed in zip(done, results, strict=True):
        if isinstance(committed, Exception):
            _leave_for_later(committed)
        elif committed:
            _log_messages(lease, digested)


def _leave_for_later(error: Exception) -> None:
    if is_outage(error):
        raise error
    log.error("could not digest a stream; it is tried again when its lease runs out", exc_info=error)


def _digest_stream(store: Store, settings: Settings, lease: StreamLease) -> Digested:
    mode = lease.mode or settings.mode
    if lease.is_session:
        digested = digest_session(lease, settings, mode, store.now())
    else:
        digested = digest_watch(store, lease, settings, mode)
    if digested.send and digested.clues and settings.memory.enabled:
        return _with_a_lesson(store, lease.user, digested)
    return digested


def _log_messages(lease: StreamLease, digested: Digested) -> None:
    for message in digested.send:
        fields = {"stream": lease.ref, "id": message.id, "kind": message.kind, "cause": message.cause}
        log.info("made a message", extra={"fields": fields | {"mode": digested.mode}})


def _with_a_lesson(store: Store, user: str, digested: Digested) -> Digested:
    """Add to each reminder and steer what an earlier session learnt about the same error."""
    lesson = store.lessons.about(user, digested.clues)
    if not lesson:
        return digested
    send = []
    for message in digested.send:
        if message.kind in ("reminder", "steer"):
            send.append(with_lesson(message, lesson))
        else:
            send.append(message)
    return replace(digested, send=send)
