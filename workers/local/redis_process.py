"""Runs the local monitor's Redis. It repairs damaged data, and says why if no server will open the data."""

import logging
import os
import re
import threading
from collections.abc import Callable
from pathlib import Path

from runtend.errors import RuntendError
from runtend.system.waiting import wait_until
from runtend.text.display import brief

from ..startup import append_only
from .children import Child
from .redis_setup import CONFIG_FILE, note_server, server_programs, write_config

log = logging.getLogger(__name__)

LOAD_S = 120
QUOTED_LINES = 3
QUOTED_CHARS = 400

_REDIS_LINE_PREFIX = re.compile(r"^\d+:[A-Z] \d\d \w{3} \d{4} [\d:.]+ [#*.-] ")
# The monitor and Flower write to the same log. Each of their lines starts with a date, an indent or JSON.
_OUR_OWN_LINE = re.compile(r'\d{4}-\d\d-\d\d |    |\{"time"')


class RedisProcess:
    """Starts as it is made, so that it loads its data while the monitor imports the rest of itself."""

    def __init__(self, folder: Path, log_file: Path, tell_of_repair: Callable[[str], None]) -> None:
        self._folder = folder
        self._tell_of_repair = tell_of_repair
        self._untried = server_programs(folder)
        self._program = self._untried.pop(0)
        self.url = write_config(folder)

        if append_only.has_unused_file(folder):
            log.warning("%s is left unused: a Redis older than 7 wrote it beside the data", append_only.SINGLE_FILE)
        if append_only.looks_damaged(folder):
            self._repair()
        self.child = Child("Redis", self._command(), folder, dict(os.environ), log_file)

    def wait_until_up(self, stop: threading.Event) -> None:
        """Wait until a server has loaded the data, or raise an error that quotes each one that did not."""
        self._wait(stop)
        # To parse all the data would slow every start, so that is done only when a server has given up on it.
        if self._gave_up() and self._repair():
            self.child.start()
            self._wait(stop)

        failures = []
        while self.child.status is not None:
            failures.append(self._describe_exit())
            if not self._untried:
                raise self._error(failures)
            self._program = self._untried.pop(0)
            self.child.command = self._command()
            self.child.start()
            self._wait(stop)

        if not stop.is_set():
            note_server(self._folder, self._program)

    def check(self) -> None:
        """Raise if Redis has given up, since only a new monitor repairs its data. One that was killed can restart."""
        if self._gave_up():
            raise self._error([self._describe_exit()])

    def _command(self) -> list[str]:
        return [self._program, str(self._folder / CONFIG_FILE)]

    def _gave_up(self) -> bool:
        status = self.child.status
        return status is not None and status > 0

    def _repair(self) -> bool:
        """Return whether there was anything to repair."""
        report = append_only.repair(self._folder)
        if not report:
            return False
        self._tell_of_repair(report)
        return True

    def _wait(self, stop: threading.Event) -> None:
        """Wait until the server answers or exits."""
        from runtend.monitor.store import StoreError  # The store is slow to import, so Redis starts meanwhile.
        from runtend.monitor.store.connection.address import open_redis

        redis = open_redis(self.url)

        def is_settled() -> bool:
            if stop.is_set() or self.child.status is not None:
                return True
            try:
                return bool(redis.ping())
            except StoreError:
                return False

        wait_until(is_settled, LOAD_S)
        redis.connection_pool.disconnect()

    def _describe_exit(self) -> str:
        words = f"{self._program} exited with status {self.child.status}"
        last_words = _last_words(self.child.output())
        if last_words:
            words += f', saying "{last_words}"'
        return words

    def _error(self, failures: list[str]) -> RuntendError:
        return RuntendError(
            f"its Redis does not run: {'; '.join(failures)}. Its data is still in {self._folder}. "
            "It needs Valkey, or Redis 7 or later. Valkey cannot read what Redis 7.4 or later wrote, nor Redis what "
            "Valkey 9 wrote, so put the server that wrote it on PATH. If it is damaged, move it away to start afresh"
        )


def _last_words(output: str) -> str:
    said = []
    for line in output.splitlines():
        if _OUR_OWN_LINE.match(line):
            continue
        words = _REDIS_LINE_PREFIX.sub("", line).strip()
        is_advice = words.startswith("WARNING")  # Redis gives advice on tuning the kernel at each start.
        if words and not is_advice:
            said.append(words)
    return brief(" ".join(said[-QUOTED_LINES:]), QUOTED_CHARS)
