"""What a link must work out for itself about a job that has got away from its host."""

import re
from typing import Literal

from runtend.link.processes.ports import listening_ports
from runtend.link.processes.tree import Tree
from runtend.link.records.jobs import job_records
from runtend.protocol.events import Started, Timestamp
from runtend.system.home import Home
from runtend.system.process import ProcessId

KILL_SHOWN_WITHIN_S = 2.5  # A host tells of a command only a moment after that has begun.
DIES_WITHIN_S = 60  # A server may take this long to shut down.
LISTENS_WITHIN_S = 120
PORTS_EVERY_S = 1
RECORDS_EVERY_S = 2
_HAS_RANKS = re.compile(r"torchrun|torch\.distributed|accelerate|deepspeed|mpirun|mpiexec")  # They listen too.


class GotAway:
    def __init__(self, root: ProcessId, command: str, now: Timestamp) -> None:
        self.root = root
        self._may_serve = not _HAS_RANKS.search(command)
        self._found_at = now
        self._ports_read_at: Timestamp = 0
        self._records_read_at: Timestamp = 0
        self._gone_at: Timestamp | None = None

    def has_begun_to_serve(self, tree: Tree, now: Timestamp) -> bool:
        """Return whether it listens on a port. A server logs errors and goes quiet, and neither is news."""
        is_early = now - self._found_at <= LISTENS_WITHIN_S
        if not (self._may_serve and is_early) or now - self._ports_read_at < PORTS_EVERY_S:
            return False
        self._ports_read_at = now
        return bool(listening_ports(member.process for member in list(tree.members.values())))

    def has_another_watch(self, spec: Started, home: Home, now: Timestamp) -> bool:
        """Return whether its agent has run `runtend watch --pid` on it, which would make every message come twice."""
        if now - self._records_read_at < RECORDS_EVERY_S:
            return False
        self._records_read_at = now
        others = [job for job in job_records(home).all() if job.session == spec.session and job.id != spec.watch]
        return any(job.root == self.root for job in others)

    def end(self, killed_at: Timestamp, now: Timestamp) -> Literal["interrupted", "vanished"] | None:
        """Return how it has ended, once that can be told. `killed_at` is when its agent last ended any process."""
        if self.root.is_alive():
            return None
        if self._gone_at is None:
            self._gone_at = now
        if killed_at > max(self._found_at, self._gone_at - DIES_WITHIN_S):
            return "interrupted"
        if now - self._gone_at >= KILL_SHOWN_WITHIN_S:
            return "vanished"
        return None
