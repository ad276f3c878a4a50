"""Finds the processes that an agent's session has started, and that still run after it has ended."""

import hashlib
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import psutil

from runtend.link.processes.marks import command_line, environment_of, everyone, outermost_hidden
from runtend.link.processes.ports import listening_ports
from runtend.link.processes.spared import is_a_persons_shell, is_runtends, is_shared
from runtend.link.records.jobs import job_records, prune_jobs
from runtend.link.records.sessions import ServedSession, session_records
from runtend.protocol.leftovers import ID_PREFIX, Leftover
from runtend.system.home import Home
from runtend.system.process import PSUTIL_ERRORS, ProcessId, started_at
from runtend.text.secrets import Redactor
from runtend.text.shell import base_name

MAX_COMMAND_CHARS = 300
_SHELLS = ("sh", "bash", "zsh", "dash")


@dataclass(frozen=True)
class LeftRunning:
    root: ProcessId
    session: ServedSession
    processes: list[psutil.Process]  # The root is first.

    @property
    def id(self) -> str:
        """It is the same at every look, and another process never gets it."""
        fraction = round(self.root.started % 1, 2)  # On macOS a step of the clock changes the whole seconds.
        digest = hashlib.sha256(f"{self.session.id} {self.root.pid} {fraction}".encode(errors="replace"))
        return ID_PREFIX + digest.hexdigest()[:8]


class LeftoverSearch:
    """It reads each process's environment only once, so `top` can ask again and again."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._names: set[str] = set()  # The variables that tell of a session.
        self._environments: dict[tuple[psutil.Process, str], dict[str, str]] = {}

    def describe(self, redactor: Redactor) -> list[Leftover]:
        """Return them with the newest first."""
        described = []
        for left in self.find():
            with suppress(*PSUTIL_ERRORS):  # It has just ended.
                described.append(_describe(left, redactor))
        return sorted(described, key=lambda leftover: -leftover.started_at)

    def find(self) -> list[LeftRunning]:
        """Return what is left, and delete the records of the ended sessions that have left nothing."""
        prune_jobs(self._home)
        shelf = session_records(self._home)
        sessions = {record.id: record for record in shelf.all()}
        ended = {name for name, record in sessions.items() if record.has_ended(sessions)}
        if not ended:
            return []

        owners = self._owners(sessions)
        for name in ended.difference(*owners.values()):
            if shelf.get(name) == sessions[name]:  # Otherwise it has just been resumed.
                shelf.remove(name)

        hosts = {host.pid for record in sessions.values() for host in record.hosts if host.is_alive()}
        # A host that runs inside another's shell gives its commands the variables of both.
        of_ended = {process: sessions[names[0]] for process, names in owners.items() if ended.issuperset(names)}
        return list(_trees(of_ended, hosts))

    def _owners(self, sessions: Mapping[str, ServedSession]) -> dict[psutil.Process, list[str]]:
        """Return, for each process that has any, the sessions that it has come from."""
        kinds = {record.variables for record in sessions.values()}
        owners = {}
        for process, environment in self._read_environments({name for kind in kinds for name in kind}):
            names = [kind.session_in(environment) for kind in kinds]
            known = sorted(name for name in names if name in sessions)
            if known:
                owners[process] = known

        # These may hide their environment, or have written over it.
        for job in job_records(self._home).all():
            if job.session in sessions and job.root and (job.is_a_command or job.got_away):
                with suppress(*PSUTIL_ERRORS):
                    root = job.root.find()
                    if root:
                        owners.setdefault(root, [job.session])
        return owners

    def _read_environments(self, names: set[str]) -> list[tuple[psutil.Process, dict[str, str]]]:
        known = self._environments
        if names != self._names:
            known = {}
        self._names = names
        self._environments = {}
        for process in everyone():
            with suppress(*PSUTIL_ERRORS):
                key = (process, process.name())  # A process that starts another program gets another environment.
                if key in known:
                    self._environments[key] = known[key]
                else:
                    self._environments[key] = {k: v for k, v in environment_of(process).items() if k in names}
        return [(process, environment) for (process, _), environment in self._environments.items()]


def _trees(owners: Mapping[psutil.Process, ServedSession], hosts: Collection[int]) -> Iterator[LeftRunning]:
    tops = {outermost_hidden(process): session for process, session in owners.items()}
    for top, session in tops.items():
        with suppress(*PSUTIL_ERRORS):
            if any(parent in tops or parent.pid in hosts for parent in top.parents()):
                continue
            processes = [top, *top.children(recursive=True)]
            root = ProcessId.of(top.pid)
            if root and root.is_alive() and _is_worth_listing(processes, hosts):
                yield LeftRunning(root, session, processes)


def _is_worth_listing(processes: list[psutil.Process], hosts: Collection[int]) -> bool:
    top = processes[0]
    if is_runtends(top) or is_shared(top) or top.name() == "tee":  # A `tee` ends with its input.
        return False
    # A terminal that an agent has opened may be where its person works now.
    in_use = {os.getpid(), *hosts}
    return not any(process.pid in in_use or is_a_persons_shell(process) for process in processes)


def _describe(left: LeftRunning, redactor: Redactor) -> Leftover:
    rss = 0
    for process in left.processes:
        with suppress(*PSUTIL_ERRORS):
            rss += process.memory_info().rss
    return Leftover(
        id=left.id,
        session=left.session.id,
        host=left.session.host,
        project=left.session.project,
        command=redactor.label(_command_of(left.processes), MAX_COMMAND_CHARS),
        pid=left.root.pid,
        processes=len(left.processes),
        ports=listening_ports(left.processes),
        rss=rss,
        started_at=started_at(left.processes[0]),
    )


def _command_of(processes: list[psutil.Process]) -> str:
    """Return the first command line that is not a shell's `-c`, which holds its host's whole script."""
    for process in processes:
        words = command_line(process)
        if not words:
            continue
        program = base_name(words[0])
        if program not in _SHELLS or not {"-c", "-lc"} & set(words[1:3]):
            return " ".join([program, *words[1:]]).strip()
    return processes[0].name()
