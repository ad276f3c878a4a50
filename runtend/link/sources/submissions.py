"""Finds the jobs that a command has submitted, to whichever source."""

from collections import deque
from dataclasses import dataclass
from pathlib import Path

from runtend.link.sources import SOURCES, Source, may_submit, source_named
from runtend.link.sources.job import RemoteJob
from runtend.system.home import Home

KEPT_OUTPUT = 64 * 1024  # So much is kept of the start of a submitting command's output.
MAX_PER_COMMAND = 32
KEPT_ADDRESSES = 200


@dataclass(frozen=True)
class JobAddress:
    """All that is needed to find a remote job again. It is stored with an agent's watches."""

    source: str
    id: str

    @property
    def outlasts_session(self) -> bool:
        return source_named(self.source).load().OUTLASTS_SESSION

    def open(self, home: Home, folder: Path) -> RemoteJob:
        return source_named(self.source).load()(self.id, home, folder)


def address_of(job: RemoteJob) -> JobAddress | None:
    """Return None for a job that is of none of the sources."""
    for source in SOURCES:
        if source.job_class.endswith(f".{type(job).__name__}"):
            return JobAddress(source.name, job.id)
    return None


def sources_used_by(command: str) -> list[Source]:
    """Return the sources to which this command line submits jobs."""
    likely = [source for source in SOURCES if source.may_be_submitted_by(command)]
    return [source for source in likely if source.load().is_submitted_by(command)]


def submitted_jobs(command: str, output: str) -> list[JobAddress]:
    found = []
    for source in sources_used_by(command):
        for job_id in source.load().submitted_ids(command, output):
            found.append(JobAddress(source.name, job_id))
    return found


class AgentSubmissions:
    """Finds each job that an agent submits once, though a command may be both a host's job and a tool call."""

    def __init__(self) -> None:
        self._found: deque[JobAddress] = deque(maxlen=KEPT_ADDRESSES)
        self._outputs: dict[str, str] = {}  # By the host's job.

    def of_call(self, command: str, output: str) -> list[JobAddress]:
        """Return the new jobs that a command has submitted."""
        if "runtend run" in command:
            return []  # That follows them itself.
        if any(source.load().submitter_sees_it_through(command) for source in sources_used_by(command)):
            return []
        submitted = submitted_jobs(command, output)[:MAX_PER_COMMAND]
        new = [address for address in dict.fromkeys(submitted) if address not in self._found]
        self._found.extend(new)
        return new

    def note_output(self, host_job: str, command: str, text: str) -> None:
        """Keep the start of what a host's job prints, if it may be submitting something."""
        kept = self._outputs.get(host_job, "")
        if len(kept) < KEPT_OUTPUT and may_submit(command):
            self._outputs[host_job] = kept + text

    def of_ended_job(self, host_job: str, command: str) -> list[JobAddress]:
        """Return the new jobs that a host's job has submitted."""
        whole_lines, _, _ = self._outputs.pop(host_job, "").rpartition("\n")
        if any(source.load().submitter_waits(command) for source in sources_used_by(command)):
            return []  # They have ended with it, and the host has told the agent so.
        return self.of_call(command, whole_lines)
