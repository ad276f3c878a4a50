"""Messages on their way to a session."""

import logging
import threading
from collections.abc import Callable

from redis import RedisError

from runtend.monitor.store import keys
from runtend.monitor.store.codec import load_all
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.refs import EVERY_SESSION, make_ref, split_ref
from runtend.protocol.judging import HostQuestion
from runtend.protocol.messages import Mail, Message, Poll

log = logging.getLogger(__name__)

QUIET_S = 5
RETRY_S = 1


class Outbox:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def collect(self, user: str, poll: Poll) -> Mail:
        """Return what the link lacks, and what it should drop. Only a receipt takes a message out of the outbox."""
        sessions = [make_ref(user, name) for name in poll.sessions]
        messages, questions, lines = self._backend.run("collect_messages", user, *sessions)

        have = {make_ref(user, name): name for name in poll.have}
        pending = {ref for ref, _, _ in messages}
        lacking = [body for ref, body, is_held in messages if not is_held and ref not in have]
        return Mail(
            messages=load_all(Message, lacking),
            gone=[name for ref, name in have.items() if ref not in pending],
            questions=load_all(HostQuestion, questions),
            desktop=lines,
        )

    def listen(self, on_change: Callable[[str, str], None], stop: threading.Event) -> None:
        """Call `on_change(user, session)` whenever a session's outbox changes, until `stop` is set.

        Both are empty where any may have changed, as on subscribing again after an outage.
        """
        while not stop.is_set():
            try:
                self._listen_while_connected(on_change, stop)
            except RedisError as error:
                if not stop.wait(RETRY_S):
                    log.warning("lost the subscription to Redis: %s", error)

    def _listen_while_connected(self, on_change: Callable[[str, str], None], stop: threading.Event) -> None:
        with self._backend.redis.pubsub() as subscription:
            subscription.subscribe(keys.CHANGES)
            awaits_pong = False
            while not stop.is_set():
                received = subscription.get_message(timeout=QUIET_S)
                if not received:
                    if awaits_pong:
                        raise RedisError("it has stopped answering")
                    subscription.ping()
                    awaits_pong = True
                    continue

                awaits_pong = False
                if received["type"] == "message":
                    on_change(*split_ref(received["data"]))
                elif received["type"] != "pong":  # The subscription has just begun.
                    on_change(*split_ref(EVERY_SESSION))
