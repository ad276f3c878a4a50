"""What every part of the store works with: Redis, the time, and a way to send tasks."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from redis import Redis

from runtend.monitor.store.connection.dispatch import Dispatcher
from runtend.monitor.store.connection.failover import WAIT_FOR_A_REPLICA, Failover
from runtend.monitor.store.lua import Arguments, run_script
from runtend.protocol.events import Timestamp

ASK_THE_TIME_EVERY_S = 10


@dataclass
class Backend:
    redis: Any  # It is a `Redis`, but that class's annotations mix the results of the sync and async clients.
    now: Callable[[], Timestamp]
    dispatcher: Dispatcher
    failover: Failover | None = None

    def run(self, script: str, *arguments: str | int | float) -> Any:
        """Run a Lua script once, and return its result."""
        (result,) = self.run_each(script, [arguments])
        if isinstance(result, Exception):
            raise result
        return result

    def run_each(self, script: str, calls: Sequence[Arguments], *, replicated: bool = False) -> list[Any]:
        """Return each call's result, or its error. The tasks that a script asks for are sent once it has committed.

        What is `replicated` must outlast a failover, because whoever sent it will not keep a copy.
        """
        if not calls:
            return []
        now = self.now()
        calls = [(now, *arguments) for arguments in calls]
        if not (replicated and self.failover):
            return self._results(run_script(self.redis, script, calls))

        master = self.failover.master
        *answers, copies = run_script(self.redis, script, calls, then=WAIT_FOR_A_REPLICA)
        results = self._results(answers)
        self.failover.confirm(master, copies)
        return results

    def _results(self, answers: list[Any]) -> list[Any]:
        results = []
        for answer in answers:
            if isinstance(answer, Exception):
                results.append(answer)
                continue
            result, tasks = answer
            self._send_tasks(tasks)
            results.append(result)
        return results

    def _send_tasks(self, tasks: list[list[Any]]) -> None:
        for task in tasks:
            match task:
                case ["digest"]:
                    self.dispatcher.digest()
                case ["check", ref, generation, delay_s]:
                    self.dispatcher.check(ref, generation, float(delay_s))
                case ["escalate", ref]:
                    self.dispatcher.escalate(ref)
                case ["tell_of_waits", user]:
                    self.dispatcher.tell_of_waits(user)
                case ["harvest", ref]:
                    self.dispatcher.harvest(ref)


def server_clock(redis: Redis) -> Callable[[], Timestamp]:
    """Return a clock that keeps Redis's time, so that leases hold between machines whose own clocks differ."""
    offset = 0.0
    checked = float("-inf")

    def now() -> Timestamp:
        nonlocal offset, checked
        if abs(time.time() - checked) > ASK_THE_TIME_EVERY_S:
            seconds, microseconds = redis.time()
            checked = time.time()
            offset = seconds + microseconds / 1e6 - checked
        return time.time() + offset

    return now
