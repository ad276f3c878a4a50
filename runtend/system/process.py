"""A process known by its id and start time, so that a reused id is never mistaken for it."""

import math
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

from runtend.errors import RuntendError
from runtend.system.waiting import wait_until

# Besides its own errors, psutil lets these through when a system call fails in a way that it does not expect.
PSUTIL_ERRORS = (psutil.Error, OSError, RuntimeError, SystemError, ValueError)


@dataclass(frozen=True, eq=False)
class ProcessId:
    pid: int
    started: float  # Seconds after boot.

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ProcessId) and self.pid == other.pid and _same_start(self.started, other.started)

    def __hash__(self) -> int:
        return hash(self.pid)

    @classmethod
    def of(cls, pid: int) -> "ProcessId | None":
        try:
            return cls(pid, _started(psutil.Process(pid)))
        except (*PSUTIL_ERRORS, OverflowError):
            return None

    def find(self) -> psutil.Process | None:
        """Return the process if it still runs. Raises `psutil.AccessDenied` if the system does not say."""
        try:
            process = psutil.Process(self.pid)
            if _same_start(_started(process), self.started) and process.status() != psutil.STATUS_ZOMBIE:
                return process
        except psutil.NoSuchProcess:
            pass
        except PSUTIL_ERRORS as error:
            raise psutil.AccessDenied(self.pid) from error
        return None

    def is_alive(self) -> bool:
        """Return whether the process may still run. One that cannot be looked at is taken to."""
        try:
            return self.find() is not None
        except psutil.AccessDenied:
            return True


def running_process(pid: int) -> ProcessId:
    """Find the process that a person has named."""
    try:
        process = ProcessId(pid, _started(psutil.Process(pid)))
        if process.find():
            return process
    except (psutil.NoSuchProcess, OverflowError):
        pass
    except PSUTIL_ERRORS as error:
        raise RuntendError(f"the system does not show process {pid}: {error.__cause__ or error}") from None
    raise RuntendError(f"no process with id {pid} is running")


def _started(process: psutil.Process) -> float:
    return process.create_time() - round(psutil.boot_time())


def _same_start(one: float, other: float) -> bool:
    if psutil.LINUX:  # It counts hundredths of a second since boot, which no change of the clock moves.
        return abs(one - other) < 0.005
    # macOS stamps a process with the wall clock, in microseconds. A step of the clock then moves the boot time, and
    # psutil's correction of the stamp, but both by whole seconds. The microseconds still tell two processes apart.
    return abs(math.remainder(one - other, 1)) < 0.5e-6


def started_at(process: psutil.Process) -> float:
    """Return when the process started, by the wall clock."""
    if sys.platform != "linux":
        return process.create_time()
    # Here psutil counts from a boot time in whole seconds, so its own answer is early.
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + _started(process)


def end_processes(targets: Sequence[ProcessId], grace_s: float) -> bool:
    """Ask the processes to end, and then kill them. Return whether none is left."""
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for target in targets:
            with suppress(*PSUTIL_ERRORS):
                process = target.find()
                if process:
                    end(process)
        if wait_until(lambda: not any(target.is_alive() for target in targets), grace_s):
            return True
    return False
