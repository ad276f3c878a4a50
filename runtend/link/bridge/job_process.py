"""Finds the processes of a host's job among the host's descendants. A job in a sandbox could not tell us their ids."""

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
from runtend.protocol.events import Timestamp
from runtend.system.process import PSUTIL_ERRORS, ProcessId, started_at
from runtend.text.shell import simple_commands

SAME_START_S = 2  # A host tells a job's start this closely.
STDOUT_AND_STDERR = (1, 2)
ANCESTORS_CHECKED = 6


def find_root(job: HostJob) -> ProcessId | None:
    """Return the outermost of the job's processes, if they can be found."""
    root = None
    if job.mark:
        root = _by_mark(job.mark) or _by_command(job, job.mark)
    if job.path and not root:
        root = _by_output_file(job.path)
    if root:
        return ProcessId.of(root.pid)
    return None


def start_of(job: HostJob) -> Timestamp:
    """Return when it began. Its host may have told of it a little later."""
    with suppress(*PSUTIL_ERRORS):
        root = find_root(job)
        if root:
            return started_at(psutil.Process(root.pid))
    return job.started_at


def output_files(process: psutil.Process) -> list[str]:
    with suppress(*PSUTIL_ERRORS):
        return [file.path for file in process.open_files() if file.fd in STDOUT_AND_STDERR]
    return []


def is_watched_inside(job: HostJob) -> bool:
    """Return whether the job is a `runtend run`. The processes tell that, since a job's output could imitate it."""
    for process in filter(is_relay, _under_host()):
        with suppress(*PSUTIL_ERRORS):
            if process.create_time() > job.started_at - SAME_START_S and _is_relay_of(process, job):
                return True
    return False


def _by_mark(mark: Mark) -> psutil.Process | None:
    candidates = _under_host()
    for process in candidates:
        if has_mark(process, mark):
            # The shells above it may be the job's too, with an environment that cannot be read.
            shells = [ancestor for ancestor in hidden_ancestors(process) if ancestor in candidates]
            if shells:
                return shells[-1]
            return process
    return None


def _by_output_file(path: str) -> psutil.Process | None:
    real_path = os.path.realpath(path)
    for process in _under_host():
        if real_path in output_files(process):
            return process
    return None


def _by_command(job: HostJob, mark: Mark) -> psutil.Process | None:
    """Find a job whose programs all hide their environment. Of twins that cannot be told apart, it picks none."""
    variable, _ = mark
    same_command = []
    same_program_and_time = []
    for process in _unmarked_jobs(variable):
        with suppress(*PSUTIL_ERRORS):
            words = command_line(process)
            late_s = started_at(process) - job.started_at
            # A host may tell of a job long after its start, but never long before.
            if late_s < SAME_START_S and _runs_command(words, job.command):
                same_command.append(process)
            if abs(late_s) < SAME_START_S and _runs_program_of(words, job.command):
                same_program_and_time.append(process)

    both = [process for process in same_command if process in same_program_and_time]
    best_matches = both or same_command or same_program_and_time
    if len(best_matches) == 1:
        return best_matches[0]
    return None


def _unmarked_jobs(variable: str) -> Iterator[psutil.Process]:
    """Yield the outermost process of each job in which no process shows that variable."""
    candidates = _under_host()
    for process in filter(hides_its_environment, candidates):
        with suppress(*PSUTIL_ERRORS):
            parent = process.parent()
            if parent and parent in candidates and hides_its_environment(parent):
                continue
            ancestors = [ancestor for ancestor in process.parents() if ancestor in candidates]
            relatives = ancestors + process.children(recursive=True)
            if not any(variable in environment_of(relative) for relative in relatives):
                yield process


def _runs_command(words: list[str], command: str) -> bool:
    """Return whether this is a shell that was given the command, or its last program, to which a shell gives way."""
    if _is_shell_with(words, command):
        return True
    parts = simple_commands(command)
    return bool(parts) and list(parts[-1].words) == words


def _runs_program_of(words: list[str], command: str) -> bool:
    """Return whether this is the command's shell or its last program, whose arguments may have been expanded."""
    if _is_shell_with(words, command):
        return True
    names = [PurePath(word).name for word in words[:2]]  # A script's name comes after its interpreter's.
    parts = simple_commands(command)
    return bool(parts) and parts[-1].program in names


def _is_shell_with(words: list[str], command: str) -> bool:
    return command in words[2:]  # As in `bash -c COMMAND`.


def _under_host() -> list[psutil.Process]:
    """Return the host's descendants but for this link, with each parent before its children."""
    with suppress(*PSUTIL_ERRORS):
        descendants = psutil.Process(os.getppid()).children(recursive=True)
        return [process for process in descendants if process.pid != os.getpid()]
    return []


def _is_relay_of(relay: psutil.Process, job: HostJob) -> bool:
    if "runtend run" in job.command:
        return True
    # A shell hands its own process to its last command, so an ancestor may show only the script that the job runs.
    last_word = ""
    if job.command.strip():
        last_word = job.command.split()[-1]
    for ancestor in relay.parents()[:ANCESTORS_CHECKED]:
        line = " ".join(command_line(ancestor))
        if job.command in line or line.endswith(f" {last_word}"):
            return True
    return False
