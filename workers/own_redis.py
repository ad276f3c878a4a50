"""Runs the local monitor's Redis. It repairs damaged data, and gives any other reason why Redis will not run."""

import os
import re
import threading
from collections.abc import Callable
from pathlib import Path

from runtend.errors import RuntendError
from runtend.system.waiting import wait_until
from runtend.text.display import brief

from . import append_only, embedded_redis
from .children import Child

LOAD_S = 120

_LOG_PREFIX = re.compile(r"^\d+:[A-Z] \d\d \w{3} \d{4} [\d:.]+ [#*.-] ")
# Redis's advice on tuning the kernel, and the monitor's own lines in the same log.
_BESIDE_THE_POINT = re.compile(r'WARNING|\{"time"')


class OwnRedis:
    def __init__(self, folder: Path, log_file: Path, tell: Callable[[str], None]) -> None:
        self._folder = folder
        self._tell = tell
        prepared = embedded_redis.prepare(folder)
        self.url = prepared.url
        if append_only.looks_damaged(folder):
            self._repair()
        self.child = Child("Redis", prepared.command, folder, dict(os.environ), log_file)

    def wait_until_up(self, stop: threading.Event) -> None:
        """Parsing all the data would slow every start, so we do that when Redis has refused it."""
        self._wait(stop)
        if self._gave_up() and self._repair():
            self.child.start()
            self._wait(stop)
        if self.child.status is not None:
            raise self._failure()

    def check(self) -> None:
        """One that was killed is started again. One that gave up needs a new monitor, which repairs what it can."""
        if self._gave_up():
            raise self._failure()

    def _gave_up(self) -> bool:
        return (self.child.status or 0) > 0

    def _repair(self) -> bool:
        words = append_only.repair(self._folder)
        if words:
            self._tell(words)
        return bool(words)

    def _wait(self, stop: threading.Event) -> None:
        from runtend.monitor.store import StoreError  # It is slow to import, so Redis starts meanwhile.
        from runtend.monitor.store.connection.address import open_redis

        redis = open_redis(self.url)

        def is_settled() -> bool:
            try:
                return stop.is_set() or self.child.status is not None or bool(redis.ping())
            except StoreError:
                return False

        wait_until(is_settled, LOAD_S)
        redis.connection_pool.disconnect()

    def _failure(self) -> RuntendError:
        lines = [_LOG_PREFIX.sub("", line).strip() for line in self.child.output().splitlines()]
        said = [line for line in lines if line and not _BESIDE_THE_POINT.match(line)]
        words = f"its Redis exited with status {self.child.status}"
        if said:
            words += f', saying "{brief(" ".join(said[-3:]), 400)}"'
        return RuntendError(
            f"{words}. Its data is in {self._folder}; if that is at fault, move it away to start afresh"
        )
