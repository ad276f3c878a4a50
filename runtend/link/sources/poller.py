"""Asks about a remote job again and again, on a thread, so that a slow answer holds nothing up."""

import logging
import queue
import threading

from runtend.errors import RuntendError
from runtend.link.reading.feed import Feed
from runtend.link.reading.intake import Intake
from runtend.link.sources.job import End, RemoteJob
from runtend.protocol.events import Heartbeat, Scheduled

log = logging.getLogger(__name__)

LAST_LINES_S = 1.5  # A shared file system shows a job's last lines a little after its end.
FAILURES_TOLD = 3  # After so many failed looks in a row, the watch says that it is blind.


class Poller:
    def __init__(self, intake: Intake, job: RemoteJob) -> None:
        self._intake = intake
        self._job = job
        self._feed = Feed(intake, job.name)
        self._answers: queue.SimpleQueue[Scheduled | End | Exception] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._failures = 0  # The looks that have failed in a row.
        self._asking = threading.Thread(target=self._keep_asking, daemon=True)
        self.end: End | None = None

    @property
    def gets_answers(self) -> bool:
        return not self._failures

    def poll(self) -> None:
        """Turn the answers that have come since the last call into events."""
        if not self._asking.ident:
            self._asking.start()
        while not self._answers.empty():
            answer = self._answers.get()
            if isinstance(answer, Exception):
                self._note_failure(answer)
            else:
                self._note_answer(answer)

    def finish(self) -> None:
        self._closed.set()
        self._job.close()

    def _note_failure(self, error: Exception) -> None:
        self._failures += 1
        if self._failures == FAILURES_TOLD:
            self._feed.report("unreadable", self._intake.redactor.label(str(error), 200))
        if not isinstance(error, RuntendError):
            log.error("a look at the job of %s failed", self._intake.watch, exc_info=error)

    def _note_answer(self, answer: Scheduled | End) -> None:
        self._failures = 0
        if self._feed.condition == "unreadable":
            self._feed.report("closed")
        if isinstance(answer, End):
            self.end = answer
            return

        intake = self._intake
        if answer.unhealthy:
            answer = answer.model_copy(update={"unhealthy": intake.redactor.label(answer.unhealthy, 300)})
        intake.events.append(Heartbeat(watch=intake.watch, at=intake.now, scheduled=answer))

    def _keep_asking(self) -> None:
        while not self._closed.is_set():
            try:
                answer: Scheduled | End | Exception = self._job.look()
            except Exception as error:
                answer = error
            if isinstance(answer, End):
                self._closed.wait(LAST_LINES_S)
                self._answers.put(answer)
                return
            self._answers.put(answer)
            self._closed.wait(self._job.LOOK_EVERY_S)
