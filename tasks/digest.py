"""The digest: the one writer of rule state, incidents and messages."""

import logging

from runtend.store.dispatch import DIGEST_TASK
from runtend.store.keys import is_session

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
        digested = (digest_session if is_session(lease.ref) else digest_watch)(lease, settings, mode)
        if store.streams.commit(lease, digested, mode):
            for message in digested.send:
                fields = {"stream": lease.ref, "id": message.id, "kind": message.kind, "cause": message.cause}
                log.info("made a message", extra={"fields": fields | {"mode": mode}})
    store.dispatcher.digest()
