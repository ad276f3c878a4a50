"""Keeps one watch's record up to date, and learns whether a person is stopping its job."""

import time

from runtend.link.processes.marks import has_lost_its_parent
from runtend.link.processes.tree import Tree
from runtend.link.records.jobs import JobRecord, job_records, stop_records
from runtend.link.sources.submissions import JobAddress
from runtend.protocol.events import Ended, Started
from runtend.system.home import Home
from runtend.system.process import ProcessId
from runtend.text.display import brief

STOP_TAKES_S = 30  # A job that is still there after this long has survived, and is read again.


class Recorder:
    def __init__(self, home: Home, watch: str) -> None:
        self.tree: Tree | None = None
        self.remote: JobAddress | None = None
        self._watch = watch
        self._jobs = job_records(home)
        self._stops = stop_records(home)
        self._record = self._jobs.get(watch)  # An earlier link may have begun the watch.
        self._recorded: object = None

    def update(self, spec: Started) -> None:
        if not (self.tree or self.remote):
            return
        state: list[object] = [spec]
        if self.tree:
            state += [self.tree.root, *self.tree.members]
        if state == self._recorded:
            return
        self._recorded = state

        record = JobRecord(id=self._watch, session=spec.session, written_at=time.time(), remote=self.remote)
        if self.tree:
            record.name = _name(spec)
            record.root = self.tree.root
            record.offspring = self._offspring(self.tree)
            record.is_a_command = spec.end_is_seen or bool(self.tree.relay)
            record.is_marked = bool(self.tree.relay and spec.stop_to)
        if spec.got_away:
            record.got_away = True
            record.command = spec.command
        self._record = record
        self._jobs.put(record)

    def is_being_stopped(self) -> bool:
        stop = self._stops.get(self._watch)
        return stop is not None and time.time() - stop.at < STOP_TAKES_S

    def close(self, ending: Ended) -> Ended | None:
        """Return the ending to report in place of this one, if a person has stopped the job."""
        if ending.how in ("detached", "abandoned"):  # The job may go on, and can still be stopped.
            return None
        self._jobs.remove(self._watch)

        stop = self._stops.get(self._watch)
        if not stop:
            return None
        self._stops.remove(self._watch)
        return Ended(watch=ending.watch, at=ending.at, how="interrupted", exit_code=ending.exit_code, words=stop.words)

    def note_unwatched(self) -> None:
        if self._record:
            self._jobs.put(self._record.model_copy(update={"unwatched": True}))

    def _offspring(self, tree: Tree) -> list[ProcessId]:
        """Return the members that the root has surely started. Another may only share its group, as `| tee` does."""
        known = []
        if self._record and self._record.root == tree.root:
            known = self._record.offspring
        found = {process.pid: process for process in known if process.is_alive()}

        for pid, member in tree.members.items():
            if pid == tree.root.pid or pid in found:
                continue
            is_a_child = member.parent == tree.root.pid or member.parent in found
            # The rest of the user's pipeline is older than a job of `run`, and so was never a member.
            if is_a_child or (tree.relay and has_lost_its_parent(member.process)):
                process = ProcessId.of(pid)
                if process and member.process.is_running():  # The second makes sure that it is still the same one.
                    found[pid] = process
        return list(found.values())


def _name(spec: Started) -> str:
    name = f'"{brief(spec.command or spec.purpose, 120)}"'
    if spec.job:
        return f"{spec.job} {name}"
    return name
