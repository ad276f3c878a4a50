"""A process's first contact with Redis, which may still be starting."""

import re
import threading

from runtend.errors import RuntendError
from runtend.monitor.store import Store, StoreError
from runtend.system.waiting import wait_until

from .embedded_redis import NEEDED_REDIS, OLDEST_REDIS

REDIS_START_S = 20


def connect(redis_url: str, stop: threading.Event) -> Store:
    store = Store.connect(redis_url)
    problem: Exception | None = None

    def answers() -> bool:
        nonlocal problem
        try:
            store.ping()
            problem = None
        except StoreError as error:
            problem = error
            if re.search(r"unknown command .HELLO", str(error)):  # The client opens with it.
                raise RuntendError(f"the server at redis_url is older than Redis 6; {NEEDED_REDIS}") from None
        return problem is None or stop.is_set()

    wait_until(answers, REDIS_START_S)
    if problem:
        raise RuntendError(f"cannot use Redis: {problem}")
    found = re.match(r"(\d+)\.(\d+)", store.server_version())
    if found and (int(found[1]), int(found[2])) < OLDEST_REDIS:
        raise RuntendError(f"the server at redis_url is Redis {found[0]}; {NEEDED_REDIS}")
    store.check_format()
    return store
