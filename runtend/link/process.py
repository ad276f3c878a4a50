"""A process known by its id and start time, so that a reused id is never mistaken for it."""

import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

from runtend.link.waiting import wait_until


@dataclass(frozen=True)
class ProcessId:
    pid: int
    started: float  # Seconds after boot, which a change of the wall clock does not move.

    @classmethod
    def of(cls, pid: int) -> "ProcessId | None":
        try:
            return cls(pid, _started(psutil.Process(pid)))
        except (psutil.Error, ValueError, OverflowError):
            return None

    def find(self) -> psutil.Process | None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self.pid)
            if abs(_started(process) - self.started) < 0.005 and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None


def _started(process: psutil.Process) -> float:
    return process.create_time() - psutil.boot_time()


def started_at(process: psutil.Process) -> float:
    """By the wall clock. On Linux psutil counts from a boot time in whole seconds, so its own answer is early."""
    if sys.platform != "linux":
        return process.create_time()
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + _started(process)


def end_processes(targets: Sequence[ProcessId], grace_s: float) -> bool:
    """TERM, then KILL. True once none is left."""
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in filter(None, (target.find() for target in targets)):
            with suppress(psutil.Error):
                end(process)
        if wait_until(lambda: not any(target.find() for target in targets), grace_s):
            return True
    return False
