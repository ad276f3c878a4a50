"""Celery's settings, and sending a task by name."""

import logging
from typing import Protocol

from celery import Celery
from kombu.exceptions import OperationalError

from runtend.monitor.store.connection.address import broker_settings
from runtend.protocol.events import Seconds

log = logging.getLogger(__name__)

DIGEST_TASK = "runtend.digest"
DIGEST_QUEUE = "digest"
CHECK_TASK = "runtend.check"
CHECK_QUEUE = "judge"
PROBE_TASK = "runtend.probe"
HARVEST_TASK = "runtend.harvest"
ESCALATE_TASK = "runtend.escalate"
WAITS_TASK = "runtend.tell_of_waits"


class Dispatcher(Protocol):
    """Sends tasks. A task only wakes a worker, and may vanish or come twice, since the schedule is in Redis."""

    def digest(self) -> None: ...

    def check(self, watch: str, generation: int, countdown_s: Seconds) -> None: ...

    def probe(self, ref: str) -> None: ...

    def escalate(self, alarm: str) -> None: ...

    def tell_of_waits(self, user: str) -> None: ...

    def harvest(self, session: str) -> None: ...


def make_celery(redis_url: str) -> Celery:
    app = Celery("runtend", fixups=[], set_as_current=False)
    broker = broker_settings(redis_url)
    # With ack emulation, a countdown longer than the visibility timeout runs many times, and a Redis
    # restart crashes any worker that holds one. Without it a dead worker loses what it held, which the
    # reconciler sends again.
    broker["broker_transport_options"]["ack_emulation"] = False
    app.conf.update(
        broker,
        runtend_secret_url=redis_url,  # Flower shows every setting whose name does not sound secret.
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,  # Otherwise a worker that connects to a full Redis exits.
        task_ignore_result=True,
        task_publish_retry=False,
        task_routes={DIGEST_TASK: {"queue": DIGEST_QUEUE}, "*": {"queue": CHECK_QUEUE}},
    )
    return app


class CeleryDispatcher:
    """Task arguments are ids alone, because Flower shows them."""

    def __init__(self, app: Celery) -> None:
        self._app = app

    def digest(self) -> None:
        self._send(DIGEST_TASK, (), 0)

    def check(self, watch: str, generation: int, countdown_s: Seconds) -> None:
        self._send(CHECK_TASK, (watch, generation), countdown_s)

    def probe(self, ref: str) -> None:
        self._send(PROBE_TASK, (ref,), 0)

    def escalate(self, alarm: str) -> None:
        self._send(ESCALATE_TASK, (alarm,), 0)

    def tell_of_waits(self, user: str) -> None:
        self._send(WAITS_TASK, (user,), 0)

    def harvest(self, session: str) -> None:
        self._send(HARVEST_TASK, (session,), 0)

    def _send(self, name: str, arguments: tuple[str | int, ...], countdown_s: Seconds) -> None:
        try:
            self._app.send_task(name, args=arguments, countdown=countdown_s or None)
        except OperationalError as error:
            log.warning("could not send %s; the reconciler will: %s", name, error)
