"""`runtend run` on a command that submits a job to a source: the command runs as it is, and that job is watched."""

import logging
import shlex
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from runtend.errors import RuntendError
from runtend.hosts.terminal.refusals import refuse_remote_stop
from runtend.hosts.terminal.relay.frames import Note
from runtend.hosts.terminal.relayed import Relayed
from runtend.hosts.terminal.watch import Subject, detach, find_job, follow
from runtend.link.sources import Source
from runtend.link.sources.submissions import KEPT_OUTPUT, JobAddress, submitted_jobs
from runtend.system.waiting import wait_until

log = logging.getLogger(__name__)

END_WITHIN_S = 16  # A command that waits for its job may learn of the end before our next look does.
LINGER_S = 60  # The relay waits this long for that look, or for us to ask about each job that was submitted.


class Submitter:
    """A running command that submits jobs to these sources."""

    def __init__(self, relay: Relayed, sources: list[Source]) -> None:
        self._relay = relay
        self._job_classes = [source.load() for source in sources]
        self._command = shlex.join(relay.order.command)
        self._options = relay.order.options
        self._relayed_output = bytearray()
        self._has_ended = threading.Event()

    def follow(self) -> None:
        """Let the command run, and watch its jobs: meanwhile if it waits for them, and otherwise in the background."""
        if not any(job_class.CAN_BE_STOPPED for job_class in self._job_classes):
            refuse_remote_stop(self._command, self._options)
        watching = None
        if all(job_class.submitter_waits(self._command) for job_class in self._job_classes):
            watching = threading.Thread(target=self._watch_meanwhile, daemon=True)
            watching.start()
        self._relay.say("linger", seconds=LINGER_S)
        self._relay.say("ready", text="")

        end = self._read_until_the_end()
        if not end:
            return
        self._has_ended.set()

        if not watching:
            for address in self._submitted():
                self._hand_over(address)
        elif not end["signalled"]:
            watching.join(END_WITHIN_S)
        if end["status"] == 0 and not self._submitted():
            self._relay.show("runtend: it printed no job's id, so nothing is watched; see `runtend watch`")

    def _watch_meanwhile(self) -> None:
        wait_until(lambda: self._submitted() or self._has_ended.is_set(), sys.maxsize, every_s=0.1)
        submitted = self._submitted()
        if submitted:
            with self._unwatched_on_failure():
                follow(Subject(job=submitted[0], command=self._command), self._options, self._relay)

    def _hand_over(self, address: JobAddress) -> None:
        subject = Subject(job=address, command=self._command)
        with self._unwatched_on_failure():
            if find_job(address).is_gone:
                # Its end is news for this terminal, which has seen only an id.
                follow(subject, self._options, self._relay)
            else:
                detach(subject, self._options, self._relay)

    def _read_until_the_end(self) -> Note | None:
        """Return the relay's note of the command's end, or `None` if the relay was killed."""
        for heard in self._relay:
            if isinstance(heard, tuple):
                _, data = heard
                self._relayed_output += data[: KEPT_OUTPUT - len(self._relayed_output)]
            elif heard["op"] == "ended":
                return heard
        return None

    def _submitted(self) -> list[JobAddress]:
        output = self._relayed_output + self._output_in_files()
        whole_lines, _, _ = output.decode(errors="replace").rpartition("\n")
        return submitted_jobs(self._command, whole_lines)

    def _output_in_files(self) -> bytes:
        found = b""
        for output in self._relay.outputs:
            if output.kind == "file":
                with suppress(OSError), Path(output.way_in).open("rb") as file:
                    file.seek(output.start)
                    found += file.read(KEPT_OUTPUT)
        return found

    @contextmanager
    def _unwatched_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (RuntendError, OSError) as error:
            log.exception("a submitted job could not be watched")
            self._relay.show(f"runtend: the job runs unwatched ({error})")
