"""A process's first contact with Redis, which may still be starting."""

import re
import threading

from runtend.errors import RuntendError
from runtend.monitor.store import Store, StoreError
from runtend.system.waiting import wait_until

REDIS_START_S = 20
OLDEST_REDIS = (6, 2)  # It is the first that has GETDEL.
NEEDED_REDIS = "runtend needs Redis 6.2 or later, or Valkey"


def connect(redis_url: str, stop: threading.Event) -> Store:
    """Return the store, once its server answers and both the server and the stored data prove usable."""
    store = Store.connect(redis_url)
    _wait_for_an_answer(store, stop)
    _check_version(store)
    store.check_format()
    return store


def _wait_for_an_answer(store: Store, stop: threading.Event) -> None:
    problem: StoreError | None = None

    def is_settled() -> bool:
        nonlocal problem
        problem = _ping(store)
        return problem is None or stop.is_set()

    wait_until(is_settled, REDIS_START_S)
    if problem:
        raise RuntendError(f"cannot use Redis: {problem}")


def _ping(store: Store) -> StoreError | None:
    """Return the error that the server gave, if waiting may mend it."""
    try:
        store.ping()
    except StoreError as error:
        if re.search(r"unknown command .HELLO", str(error)):  # The client opens each connection with that command.
            raise RuntendError(f"the server at redis_url is older than Redis 6; {NEEDED_REDIS}") from None
        return error
    return None


def _check_version(store: Store) -> None:
    found = re.match(r"(\d+)\.(\d+)", store.server_version())
    if not found:
        return
    version = (int(found[1]), int(found[2]))
    if version < OLDEST_REDIS:
        raise RuntendError(f"the server at redis_url is Redis {found[0]}; {NEEDED_REDIS}")
