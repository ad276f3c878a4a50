"""Finds the processes of a host's job among the host's descendants. In a sandbox the job itself sees other ids."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath

import psutil

from runtend.link.bridge.protocol import HostJob
from runtend.link.processes.marks import (
    Mark,
    command_line,
    environment_of,
    has_mark,
    hidden_ancestors,
    hides_its_environment,
    is_relay,
)
from runtend.system.process import PSUTIL_ERRORS, ProcessId, started_at
from runtend.text.shell import simple_commands

SAME_START_S = 2  # Between a process's start and its host's word of it.


def find_root(job: HostJob) -> ProcessId | None:
    """The outermost of its processes."""
    root = None
    if job.mark:
        root = _by_mark(job.mark) or _by_command(job, job.mark)
    if job.path and not root:
        output = os.path.realpath(job.path)
        root = next((process for process in _under_host() if output in output_files(process)), None)
    if root:
        return ProcessId.of(root.pid)
    return None


def output_files(process: psutil.Process) -> list[str]:
    with suppress(*PSUTIL_ERRORS):
        return [file.path for file in process.open_files() if file.fd in (1, 2)]
    return []


def is_watched_inside(job: HostJob) -> bool:
    """By a `runtend run` in the agent's shell. Told from the processes, which a job's output cannot imitate."""
    for process in filter(is_relay, _under_host()):
        with suppress(*PSUTIL_ERRORS):
            if process.create_time() > job.started_at - SAME_START_S and _is_of(process, job):
                return True
    return False


def _by_mark(mark: Mark) -> psutil.Process | None:
    candidates = _under_host()
    for process in candidates:
        if has_mark(process, mark):
            shells = [ancestor for ancestor in hidden_ancestors(process) if ancestor in candidates]
            return [process, *shells][-1]
    return None


def _by_command(job: HostJob, mark: Mark) -> psutil.Process | None:
    """Finds a job whose programs all hide their environment. Of twins that cannot be told apart, it picks none."""
    same = []
    alike = []
    for process in _unmarked_jobs(mark[0]):
        with suppress(*PSUTIL_ERRORS):
            words = command_line(process)
            late_s = started_at(process) - job.started_at
            # A host may tell of a job long after its start, but never long before.
            if late_s < SAME_START_S and _is_exactly(words, job.command):
                same.append(process)
            if abs(late_s) < SAME_START_S and _is_its_program(words, job.command):
                alike.append(process)
    in_time = [process for process in same if process in alike]
    for found in (in_time, same, alike):
        if found:
            if len(found) == 1:
                return found[0]
            return None
    return None


def _unmarked_jobs(variable: str) -> Iterator[psutil.Process]:
    """Gives the outermost process of each job in which no process shows that variable."""
    candidates = _under_host()
    for process in filter(hides_its_environment, candidates):
        with suppress(*PSUTIL_ERRORS):
            parent = process.parent()
            if parent and parent in candidates and hides_its_environment(parent):
                continue
            relatives = [*filter(candidates.__contains__, process.parents()), *process.children(recursive=True)]
            if not any(variable in environment_of(relative) for relative in relatives):
                yield process


def _is_exactly(words: list[str], command: str) -> bool:
    """Whether this is a shell that was given the command, or the last program in it, to which a shell gives way."""
    return command in words[2:] or any(list(part.words) == words for part in simple_commands(command)[-1:])


def _is_its_program(words: list[str], command: str) -> bool:
    """The shell may have expanded its arguments, and a script's name comes after its interpreter's."""
    names = [PurePath(word).name for word in words[:2]]
    return command in words[2:] or any(part.program in names for part in simple_commands(command)[-1:])


def _under_host() -> list[psutil.Process]:
    """Parents first."""
    with suppress(*PSUTIL_ERRORS):
        return [process for process in psutil.Process(os.getppid()).children(True) if process.pid != os.getpid()]
    return []


def _is_of(process: psutil.Process, job: HostJob) -> bool:
    # A shell hands its own process to its last command, and its command line goes with it.
    script = job.command.split()[-1:] or [""]
    lines = (" ".join(command_line(parent)) for parent in process.parents()[:6])
    return "runtend run" in job.command or any(job.command in line or line.endswith(f" {script[0]}") for line in lines)
