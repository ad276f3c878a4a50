"""The digest: the one writer of rule state, incidents and messages."""

import logging
from dataclasses import replace

from runtend.core.memory.lessons import with_lesson
from runtend.store import Store
from runtend.store.dispatch import DIGEST_TASK
from runtend.store.keys import is_session, owner
from runtend.store.streams import Digested

from .context import Context, task, worker_context
from .digest_session import digest_session
from .digest_watch import digest_watch

log = logging.getLogger(__name__)

STREAMS_PER_TASK = 200  # Then a new task takes over, so that a busy worker can still shut down.


@task(DIGEST_TASK)
def digest() -> None:
    drain(worker_context())


def drain(context: Context) -> None:
    store, settings = context.store, context.settings()
    for _ in range(STREAMS_PER_TASK):
        if not (lease := store.streams.claim()):
            return
        mode = lease.mode or settings.mode
        if is_session(lease.ref):
            digested = digest_session(lease, settings, mode, store.now())
        else:
            digested = digest_watch(lease, settings, mode)
        if digested.send and digested.clues and settings.memory.enabled:
            digested = _with_a_lesson(store, owner(lease.ref), digested)
        if store.streams.commit(lease, digested, mode):
            for message in digested.send:
                fields = {"stream": lease.ref, "id": message.id, "kind": message.kind, "cause": message.cause}
                log.info("made a message", extra={"fields": fields | {"mode": mode}})
    store.dispatcher.digest()


def _with_a_lesson(store: Store, user: str, digested: Digested) -> Digested:
    if not (lesson := store.lessons.about(user, digested.clues)):
        return digested
    send = [with_lesson(m, lesson) if m.kind in ("reminder", "steer") else m for m in digested.send]
    return replace(digested, send=send)
