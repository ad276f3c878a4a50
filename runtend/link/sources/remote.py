"""A source that asks a scheduler how its job is doing, on a thread, so that a slow answer holds nothing up."""

import queue
import subprocess
import threading
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from runtend.errors import RuntendError
from runtend.link.reading.feed import Feed
from runtend.link.reading.intake import Intake
from runtend.protocol.events import Heartbeat, Scheduled, Seconds
from runtend.text.display import brief

PATIENCE_S = 30
LAST_LINES_S = 1.5  # A shared file system shows them a little after the job has ended.
FAILURES_TOLD = 3

End = dict[str, Any]  # Fields of an `Ended`.


class RemoteJob(Protocol):
    name: str
    command: str
    every_s: Seconds
    submitted_at: float
    logs: list[str]  # It may change them at each look.

    def look(self) -> Scheduled | End:
        """Raises `RuntendError`."""

    def stop(self) -> None: ...

    def close(self) -> None: ...


def ask(command: Sequence[str], environ: Mapping[str, str] | None = None) -> str:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            env=environ,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE_S,
        )
    except FileNotFoundError:
        raise RuntendError(f"found no `{command[0]}` on PATH") from None
    except (OSError, subprocess.TimeoutExpired):
        raise RuntendError(f"`{command[0]}` does not answer") from None
    if done.returncode:
        raise RuntendError(f"`{command[0]}` failed: {brief(done.stderr or done.stdout, 200)}")
    return done.stdout


class Remote:
    def __init__(self, intake: Intake, job: RemoteJob) -> None:
        self._intake = intake
        self._job = job
        self._feed = Feed(intake, job.name)
        self._answers: queue.SimpleQueue[Scheduled | End | Exception] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._failures = 0
        self.end: End | None = None
        self._asking = threading.Thread(target=self._keep_asking, daemon=True)

    @property
    def answers(self) -> bool:
        return not self._failures

    def poll(self) -> None:
        if not self._asking.ident:
            self._asking.start()
        while not self._answers.empty():
            answer = self._answers.get()
            intake = self._intake
            if isinstance(answer, Exception):
                self._failures = self._failures + 1
            else:
                self._failures = 0
            if self._failures == FAILURES_TOLD:
                self._feed.report("unreadable", intake.redactor.label(str(answer), 200))
            elif not self._failures and self._feed.condition == "unreadable":
                self._feed.report("closed")
            if isinstance(answer, Scheduled):
                said = answer.unhealthy and intake.redactor.label(answer.unhealthy, 300)
                state = answer.model_copy(update={"unhealthy": said})
                intake.events.append(Heartbeat(watch=intake.watch, at=intake.now, scheduled=state))
            elif isinstance(answer, dict):
                self.end = answer

    def finish(self) -> None:
        self._closed.set()
        self._job.close()

    def _keep_asking(self) -> None:
        while not self._closed.is_set():
            try:
                answer: Scheduled | End | Exception = self._job.look()
            except Exception as error:
                answer = error
            if isinstance(answer, dict):
                self._closed.wait(LAST_LINES_S)
                self._answers.put(answer)
                return
            self._answers.put(answer)
            self._closed.wait(self._job.every_s)
