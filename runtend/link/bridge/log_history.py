"""Remembers how long the logs of an agent's commands were, so that `>> dev.log` passes no old line off as a new one.

A host tells of a command only once that runs, when its first lines may already stand below the last run's.
"""

import math
import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from runtend.detect.bounded import touch
from runtend.link.bridge.escapes import Escape
from runtend.link.reading.cursor import Cursor, Identity, cursor_at_end
from runtend.protocol.events import Timestamp
from runtend.system.process import ProcessId
from runtend.text.commands.effects import written_logs

KEPT_LOGS = 16
KEPT_SIZES = 256
KEPT_WRITERS = 16


@dataclass(frozen=True)
class _Size:
    written_at: Timestamp
    end: Cursor | None  # None if there was no file.


@dataclass
class _Log:
    sizes: deque[_Size] = field(default_factory=lambda: deque(maxlen=KEPT_SIZES))
    writers: deque[ProcessId] = field(default_factory=lambda: deque(maxlen=KEPT_WRITERS))
    # These are of its latest run.
    command: str = ""
    began_at: Timestamp = 0
    start: Cursor | None = None  # None if the whole file is that run's.
    is_sure: bool = True  # Otherwise some of that run's lines may come before `start`.

    def go_back_to(self, began_at: Timestamp | None) -> None:
        """Move `start` to where the log ended at that time, if that is known."""
        before = [size for size in self.sizes if began_at and size.written_at < began_at]
        if before:
            self.start = before[-1].end
            self.is_sure = True


class LogHistory:
    def __init__(self, may_read: Callable[[Path], bool]) -> None:
        self._may_read = may_read
        self._logs: dict[str, _Log] = {}  # By path, with its links resolved.

    def note_run(self, command: str, folder: Path, now: Timestamp, began_at: Timestamp | None = None) -> None:
        """Take in a command that has begun. Without `began_at`, only what it writes from now on is surely its own."""
        for file, appends in written_logs(command):
            path = os.path.realpath(folder / os.path.expanduser(file))  # noqa: PTH111 - That of `Path` may raise.
            log = touch(self._logs, path, _Log, KEPT_LOGS)
            self._measure(path, log)
            log.command = command
            log.began_at = began_at or now
            log.start = None
            log.is_sure = True
            if appends and log.sizes:
                log.start = log.sizes[-1].end
                log.is_sure = not (log.start and log.start.offset)
                log.go_back_to(began_at)

    def note_writer(self, escape: Escape) -> None:
        """A process that a command has left running shows when that began, unless it is an earlier run's."""
        for log in filter(None, map(self._logs.get, escape.files)):
            if escape.root in log.writers:
                continue
            log.writers.append(escape.root)
            if not log.is_sure:
                log.go_back_to(escape.began_at)

    def tick(self) -> None:
        for path, log in self._logs.items():
            self._measure(path, log)

    def starts(self, *, sure_only: bool) -> dict[Identity, Cursor]:
        """Return where the latest run begins, in each log that it appends to."""
        logs = [log for log in self._logs.values() if log.is_sure or not sure_only]
        return {log.start.identity: log.start for log in logs if log.start}

    def unsure(self) -> dict[str, str]:
        """Return the logs in which nobody knows where the latest run begins, each with that run's command."""
        return {path: log.command for path, log in self._logs.items() if not log.is_sure}

    def has_a_run_since(self, path: str, moment: Timestamp) -> bool:
        log = self._logs.get(os.path.realpath(path))
        return log is not None and log.began_at > moment

    def _measure(self, path: str, log: _Log) -> None:
        if not os.path.lexists(path):
            log.sizes.clear()
            log.sizes.append(_Size(-math.inf, None))
            return
        with suppress(OSError):
            written_at = Path(path).stat().st_mtime
            has_changed = not log.sizes or log.sizes[-1].written_at != written_at
            if has_changed and Path(path).is_file() and self._may_read(Path(path)):
                log.sizes.append(_Size(written_at, cursor_at_end(Path(path))))
