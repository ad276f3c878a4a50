"""One session in a sidecar. Its transcript and its jobs go to the link, and the link's messages go to the host."""

import logging
import threading
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import cast

from runtend.detect.bounded import touch
from runtend.hosts.sidecar.following import FollowedRow, Following
from runtend.hosts.sidecar.hook import Hook
from runtend.hosts.sidecar.inbox import Inbox
from runtend.hosts.sidecar.reports import JobAwaited, JobFinished, NewOutput, Notice, Report
from runtend.hosts.transcripts.reader import HostEvent, LiveReader, Progress
from runtend.link.bridge import orders, protocol
from runtend.link.bridge.bridge import Bridge
from runtend.link.bridge.protocol import HostJob
from runtend.link.bridge.session_jobs import KEPT_ENDED_JOBS
from runtend.link.desktop import notify_desktop
from runtend.link.sessions.raw_events import (
    AnyRawEvent,
    RawEvent,
    RawLooked,
    RawMissed,
    RawNeeds,
    RawToolResult,
    RawTurnEnd,
)
from runtend.protocol.events import Timestamp

log = logging.getLogger(__name__)

Later = Callable[[Callable[[], None]], None]  # Queues a function, which will run under the sidecar's lock.


class Waking(Enum):
    """What came of trying to wake the agent with a message."""

    TAKEN = auto()
    OFFERED = auto()  # Only the transcript can tell whether the host took it.
    LEFT_FOR_HOST = auto()  # Our code inside the host will wake the agent, and fetch the message as context.
    NOT_SENT = auto()


@dataclass(frozen=True)
class LineForPerson:
    text: str
    at: Timestamp


