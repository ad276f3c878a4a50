"""A Celery worker."""

import gc
import logging
import os
import socket
import time
from pathlib import Path
from typing import Any

from celery import Celery
from celery.signals import heartbeat_sent, setup_logging, worker_ready
from celery.worker import state
from celery.worker.consumer import Consumer
from celery.worker.control import inspect_command

from runtend.monitor.store import Store, StoreError, is_full
from runtend.monitor.store.connection.dispatch import CHECK_QUEUE, DIGEST_QUEUE, make_celery
from runtend.system.home import Home
from runtend.system.settings_file import load_settings, redis_url

log = logging.getLogger(__name__)

TASKS = ("digest", "check", "probe", "escalate", "tell_of_waits", "harvest")
TASK_MODULES = [f"runtend.tasks.{name}" for name in TASKS]
THREADS = 64  # Checks mostly wait for a judge.
ASK_FOR_ROOM_S = 1
IDLE_POLL_S = 10  # A task ends the wait at once, so this only says how often an idle worker wakes.
BROKER_FIELDS_WITH_PASSWORDS = ("alternates", "transport_options")


class FullRedisConsumer(Consumer):
    """Waits while Redis is full.

    Celery backs off only while it cannot connect, but a full Redis takes the connection and refuses the first write.
    """

    def on_connection_error_after_connected(self, exc: Exception) -> None:
        super().on_connection_error_after_connected(exc)
        if is_full(exc):
            log.warning("Redis is full; waiting until it has room")
            store = Store.connect(self.app.conf.runtend_secret_url)
            while _still_full(store):
                state.maybe_shutdown()
                time.sleep(ASK_FOR_ROOM_S)


def _still_full(store: Store) -> bool:
    try:
        store.metrics.try_a_write()
    except StoreError as error:
        return is_full(error)
    return False


@inspect_command(name="stats")
def _stats(state: Any, **_: object) -> dict[str, Any]:
    """Answer Flower as Celery would, but without the passwords in a Sentinel's address and options."""
    stats: dict[str, Any] = state.consumer.controller.stats()
    broker = {name: value for name, value in stats["broker"].items() if name not in BROKER_FIELDS_WITH_PASSWORDS}
    return stats | {"broker": broker}


def make_app(url: str) -> Celery:
    app = make_celery(url)
    app.set_default()  # The threads that run the tasks look it up there.
    app.conf.update(
        include=TASK_MODULES,
        worker_consumer=FullRedisConsumer,
        worker_redirect_stdouts=False,
        worker_pool="threads",
        worker_concurrency=THREADS,
    )
    setup_logging.connect(lambda **_: None, weak=False)  # With a listener, Celery leaves our logging as it is.
    return app


def run(queues: str, alive: Path | None) -> None:
    settings = load_settings(Home.from_environment())
    app = make_app(redis_url(settings))
    # A full collection over all that was imported stops every thread for tenths of a second.
    worker_ready.connect(lambda **_: gc.freeze(), weak=False)
    if alive:
        heartbeat_sent.connect(lambda **_: alive.touch(), weak=False)

    name = queues.replace(",", "-")
    options = [f"--queues={queues}", f"--hostname={name}-{os.getpid()}@%h", "--loglevel=WARNING"]
    app.worker_main(["--quiet", "worker", *options, "--task-events", "--without-gossip", "--without-mingle"])


def work_in_this_thread(url: str, *, for_flower: bool) -> None:
    """Run the local monitor's worker, for both queues.

    It sends events and heartbeats only for Flower, since they would be all that it does while idle.
    """
    app = make_app(url)
    if not app.IS_WINDOWS:  # There Celery has no event loop, and would sleep between its polls.
        app.conf.broker_transport_options["polling_interval"] = IDLE_POLL_S
    app.loader.init_worker()
    app.WorkController(
        hostname=f"local-{os.getpid()}@{socket.gethostname()}",
        queues=[DIGEST_QUEUE, CHECK_QUEUE],
        task_events=for_flower,
        without_heartbeat=not for_flower,
        without_gossip=True,
        without_mingle=True,
        ready_callback=lambda _: gc.freeze(),
    ).start()
