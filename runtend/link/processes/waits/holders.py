"""Who has the lock or the pipe that a job waits for, and whether that process is doing anything."""

import time
from dataclasses import dataclass, replace

import psutil

from runtend.link.processes import proc
from runtend.link.processes.tree import Tree
from runtend.link.processes.waits.threads import Blocked
from runtend.protocol.samples import BUSY_CORES, Holder
from runtend.system.process import PSUTIL_ERRORS
from runtend.text.secrets import Redactor

_PAGERS = ("less", "more", "most", "bat")  # One of these looks idle while a person is reading.


def explain(tree: Tree, pid: int, wait: Blocked) -> tuple[Blocked, int | None]:
    """Return the wait as the other processes show it to be, and the process that it depends on."""
    if wait.on == "signal" and any(member.parent == pid for member in tree.members.values()):
        return Blocked("child"), None  # Shells and `timeout` wait for a child in this way.
    if wait.on == "file_lock":
        return wait, _lock_holder(tree, pid, wait.descriptor)
    if wait.descriptor is None:
        return wait, None

    holder = _other_end(tree, pid, wait.descriptor, is_full=wait.on == "full_pipe")
    if wait.on == "stdin" and holder in tree.members:
        return replace(wait, on="pipe"), holder
    if wait.on != "stdin" and holder is None:
        return Blocked("other"), None
    return wait, holder


def _lock_holder(tree: Tree, pid: int, descriptor: int | None) -> int | None:
    file, listed = proc.awaited_lock(pid, descriptor)
    if not file:
        return None
    # `flock 9` in a script takes the lock and exits, so the listed process may be long gone.
    for other in [*listed, *tree.members, *tree.outsiders()]:
        if proc.has_lock(other, file):
            return other
    return next(filter(psutil.pid_exists, listed), None)


def _other_end(tree: Tree, pid: int, descriptor: int, *, is_full: bool) -> int | None:
    """Return the reader of a full pipe, or the writer of an empty one."""
    # The process itself comes before any outsider, since an event loop holds both ends of a pipe.
    other_members = [other for other in tree.members if other != pid]
    candidates = [*other_members, pid, *tree.outsiders()]
    holder = _first_with_end(candidates, proc.target(pid, descriptor), writing=not is_full)
    if is_full and holder and holder == tree.relay:  # The relay only passes the job's output on.
        return _first_with_end(candidates, proc.target(holder, 1), writing=False)
    return holder


def _first_with_end(candidates: list[int], pipe: str, *, writing: bool) -> int | None:
    for pid in candidates:
        if proc.has_pipe_end(pid, pipe, writing=writing):
            return pid
    return None


@dataclass(frozen=True)
class _Sighting:
    holder: Holder
    at: float
    cpu_s: float = 0


class Holders:
    """Describes holders. One outside the job is idle if it has used hardly any CPU since the last sample."""

    def __init__(self, tree: Tree, redactor: Redactor) -> None:
        self._tree = tree
        self._redactor = redactor
        self._last_sample: dict[int, _Sighting] = {}
        self._this_sample: dict[int, _Sighting] = {}

    def describe(self, pid: int | None) -> Holder | None:
        if pid is None:
            return None
        member = self._tree.members.get(pid)
        if member:
            return Holder(pid=pid, name=self._redactor.label(member.name, 100), state="own")
        if pid not in self._this_sample:
            try:
                self._this_sample[pid] = self._look_at_outsider(psutil.Process(pid))
            except PSUTIL_ERRORS:
                return Holder(pid=pid, state="working")
        return self._this_sample[pid].holder

    def end_sample(self) -> None:
        self._last_sample = self._this_sample
        self._this_sample = {}

    def _look_at_outsider(self, process: psutil.Process) -> _Sighting:
        before = self._last_sample.get(process.pid)
        if before and before.holder.state == "host":
            return before
        now = time.monotonic()
        name = self._redactor.label(process.name(), 100)
        root = self._tree.root.find()
        if root and process in root.parents():
            return _Sighting(Holder(pid=process.pid, name=name, state="host"), now)

        cpu_s = sum(map(_cpu_s, [process, *process.children(recursive=True)]))
        state = "working"
        if before and name not in _PAGERS and abs(cpu_s - before.cpu_s) < BUSY_CORES * (now - before.at):
            state = "idle"
        return _Sighting(Holder(pid=process.pid, name=name, state=state), now, cpu_s)


def _cpu_s(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system + times.children_user + times.children_system
