"""Where each watched job of this machine runs. `runtend stop` goes by this alone, and never by the monitor."""

import time

from runtend.link.records.shelf import LocalRecord, Shelf
from runtend.link.sources.submissions import JobAddress
from runtend.protocol.events import Timestamp
from runtend.system.home import Home
from runtend.system.process import ProcessId

REMOTE_KEPT_S = 30 * 24 * 3600  # Only its scheduler knows when a job that nobody watches has ended.
STOP_KEPT_S = 7 * 24 * 3600  # A session may be resumed long after its job was stopped.


class JobRecord(LocalRecord):
    """Its id is the watch's."""

    session: str
    written_at: Timestamp
    name: str = ""  # As its agent knows it. It is redacted.
    command: str = ""  # Only for a job that has got away. It is redacted.
    root: ProcessId | None = None
    offspring: list[ProcessId] = []  # So that a process is still found after it has lost its parent.
    remote: JobAddress | None = None
    is_a_command: bool = False  # `runtend run` or a host has started it. Otherwise it may be any process at all.
    got_away: bool = False  # An agent's command has left it running.
    is_marked: bool = False  # Its processes have the watch's id in their environment.
    unwatched: bool = False  # The monitor has ended its watch, and it is not to get another by itself.

    def is_taken_up_by(self, session: str) -> bool:
        """Return whether that session is to follow the job again when it is resumed."""
        return self.got_away and self.session == session and not self.unwatched

    def may_be_running(self) -> bool:
        if self.remote:
            return time.time() - self.written_at < REMOTE_KEPT_S
        return any(process and process.is_alive() for process in [self.root, *self.offspring])


class StopRecord(LocalRecord):
    """Tells a job's link that the end which follows was meant. Its id is the watch's."""

    at: Timestamp
    words: str  # They complete "the job …".


def job_records(home: Home) -> Shelf[JobRecord]:
    return Shelf(home, "jobs-1", JobRecord)


def stop_records(home: Home) -> Shelf[StopRecord]:
    return Shelf(home, "stops-1", StopRecord)


def records_of(process: ProcessId, home: Home) -> list[JobRecord]:
    """Return those of the watches that have that process, or had it."""
    return [record for record in job_records(home).all() if process in (record.root, *record.offspring)]


def is_unwatched(root: ProcessId, home: Home) -> bool:
    return any(record.unwatched and record.root == root for record in job_records(home).all())


def forget_jobs(session: str, home: Home) -> None:
    jobs = job_records(home)
    for job in jobs.all():
        if job.session == session:
            jobs.remove(job.id)


def prune_jobs(home: Home) -> None:
    """Delete the records that no link was there to delete."""
    jobs = job_records(home)
    for job in jobs.all():
        if not job.may_be_running():
            jobs.remove(job.id)
    stops = stop_records(home)
    for stop in stops.all():
        if time.time() - stop.at > STOP_KEPT_S:
            stops.remove(stop.id)