class HostSession(ABC):
    """Hold the sidecar's lock around every use, except of `report`."""

    def __init__(self, bridge: Bridge, later: Later) -> None:
        self.id = ""
        self.parent: str | None = None  # Only a subagent has one.
        self.jobs: dict[str, HostJob] = {}
        self.ended_jobs: dict[str, JobFinished] = {}
        self.idle_since: float | None = None  # On the monotonic clock. It is None during a turn.
        self.for_person: dict[str, LineForPerson] = {}  # By message.
        self._bridge = bridge
        self._later = later
        self._stop_orders: dict[str, orders.StopJob] = {}  # By job.
        self._batch: int | None = None
        self._was_cancelled = False  # Whether its person ended the last turn.

    # What each host supplies.

    @abstractmethod
    def attach(self, hook: Hook) -> LiveReader | None:
        """Take up the hook's session, and return a reader for it, or None if its user has disabled runtend."""

    @abstractmethod
    def hear(self, event: HostEvent) -> None:
        """Act on an event of the transcript's that is not host-neutral."""

    @abstractmethod
    def look_at_jobs(self) -> None:
        """Report what the calls that are still open say about jobs. This comes after each reading of the transcript."""

    @abstractmethod
    def read_job(self, job: str, cursor: int) -> NewOutput: ...

    @abstractmethod
    def stop_job(self, job: str) -> None:
        """End a job. This runs on a thread of its own."""

    @abstractmethod
    def wake(self, text: str) -> Waking:
        """Get a reminder to the agent, whether it is busy or idle."""

    @abstractmethod
    def halt(self) -> None:
        """End the agent's turn."""

    def shown_by(self) -> int | None:
        """Return the process whose terminal shows the session to its person, if one does. This comes after `attach`."""
        return None

    def goes_unheard(self, job: str) -> bool:
        """Return whether the agent will not learn from its host that this job has just ended."""
        return False

    def has_ended(self) -> bool:
        """Return whether the session is over. A host need not say so if it ends the sidecar with the session."""
        return False

    def leave(self) -> None:  # noqa: B027 - A subclass may have nothing to release.
        """Let go of all that is held for the session, which is over."""

    # What the sidecar calls.

    def open(self, hook: Hook, since: Timestamp) -> bool:
        """Begin to follow the hook's session. If this was open before under another id, its watches carry on."""
        reader = self.attach(hook)
        if not reader:
            return False

        earlier_id = self.id or None
        self.id = hook.caller
        if hook.agent:
            self.parent = hook.session
        else:
            self.parent = None
        self.reader = reader
        self.inbox = Inbox(self._send_receipt)
        self._following = Following(hook.transcript, since)
        self._cursors: dict[str, int] = {}  # Of the jobs whose output the link wants.

        opening = protocol.Open(
            session=self.id,
            cwd=hook.cwd,
            jobs=list(self.jobs.values()),
            succeeds=earlier_id,
            parent=self.parent,
            shown_by=self.shown_by(),
        )
        self._bridge.hear(opening)
        return True

    def close(self, *, with_jobs: bool) -> None:
        self.step()
        if with_jobs:
            handed_on = self.parent is not None
            for job in self.jobs:
                self._bridge.hear(protocol.JobEnded(session=self.id, job=job, killed=True, handed_on=handed_on))
        self._bridge.hear(protocol.Close(session=self.id, goes_on=not with_jobs))
        self.leave()

    def step(self) -> None:
        """Pass on what is new in the transcript and in the jobs' output."""
        for followed in self._following.rows():
            try:
                self._read_row(followed)
            except Exception as error:  # The rows after it must be read now, since this may be the last step.
                _log_bad_row(error)
                if followed.is_news:
                    self._happened(RawMissed(count=1))
        self.look_at_jobs()
        for job in list(self._cursors):
            self._send_output(job)

    def has_read_a_call_of(self, tool: str) -> bool:
        """Return whether the transcript has been read up to an open call of that tool. It needs no lock."""
        return any(call.tool.endswith(tool) for call in list(self.reader.calls.values()))

    def take_for_model(self, hook: Hook) -> str:
        """Return the messages that this hook's answer should carry to the model."""
        texts = self.inbox.waiting(time.monotonic())
        self.inbox.went_as_context(texts)
        return "\n\n".join(texts.values())

    def take_for_person(self) -> str:
        """Return the lines that a hook's answer should show to the person."""
        lines = self.for_person.values()
        self.for_person = {}
        return "\n".join(line.text for line in lines)

    def obey(self, order: orders.SessionOrder) -> None:
        match order:
            case orders.Deliver():
                self._deliver(order.id, order.text, wakes=order.wakes)
                if order.shown:
                    self._show(order)
            case orders.Halt():
                self.halt()
            case orders.Withdraw():
                self.inbox.withdraw(order.id)
            case orders.Tell():
                self.inbox.tell(order.text)
            case orders.Follow():
                self._follow(order.job, order.cursor)
            case orders.Unfollow():
                self._cursors.pop(order.job, None)
            case orders.StopJob():
                self._stop_orders[order.job] = order  # The agent is told why once the job has ended.
                threading.Thread(target=self.stop_job, args=(order.job,), daemon=True).start()

    def report(self, news: Report) -> None:
        """Take news from the host's own code, on any thread."""
        self._later(lambda: self._take_report(news))

    # The transcript.

    def _read_row(self, followed: FollowedRow) -> None:
        if "[runtend]" in followed.text:
            progress = self.reader.progress(followed.row)
            if progress:
                self.inbox.note(followed.text, progress)

        events = self.reader.translate(followed.row)  # The past is read too, since later rows refer to it.
        if not followed.is_news:
            return
        for event in events:
            if isinstance(event, HostEvent):
                self.hear(event)
            else:
                self._happened(event)

    def _happened(self, event: RawEvent) -> None:
        self._bridge.hear(protocol.Happened(session=self.id, event=cast(AnyRawEvent, event)))
        if isinstance(event, RawTurnEnd):
            self.idle_since = time.monotonic()
            self._was_cancelled = event.cancelled
            if not event.cancelled:  # No hook is coming that could carry a reminder.
                self._wake()
        elif isinstance(event, RawToolResult):
            if not event.cancelled:  # A cancelled call's result may follow the end of its turn.
                self.idle_since = None
            if event.batch != self._batch:
                self._batch = event.batch
                self.inbox.model_stepped()
        elif not isinstance(event, RawNeeds | RawLooked):  # These may come between turns.
            self.idle_since = None

    # Messages.

    def _deliver(self, name: str, text: str, *, wakes: bool) -> None:
        self.inbox.add(name, text, wakes=wakes)
        self._wake()

    def _wake(self) -> None:
        for name, text in self.inbox.to_wake_with().items():
            match self.wake(text):
                case Waking.TAKEN:
                    self.inbox.note(text, "delivered")
                case Waking.OFFERED:
                    self.inbox.offered(name, time.monotonic())
                case Waking.LEFT_FOR_HOST:
                    self.inbox.left_for_host(name)

    def _show(self, message: orders.Deliver) -> None:
        line = message.text.partition("\n")[0]
        if self.parent:
            line += f" (subagent {self.id})"
        self.for_person[message.id] = LineForPerson(line, time.time())
        # Nothing can reach the agent before its command ends, so only the person can cut that short.
        if message.id in self.inbox.to_wake_with() and self.reader.calls:
            notify_desktop(line)

    def _send_receipt(self, message: str, progress: Progress) -> None:
        self._bridge.hear(protocol.Receipt(op=progress, message=message))

    # Jobs.

    def _take_report(self, news: Report) -> None:
        match news:
            case Notice():
                self.inbox.tell(f"[runtend] notice: {news.text}")
            case RawNeeds():
                self._happened(news)
            case HostJob():
                self._job_began(news)
            case JobAwaited() if news.job in self.jobs:
                self._job_began(self.jobs[news.job].model_copy(update={"foreground": news.awaited}))
            case JobFinished() if news.job in self.jobs:
                self._job_finished(news)

    def _follow(self, job: str, cursor: int) -> None:
        if job in self.jobs:
            self._cursors[job] = cursor
        elif job in self.ended_jobs:
            self._cursors[job] = cursor
            self._tell_of_end(self.ended_jobs[job])
        else:
            self._bridge.hear(protocol.JobEnded(session=self.id, job=job))

    def _job_began(self, job: HostJob) -> None:
        earlier = self.jobs.get(job.job)
        if earlier:  # It has only moved to the background, or back.
            job = job.model_copy(update={"started_at": earlier.started_at, "workdir": job.workdir or earlier.workdir})
        self.jobs[job.job] = job
        self._bridge.hear(protocol.JobBegan(session=self.id, **dict(job)))

    def _job_finished(self, end: JobFinished) -> None:
        self.ended_jobs.pop(end.job, None)  # A host may use an id again.
        touch(self.ended_jobs, end.job, lambda: end, KEPT_ENDED_JOBS)
        del self.jobs[end.job]
        self._tell_of_end(end)
        order = self._stop_orders.pop(end.job, None)
        if order:
            self._deliver(order.id, order.text, wakes=True)

    def _tell_of_end(self, end: JobFinished) -> None:
        if end.job in self._cursors:
            self._send_output(end.job)
            self._send_output(end.job)  # The first read may have stopped at a hole, short of the end.
        ended = protocol.JobEnded(
            session=self.id,
            job=end.job,
            exit_code=end.exit_code,
            killed=end.killed,
            reason_shown=False,
            unheard=self.goes_unheard(end.job),
            agent_rests=self.idle_since is not None and not self._was_cancelled,
        )
        self._bridge.hear(ended)

    def _send_output(self, job: str) -> None:
        output = self.read_job(job, self._cursors[job])
        if not output.text:
            return
        self._cursors[job] = output.next
        piece = protocol.Piece(source="stdout", text=output.text, lost=output.lost)
        self._bridge.hear(protocol.JobOutput(session=self.id, job=job, pieces=[piece], next=output.next))


def _log_bad_row(error: Exception) -> None:
    """Log where the error arose, but not its words, which may quote a private conversation."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("a transcript's row is not understood: %s\n%s", type(error).__name__, frames)
