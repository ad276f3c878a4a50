"""Finds the jobs that an agent's command has left running, as `nohup python train.py > run.log 2>&1 &` does.

Such a process has lost its parent, so two other things tie it to the command: it has the session's id in its
environment, and it writes to a file that the command has named.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from runtend.link.processes.files.open_files import STDERR, STDOUT, written_by
from runtend.link.processes.marks import ShellVariables, command_line, environment_of, everyone, outermost_hidden
from runtend.link.processes.spared import is_a_persons_shell, is_runtends
from runtend.protocol.events import Timestamp
from runtend.system.process import PSUTIL_ERRORS, ProcessId, started_at
from runtend.system.relayed_job import is_named_like_data
from runtend.text.commands.background import BackgroundWork, background_work, ends_processes
from runtend.text.shell import base_name

LOOKS_AFTER_S = (0, 1, 4)  # A launcher may need a moment to start the work. A host may hold the shell as long.
MAX_AWAITED = 8
CLOCK_TICK_S = 0.01  # Linux rounds a process's start down to this.


@dataclass(frozen=True)
class Escape:
    command: str
    root: ProcessId
    began_at: Timestamp
    folder: str
    files: set[str]  # Those of the command's that it writes.
    tees: list[int]  # They write a file for it.


@dataclass
class _Launch:
    command: str
    work: list[BackgroundWork]
    sessions: set[str]  # Its processes carry one of these ids.
    looks_at: list[Timestamp] = field(default_factory=list)
    since: Timestamp = 0  # The command began after this.


class Escapes:
    def __init__(self, variables: ShellVariables | None) -> None:
        self._variables = variables
        self._launches: list[_Launch] = []
        self._returned_at: Timestamp = 0
        self.killed_at: Timestamp = 0  # When the agent last ran a command that ends processes.

    def note_command(self, command: str, sessions: set[str], now: Timestamp) -> None:
        """Take in a command whose call has returned."""
        self.note_kills(command, now)
        self.note_launches(command, sessions, now, since=self._returned_at)
        self._returned_at = now

    def note_kills(self, command: str, at: Timestamp) -> None:
        if ends_processes(command):
            self.killed_at = max(self.killed_at, at)

    def note_launches(self, command: str, sessions: set[str], now: Timestamp, since: Timestamp = 0) -> None:
        work = background_work(command)
        if work and self._variables:
            launch = _Launch(command, work, sessions, [now + after_s for after_s in LOOKS_AFTER_S], since)
            self._launches = [*self._launches, launch][-MAX_AWAITED:]

    def left_by(self, command: str, sessions: set[str]) -> list[Escape]:
        """Look at once for what a command that has just ended has left running."""
        work = background_work(command)
        if not (work and self._variables):
            return []
        return list(_escapes_of(_Launch(command, work, sessions), self._variables))

    def find(self, now: Timestamp) -> list[Escape]:
        """Return what the latest commands have left running. A later call may return the same again."""
        found: list[Escape] = []
        for launch in reversed(self._launches):  # If two name one file, the later has most likely started its writer.
            if self._variables and now >= launch.looks_at[0]:
                del launch.looks_at[0]
                found += _escapes_of(launch, self._variables)
        self._launches = [launch for launch in self._launches if launch.looks_at]
        return found


def _escapes_of(launch: _Launch, variables: ShellVariables) -> Iterator[Escape]:
    for top in _orphans(launch.sessions, variables):
        with suppress(*PSUTIL_ERRORS):
            processes = [top, *top.children(recursive=True)]
            if top.name() == "tee" or any(is_runtends(each) or is_a_persons_shell(each) for each in processes):
                continue  # A `runtend run` watches its job itself.
            work = launch.work
            # A `> $LOG` would fit whatever an earlier command has left.
            if started_at(top) + CLOCK_TICK_S < launch.since:
                work = [each for each in work if not each.may_write_anything]
            tees = _tees_beside(top, work)
            files = _named_files([*processes, *tees], work)
            root = ProcessId.of(top.pid)
            if root and files:
                folder = processes[-1].cwd()
                yield Escape(launch.command, root, started_at(top), folder, files, [tee.pid for tee in tees])


def _orphans(sessions: set[str], variables: ShellVariables) -> list[psutil.Process]:
    """Return the outermost process of each tree of these sessions' that no longer hangs under the host."""
    marked = [process for process in everyone() if variables.session_in(environment_of(process)) in sessions]
    tops = set(map(outermost_hidden, marked))
    orphans = []
    for top in tops:
        with suppress(*PSUTIL_ERRORS):
            if not any(parent in tops or parent.pid == os.getppid() for parent in top.parents()):
                orphans.append(top)
    return sorted(orphans, key=lambda process: process.pid)


def _tees_beside(top: psutil.Process, work: list[BackgroundWork]) -> list[psutil.Process]:
    """Return the `tee` of a pipeline that begins with this process. The two have no parent left in common."""
    last_word = base_name("".join(command_line(top)[-1:]))
    if not any(each.piped_from and base_name(each.piped_from[-1]) == last_word for each in work):
        return []
    tees = []
    for process in everyone():
        with suppress(*PSUTIL_ERRORS, AttributeError):  # Windows has no groups.
            if os.getpgid(process.pid) == os.getpgid(top.pid) and process.name() == "tee":
                tees.append(process)
    return tees


def _named_files(processes: list[psutil.Process], work: list[BackgroundWork]) -> set[str]:
    files = set()
    for process in processes:
        for file in written_by(process):
            is_output = file.descriptor in (STDOUT, STDERR) or process.name() == "tee"
            is_named = any(each.may_write(Path(file.path).name) for each in work)
            if is_output and is_named and not is_named_like_data(file.path):
                files.add(file.path)
    return files
