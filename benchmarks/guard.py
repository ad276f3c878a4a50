"""Keeps a benchmark from outliving its command, and from exhausting the machine.

    the command ── the keeper ── the benchmark ── whatever that starts

The command and the keeper both adopt orphans, so even a detached process stays below them. If either is killed, the
other ends all that is left of the benchmark. The keeper also counts memory and processes. It does so by looking,
because resource limits hold for one process alone or not for root, and a control group needs rights that most users
lack.
"""

import ctypes
import os
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

MB = 1_000_000
MOST_MEMORY_MB = 8000
MOST_PROCESSES = 1000
LOOK_EVERY_S = 0.2
PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Caps:
    memory_mb: float
    processes: int
    peak_memory_mb: float = 0
    peak_processes: int = 0

    def enforce(self) -> None:
        processes = psutil.Process().children(recursive=True)
        memory_mb = sum(map(_resident_bytes, processes)) / MB
        self.peak_processes = max(self.peak_processes, len(processes))
        self.peak_memory_mb = max(self.peak_memory_mb, memory_mb)
        if len(processes) > self.processes:
            sys.exit(f"the benchmark was ended: it had {len(processes)} processes, and may have {self.processes}")
        if memory_mb > self.memory_mb:
            sys.exit(f"the benchmark was ended: it used {memory_mb:.0f} MB, and may use {self.memory_mb:.0f}")


class _Earlier:
    """The descendants that were there first. A shell's `> >(tee log)` leaves the command such a child."""

    def __init__(self) -> None:
        self._processes = set(psutil.Process().children(recursive=True))
        # The keeper begins a session, so the benchmark is in none of these. They show whose an adopted orphan is.
        self._sessions = set()
        for process in self._processes:
            with suppress(ProcessLookupError):
                self._sessions.add(os.getsid(process.pid))

    def other_descendants(self) -> set[psutil.Process]:
        descendants = set(psutil.Process().children(recursive=True))
        spared = set()
        for process in descendants:
            with suppress(ProcessLookupError, psutil.NoSuchProcess):
                if process in self._processes or os.getsid(process.pid) in self._sessions:
                    spared.add(process)
                    spared.update(process.children(recursive=True))
        return descendants - spared


def guarded(benchmark: Callable[[], object], caps: Caps | None = None) -> None:
    """Run the benchmark in a process of its own, and exit if it fails."""
    if sys.platform != "linux":  # No other system lets a process adopt orphans.
        benchmark()
        return
    if caps is None:
        caps = Caps(min(MOST_MEMORY_MB, psutil.virtual_memory().available / MB / 2), MOST_PROCESSES)
    folder = tempfile.mkdtemp(prefix="bench-")
    keeper = partial(_keep, benchmark, caps, folder, os.getpid())
    _supervise(keeper, folder, os.getppid(), look=lambda: None)


def _keep(benchmark: Callable[[], object], caps: Caps, folder: str, command: int) -> None:
    os.setsid()  # What kills the command's whole process group must leave this process to clear up.
    _supervise(partial(_measure, benchmark, folder), folder, command, look=caps.enforce)
    print(f"  at most {caps.peak_processes} processes and {caps.peak_memory_mb:.0f} MB", file=sys.stderr)


def _measure(benchmark: Callable[[], object], folder: str) -> None:
    # If memory runs out between two looks, the kernel picks one of these processes.
    Path("/proc/self/oom_score_adj").write_text("1000")
    os.environ["TMPDIR"] = folder
    tempfile.tempdir = folder
    benchmark()


def _supervise(work: Callable[[], None], folder: str, parent: int, look: Callable[[], None]) -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "cannot adopt orphans")
    earlier = _Earlier()
    child = _fork(work)
    try:
        while True:
            status = _reap().get(child)
            if status is not None:
                break
            if os.getppid() != parent:
                sys.exit("the benchmark was ended, because what started it has gone")
            look()
            time.sleep(LOOK_EVERY_S)
    finally:
        _end_descendants(earlier)
        shutil.rmtree(folder, ignore_errors=True)
    if status < 0:
        sys.exit(f"the benchmark was ended by {signal.Signals(-status).name}")
    if status:
        sys.exit(status)


def _fork(work: Callable[[], None]) -> int:
    _flush()
    child = os.fork()
    if child:
        return child
    status = 1
    try:
        work()
        status = 0
    except SystemExit as end:
        if isinstance(end.code, str):
            print(end.code, file=sys.stderr)
        else:
            status = end.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        _flush()
        os._exit(status)  # The rest of the caller's program is not this copy's to run.


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()


def _reap() -> dict[int, int]:
    """Return the exit status of each child that has ended, by its id."""
    statuses = {}
    with suppress(ChildProcessError):
        while True:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if not pid:
                break
            statuses[pid] = os.waitstatus_to_exitcode(status)
    return statuses


def _end_descendants(earlier: _Earlier) -> None:
    # One may start another just before it is killed, so this goes on until none is left.
    while descendants := earlier.other_descendants():
        for process in descendants:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(0.01)
        _reap()


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0
