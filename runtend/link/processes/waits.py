"""What each of a job's processes waits for, and who it waits on."""

import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import psutil

from runtend.link.processes import linux
from runtend.link.processes.linux import Blocked
from runtend.link.processes.tree import Member, Tree
from runtend.protocol.hangs import BLOCKED
from runtend.protocol.samples import BUSY_CORES, LOCAL, MAX_WAITS, Holder, Wait
from runtend.system.process import PSUTIL_ERRORS
from runtend.text.secrets import Redactor

HAS_PROC = psutil.LINUX
_PAGERS = ("less", "more", "most", "bat")  # A person is reading.
_SLEEPERS = ("sleep", "gsleep", "timeout.exe")
_SYSTEMS_SOCKETS = ("/var/run/mDNSResponder", "/var/run/syslog")

Threads = dict[int, tuple[int, Blocked, int | None]]  # By id: its switches, its wait, and the holder of that.


class Waits:
    """`read` each member, then `settle`. A thread that has not run since the last time is not looked at again."""

    def __init__(self, tree: Tree, redactor: Redactor) -> None:
        self._tree = tree
        self._redactor = redactor
        self._threads: dict[int, Threads] = {}  # By process, as of the last sample.
        self._holders: dict[int, tuple[float, float, Holder]] = {}  # By id: when it had used how much CPU.
        self._next_threads: dict[int, Threads] = {}
        self._next_holders: dict[int, tuple[float, float, Holder]] = {}

    def read(self, member: Member) -> list[Wait]:
        with suppress(*PSUTIL_ERRORS):
            if HAS_PROC:
                return self._from_proc(member)
            return self._from_psutil(member)
        return []

    def settle(self) -> None:
        self._threads = self._next_threads
        self._next_threads = {}
        self._holders = self._next_holders
        self._next_holders = {}

    def _from_psutil(self, member: Member) -> list[Wait]:
        if member.status == psutil.STATUS_STOPPED:
            return [Wait(on="stopped", woke=member.acted)]
        if member.name in _SLEEPERS:
            return [Wait(on="sleep")]
        return [Wait(on="unknown", woke=member.acted), *_any_socket(member.process)]

    def _from_proc(self, member: Member) -> list[Wait]:
        threads = before = self._threads.get(member.pid, {})
        if member.ran or not before:
            threads = {}
            sockets = cache(partial(_sockets, member.process))
            for tid, state, switches in linux.thread_states(member.pid):
                if (known := before.get(tid)) and known[0] == switches and state == "S":
                    threads[tid] = known
                else:
                    threads[tid] = switches, *self._explained(member, linux.read_wait(member.pid, tid, state, sockets))
        self._next_threads[member.pid] = threads
        counts = Counter(
            (wait.on, wait.what, holder, tid not in before or before[tid][0] != switches)
            for tid, (switches, wait, holder) in threads.items()
        )
        waits = [
            Wait(
                on=on, what=what and self._redactor.label(what, 200), holder=self._holder(holder), woke=woke, threads=n
            )
            for (on, what, holder, woke), n in counts.items()
        ]
        if any(wait.on == "unknown" for wait in waits):
            waits += _any_socket(member.process)
        # Of too many, a wait that could end by itself must not be the one that is left out.
        return [*waits[:1], *sorted(waits[1:], key=lambda wait: wait.on in BLOCKED and not wait.woke)][:MAX_WAITS]

    def _explained(self, member: Member, wait: Blocked) -> tuple[Blocked, int | None]:
        """With what the other processes add: who has the lock or the pipe, and whether there is a child to wait for."""
        tree = self._tree
        pid = member.pid
        if wait.on == "signal" and any(other.parent == pid for other in tree.members.values()):
            return Blocked("child"), None  # As shells and `timeout` wait for one.
        if wait.on == "file_lock":
            file, listed = linux.lock_of(pid, wait.descriptor)
            # `flock 9` in a script takes the lock and exits, so the listed process may be long gone.
            holders = (
                other for other in [*listed, *tree.members, *tree.outsiders()] if file and linux.has_lock(other, file)
            )
            return wait, next(holders, next(filter(psutil.pid_exists, listed), None))
        if wait.descriptor is None:
            return wait, None
        pipe = linux.target(pid, wait.descriptor)
        writing = wait.on != "full_pipe"
        # A pipe that a process holds both ends of, as event loops do, is its own affair.
        ends = [*(other for other in tree.members if other != pid), pid, *tree.outsiders()]
        holder = next((other for other in ends if linux.has_other_end(other, pipe, writing=writing)), None)
        if holder and holder == tree.relay and not writing:  # It only passes the job's output on.
            pipe = linux.target(holder, 1)
            holder = next((other for other in ends if linux.has_other_end(other, pipe, writing=False)), None)
        if wait.on == "stdin" and holder in tree.members:
            return replace(wait, on="pipe"), holder
        if holder is None and wait.on != "stdin":
            return (Blocked("other"), None)
        return (wait, holder)

    def _holder(self, pid: int | None) -> Holder | None:
        if pid is None:
            return None
        if member := self._tree.members.get(pid):
            return Holder(pid=pid, name=self._redactor.label(member.name, 100), state="own")
        if pid not in self._next_holders:
            try:
                self._next_holders[pid] = self._outsider(psutil.Process(pid))
            except PSUTIL_ERRORS:
                return Holder(pid=pid, state="working")
        return self._next_holders[pid][2]

    def _outsider(self, process: psutil.Process) -> tuple[float, float, Holder]:
        if (before := self._holders.get(process.pid)) and before[2].state == "host":
            return before
        now = time.monotonic()
        name = self._redactor.label(process.name(), 100)
        root = self._tree.root.find()
        if root and process in root.parents():
            return now, 0, Holder(pid=process.pid, name=name, state="host")
        cpu_s = sum(sum(each.cpu_times()[:4]) for each in [process, *process.children(recursive=True)])
        idle = before and abs(cpu_s - before[1]) < BUSY_CORES * (now - before[0]) and name not in _PAGERS
        return now, cpu_s, Holder(pid=process.pid, name=name, state="idle" if idle else "working")


def _sockets(process: psutil.Process) -> dict[int, tuple[str, str]]:
    found = {}
    for connection in process.net_connections("inet"):
        if address := connection.raddr or connection.laddr:
            if ":" in address.ip:
                host = f"[{address.ip}]"
            else:
                host = address.ip
            # A UDP client that waits for its answer has no peer either.
            if connection.status == psutil.CONN_LISTEN:
                on = "listen"
            else:
                on = "socket"
            found[connection.fd] = on, f"{host}:{address.port}"
    return found


def _any_socket(process: psutil.Process) -> list[Wait]:
    """Where a wait cannot be read, it may be for any of these."""
    found = dict(_sockets(process).values())
    if "socket" not in found and any(map(_may_be_awaited, process.net_connections("unix"))):
        found["socket"] = LOCAL
    return [Wait(on=on, what=what) for on, what in found.items()]


def _may_be_awaited(connection: Any) -> bool:
    """Node gives its children sockets for their standard streams, and macOS's own libraries keep some open."""
    return connection.fd > 2 and not str(connection.raddr).endswith(_SYSTEMS_SOCKETS)
