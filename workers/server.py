"""Serves the API and runs the reconciler, on threads of this process."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn

from runtend.api.app import create_app
from runtend.api.context import Monitor
from runtend.core.settings import Settings
from runtend.errors import RuntendError
from runtend.link.waiting import wait_until
from runtend.store import Store, StoreError

from .reconciler import reconcile_until

LOCAL_USER = "local"
REDIS_START_S = 20


@contextmanager
def serve(
    listener: socket.socket, redis_url: str, settings: Callable[[], Settings], token: str, stop: threading.Event
) -> Iterator[Monitor]:
    store = Store.connect(redis_url)
    _wait_for_redis(store, stop)
    store.check_format()
    store.tokens.add(token, LOCAL_USER, admin=True)
    monitor = Monitor(store, settings)
    config = uvicorn.Config(create_app(monitor), log_config=None, access_log=False, ws="none")
    server = uvicorn.Server(config)
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    threading.Thread(target=reconcile_until, args=(stop, store), daemon=True).start()
    try:
        yield monitor
    finally:
        stop.set()
        server.should_exit = True


def _wait_for_redis(store: Store, stop: threading.Event) -> None:
    problem: Exception | None = None

    def answers() -> bool:
        nonlocal problem
        try:
            store.ping()
            problem = None
        except StoreError as error:
            problem = error
        return problem is None or stop.is_set()

    wait_until(answers, REDIS_START_S)
    if problem:
        raise RuntendError(f"cannot use Redis: {problem}")
