"""Ends a job for a person at this machine, going by this machine's own records."""

import os
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from runtend.errors import RuntendError
from runtend.link.processes.spared import is_a_persons_shell, is_runtends
from runtend.link.processes.stopper import JobProcesses
from runtend.link.records.jobs import JobRecord, StopRecord, job_records, stop_records
from runtend.link.records.leftovers import LeftRunning
from runtend.link.records.sessions import leave_note, session_records
from runtend.link.sources.job import End
from runtend.link.sources.submissions import JobAddress
from runtend.system.home import Home
from runtend.system.process import PSUTIL_ERRORS, ProcessId
from runtend.text.display import brief


@dataclass
class Stopped:
    """Each entry names a process or a remote job."""

    ended: list[str] = field(default_factory=list)
    survived: list[str] = field(default_factory=list)
    spared: list[str] = field(default_factory=list)


def stop_job(record: JobRecord, home: Home, by: str) -> Stopped:
    """Raise `RuntendError` if the job has ended, or must not be stopped. `by` is who does it, such as "a person"."""
    if record.remote:
        return _stop_remote(record, record.remote, home, by)
    if not record.root:
        raise RuntendError(f"no process of {record.id} is known")

    mark = None
    if record.is_marked:
        mark = record.id
    job = JobProcesses(record.root, mark, record.offspring)
    if not job.alive():
        raise RuntendError(f"the job of {record.id} has already ended")
    _check(record.root, job.alive(), home, is_a_command=record.is_a_command)
    return _end(job, home, by)


def stop_leftover(left: LeftRunning, home: Home, by: str) -> Stopped:
    job = JobProcesses(left.root, mark=None)
    _check(left.root, job.alive(), home, is_a_command=False)
    return _end(job, home, by)


def _stop_remote(record: JobRecord, address: JobAddress, home: Home, by: str) -> Stopped:
    with closing(address.open(home, Path())) as job:
        job.identify()
        if job.is_gone or isinstance(job.look(), End):
            raise RuntendError(f"{job.name} has already ended")
        try:
            _announce(record, home, by, job.name)
            job.stop()
        except BaseException:
            stop_records(home).remove(record.id)
            raise
        return Stopped(ended=[job.name])


def _check(root: ProcessId, processes: list[ProcessId], home: Home, *, is_a_command: bool) -> None:
    """Refuse to end what its person works in. A command's own children may be shells or agents, as a test's are."""
    above_us = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    hosts = {host for session in session_records(home).all() for host in session.hosts}
    for member in processes:
        if member.pid in above_us:
            raise _refusal(member, "this command runs inside it")
        if is_a_command and member != root:
            continue
        if member in hosts and not is_a_command:
            raise _refusal(member, "it runs an agent's session")
        with suppress(*PSUTIL_ERRORS):
            process = psutil.Process(member.pid)
            if is_a_persons_shell(process):
                raise _refusal(member, "it is an interactive shell")
            if member == root and not is_a_command and is_runtends(process):
                raise _refusal(member, "it is runtend's own")


def _refusal(process: ProcessId, reason: str) -> RuntendError:
    return RuntendError(f"nothing was stopped, since that would end {_name(process)}, and {reason}")


def _announce(record: JobRecord, home: Home, by: str, what: str) -> None:
    """Tell the job's link and its agent first, so that neither takes what follows for a crash."""
    words = f"was stopped by {by}, with `runtend stop`"
    stop_records(home).put(StopRecord(id=record.id, at=time.time(), words=words))
    leave_note(home, record.session, f"{what} {words}. That was on purpose: it has not failed.")


def _end(job: JobProcesses, home: Home, by: str) -> Stopped:
    names = _names(job.alive())
    watched = [record for record in job_records(home).all() if record.root in names]  # There may be several watches.
    try:
        for record in watched:
            _announce(record, home, by, f"the job {record.name}")
        survivors = job.end()
    finally:
        for record in watched:
            if record.root and record.root.is_alive():  # However it ends later, that will not be our doing.
                stop_records(home).remove(record.id)
    ended = [name for process, name in names.items() if process not in survivors]
    return Stopped(ended, [_name(process) for process in survivors], list(_names(job.spared).values()))


def _names(processes: Iterable[ProcessId]) -> dict[ProcessId, str]:
    oldest_first = sorted(processes, key=lambda process: (process.started, process.pid))
    return {process: _name(process) for process in oldest_first}


def _name(process: ProcessId) -> str:
    with suppress(*PSUTIL_ERRORS):
        return f"pid {process.pid} ({brief(psutil.Process(process.pid).name(), 30)})"
    return f"pid {process.pid}"
