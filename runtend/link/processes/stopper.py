"""Ends a job's whole process tree, and confirms that it is gone."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

import psutil

from runtend.link.processes.marks import (
    everyone,
    has_lost_its_parent,
    has_mark,
    hidden_ancestors,
    hides_its_environment,
    is_relay,
)
from runtend.link.processes.spared import is_shared, is_the_monitor
from runtend.system.process import PSUTIL_ERRORS, ProcessId, end_processes
from runtend.system.relayed_job import MARK_VARIABLE

GRACE_S = 5


def stop_tree(root: ProcessId, mark: str | None) -> int:
    """End the job's processes, and return how many are still there."""
    return len(JobProcesses(root, mark).end())


class JobProcesses:
    """The processes that are surely a job's. Any that may be another's is left alone."""

    def __init__(self, root: ProcessId, mark: str | None, offspring: Iterable[ProcessId] = ()) -> None:
        """`offspring` were seen to come from the root, and may have lost their parents since."""
        self._root = root
        self._mark = mark
        self._own_group = _own_group(root)
        self._session = _session_of(root.pid)
        self._above = {root.pid}  # It may itself run in a tmux server, or in an editor's terminal.
        for process in _living([root]):
            with suppress(*PSUTIL_ERRORS):
                self._above |= {parent.pid for parent in process.parents()}
        self.spared: set[ProcessId] = set()  # The job has started them, but other work may depend on them.
        # A group has the id of the process that began it. The id of one that ended long ago may be another's by now.
        self._known: set[ProcessId] = set()
        if root.is_alive():
            self._known.add(root)
        self._add(_living(offspring))

    def end(self) -> list[ProcessId]:
        """Send them SIGTERM, and then SIGKILL. Return those that are still there."""
        for grace_s in (GRACE_S, 1, 1):  # A process may fork while it dies.
            alive = self.alive()
            if not alive:
                return []
            end_processes(alive, grace_s)
        return self.alive()

    def alive(self) -> list[ProcessId]:
        self._add(self._marked())
        self._add(self._descendants())
        self._add(self._orphans())
        self._add(self._descendants())
        return [process for process in self._known if process.is_alive()]

    def _add(self, found: Iterator[psutil.Process]) -> None:
        # The list is made first, since `found` may be going through the known processes.
        for process in list(found):
            identity = ProcessId.of(process.pid)
            if not identity or identity in self._known or process.pid == os.getpid():
                continue
            if not self._spare(process):
                self._known.add(identity)

    def _spare(self, process: psutil.Process) -> bool:
        """Return whether it is, or runs under, a daemon that the job was only the first to need."""
        lineage = [process]
        with suppress(*PSUTIL_ERRORS):
            lineage += process.parents()
        if any(map(is_the_monitor, lineage)):
            return True

        for ancestor in reversed(lineage):
            identity = ProcessId.of(ancestor.pid)
            if not identity or ancestor.pid in self._above:
                continue
            if _session_of(ancestor.pid) != self._session and is_shared(ancestor):
                self.spared.add(identity)
                return True
        return False

    def _descendants(self) -> Iterator[psutil.Process]:
        for process in _living(self._known):
            with suppress(*PSUTIL_ERRORS):
                yield from process.children(recursive=True)

    def _marked(self) -> Iterator[psutil.Process]:
        if not self._mark:
            return
        for process in everyone():
            if has_mark(process, (MARK_VARIABLE, self._mark)):
                yield process
                yield from filter(self._began_since_the_root, hidden_ancestors(process))

    def _orphans(self) -> Iterator[psutil.Process]:
        """Yield those in a process group of the job's that have lost their parent, and cannot show the mark."""
        if sys.platform == "win32":
            return
        groups = {known.pid for known in self._known if known.pid != self._root.pid}
        if self._own_group:
            groups.add(self._own_group)
        for process in everyone():
            with suppress(*PSUTIL_ERRORS):
                group = os.getpgid(process.pid)
                if group not in groups or (self._mark and not hides_its_environment(process)):
                    continue
                is_orphan = process.pid != group and has_lost_its_parent(process)
                if is_orphan and self._began_since_the_root(process):
                    yield process

    def _began_since_the_root(self, process: psutil.Process) -> bool:
        other = ProcessId.of(process.pid)
        return other is not None and other.started >= self._root.started


def _living(processes: Iterable[ProcessId]) -> Iterator[psutil.Process]:
    for each in processes:
        with suppress(*PSUTIL_ERRORS):
            process = each.find()
            if process:
                yield process


def _session_of(pid: int) -> int | None:
    with suppress(OSError, AttributeError):  # Windows has none.
        return os.getsid(pid)
    return None


def _own_group(root: ProcessId) -> int | None:
    """Return the root's group if the root, or the `runtend run` that started it, began a session with that group.

    An agent's host starts a job so, and only the leader's offspring can be in such a group. A group that a shell has
    made also holds the next stage of the user's pipeline, which must live to write out what it has read.
    """
    if sys.platform == "win32":
        return None
    with suppress(*PSUTIL_ERRORS):
        process = root.find()
        if not process:
            return None
        group = os.getpgid(root.pid)
        if group != os.getsid(root.pid):
            return None
        if group == root.pid:
            return group
        if group == process.ppid() and is_relay(psutil.Process(group)):
            return group
    return None
