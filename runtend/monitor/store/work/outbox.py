"""Messages on their way to a session."""

import logging
import threading
from collections.abc import Callable

from redis import RedisError

from runtend.monitor.store import keys
from runtend.monitor.store.codec import load
from runtend.monitor.store.connection.backend import Backend
from runtend.protocol.judging import HostQuestion
from runtend.protocol.messages import Mail, Message, Poll

log = logging.getLogger(__name__)

QUIET_S = 5


class Outbox:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def collect(self, user: str, poll: Poll) -> Mail:
        """What the link lacks, and what it should drop. Only a receipt takes a message out."""
        sessions = (keys.ref(user, name) for name in poll.sessions)
        rows, questions = self._backend.run("collect_messages", user, *sessions)
        have = {keys.ref(user, name): name for name in poll.have}
        pending = {ref for ref, _, _ in rows}
        lacking = (load(Message, body) for ref, body, held in rows if not held and ref not in have)
        return Mail(
            messages=list(filter(None, lacking)),
            gone=[name for ref, name in have.items() if ref not in pending],
            questions=[question for body in questions if (question := load(HostQuestion, body))],
        )

    def listen(self, on_change: Callable[[str, str], None], stop: threading.Event) -> None:
        """Call `on_change(user, session)` whenever a session's outbox changes, until `stop` is set.

        Both are empty where any may have changed, as on subscribing again after an outage.
        """
        while not stop.is_set():
            try:
                with self._backend.redis.pubsub() as subscription:
                    subscription.subscribe(keys.CHANGES)
                    pinged = False
                    while not stop.is_set():
                        if not (change := subscription.get_message(timeout=QUIET_S)):
                            if pinged:
                                raise RedisError("it has stopped answering")
                            subscription.ping()
                        elif change["type"] != "pong":
                            on_change(*(change["data"] if change["type"] == "message" else "/").split("/", 1))
                        pinged = not change
            except RedisError as error:
                if not stop.wait(1):
                    log.warning("lost the subscription to Redis: %s", error)
