"""What each of a job's processes waits for, from one sample to the next."""

from collections import Counter
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

import psutil

from runtend.link.processes.tree import Member, Tree
from runtend.link.processes.waits.holders import Holders, explain
from runtend.link.processes.waits.sockets import network_sockets, possible_socket_waits
from runtend.link.processes.waits.threads import Blocked, read_wait, thread_states
from runtend.protocol.hangs import BLOCKED
from runtend.protocol.samples import MAX_WAITS, Wait
from runtend.system.process import PSUTIL_ERRORS
from runtend.text.secrets import Redactor

HAS_PROC = psutil.LINUX
_SLEEPERS = ("sleep", "gsleep", "timeout.exe")
_ASLEEP = "S"


class _WaitingThread(NamedTuple):
    switches: int  # If this has not changed, the thread has not run.
    wait: Blocked
    holder: int | None


_Threads = dict[int, _WaitingThread]


class WaitReader:
    """For each sample, `read` each member and then call `end_sample`."""

    def __init__(self, tree: Tree, redactor: Redactor) -> None:
        self._tree = tree
        self._redactor = redactor
        self._holders = Holders(tree, redactor)
        self._last_sample: dict[int, _Threads] = {}  # By process.
        self._this_sample: dict[int, _Threads] = {}

    def read(self, member: Member) -> list[Wait]:
        with suppress(*PSUTIL_ERRORS):
            if HAS_PROC:
                return self._from_proc(member)
            return _from_psutil(member)
        return []

    def end_sample(self) -> None:
        self._last_sample = self._this_sample
        self._this_sample = {}
        self._holders.end_sample()

    def _from_proc(self, member: Member) -> list[Wait]:
        before = self._last_sample.get(member.pid, {})
        if before and not member.ran:
            threads = before
        else:
            threads = self._read_threads(member, before)
        self._this_sample[member.pid] = threads

        waits = self._count_alike(threads, before)
        if any(wait.on == "unknown" for wait in waits):
            waits += possible_socket_waits(member.process)
        # The main thread's stays first. Of too many, one that could end by itself must not be left out.
        return [*waits[:1], *sorted(waits[1:], key=_is_stuck)][:MAX_WAITS]

    def _read_threads(self, member: Member, before: _Threads) -> _Threads:
        """Read the wait of each thread that has run since the last sample. The others still wait as they did."""
        threads = {}
        sockets = cache(partial(network_sockets, member.process))
        for tid, state, switches in thread_states(member.pid):
            known = before.get(tid)
            if known and known.switches == switches and state == _ASLEEP:
                threads[tid] = known
            else:
                wait, holder = explain(self._tree, member.pid, read_wait(member.pid, tid, state, sockets))
                threads[tid] = _WaitingThread(switches, wait, holder)
        return threads

    def _count_alike(self, threads: _Threads, before: _Threads) -> list[Wait]:
        counts = Counter[tuple[str, str, int | None, bool]]()
        for tid, thread in threads.items():
            woke = tid not in before or before[tid].switches != thread.switches
            counts[thread.wait.on, thread.wait.what, thread.holder, woke] += 1

        waits = []
        for (on, what, holder, woke), count in counts.items():
            if what:
                what = self._redactor.label(what, 200)
            waits.append(Wait(on=on, what=what, holder=self._holders.describe(holder), woke=woke, threads=count))
        return waits


def _from_psutil(member: Member) -> list[Wait]:
    if member.status == psutil.STATUS_STOPPED:
        return [Wait(on="stopped", woke=member.acted)]
    if member.name in _SLEEPERS:
        return [Wait(on="sleep")]
    return [Wait(on="unknown", woke=member.acted), *possible_socket_waits(member.process)]


def _is_stuck(wait: Wait) -> bool:
    return wait.on in BLOCKED and not wait.woke
