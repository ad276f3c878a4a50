"""What every part of the store works with: Redis, the time, and a way to send tasks."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from redis import Redis

from runtend.core.events import Seconds, Timestamp
from runtend.store.lua import Scripts


class Dispatcher(Protocol):
    """Sends wake-ups. One may vanish or come twice: the schedule itself is in Redis."""

    def digest(self) -> None: ...

    def check(self, watch: str, generation: int, countdown_s: Seconds) -> None: ...

    def probe(self, ref: str) -> None: ...

    def escalate(self, alarm: str) -> None: ...

    def harvest(self, session: str) -> None: ...


@dataclass
class Backend:
    redis: Any  # A `Redis`, whose annotations mix the results of the sync and async clients.
    now: Callable[[], Timestamp]
    dispatcher: Dispatcher

    def run(self, script: str, *arguments: str | int | float) -> Any:
        return self._scripts(script, self.now(), *arguments)

    @cached_property
    def _scripts(self) -> Scripts:
        return Scripts(self.redis)


def server_clock(redis: Redis) -> Callable[[], Timestamp]:
    """Redis's time, so that leases hold between machines whose own clocks differ."""
    offset, checked = 0.0, float("-inf")

    def now() -> Timestamp:
        nonlocal offset, checked
        if abs(time.time() - checked) > 10:
            seconds, microseconds = redis.time()
            checked = time.time()
            offset = seconds + microseconds / 1e6 - checked
        return time.time() + offset

    return now
