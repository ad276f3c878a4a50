"""A thread's commands, as Codex's daemon reports them, or else as far as the model has been told of them."""

import shlex
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from runtend.hosts.codex.tool_results import SHELL_OPTIONS, JobPolled
from runtend.hosts.sidecar.reports import JobAwaited, JobFinished, NewOutput, Reporter
from runtend.link.bridge.protocol import HostJob

KEPT_CHARS = 256 * 1024
UNREAD_CHARS = 8 * 1024 * 1024
KEPT_ENDED = 20  # Their last output may still be wanted.
KILLED = -1  # Codex gives this exit code to a command that it has ended.


@dataclass
class Execution:
    job: str  # The session ID that the model is told.
    text: str = ""  # The end of its output.
    dropped: int = 0  # How many characters came before that.
    # What has left `text` since the last read, up to a limit. A watch begins late, and wants the job's first line.
    unread: list[str] = field(default_factory=list)
    unread_from: int = 0
    unread_to: int = 0
    has_start: bool = False
    ended: bool = False
    awaited: bool = False

    def add(self, more: str) -> None:
        text = self.text + more
        excess = text[:-KEPT_CHARS]
        if excess and self.unread_to == self.dropped and self.unread_to - self.unread_from < UNREAD_CHARS:
            self.unread.append(excess)
            self.unread_to += len(excess)
        self.dropped += len(excess)
        self.text = text[-KEPT_CHARS:]

    def add_start(self, first_result: str) -> None:
        if self.unread_from:  # The stream's own start has gone.
            return
        start = first_result
        first_streamed_line = "".join([*self.unread, self.text]).lstrip().partition("\n")[0].strip()
        if first_streamed_line:
            start = first_result.partition(first_streamed_line)[0]
        self.unread.insert(0, start)
        self.unread_to += len(start)
        self.dropped += len(start)
        self.has_start = True

    def since(self, cursor: int) -> NewOutput:
        """Return the output from there up to the first hole, or from there on if the hole comes first."""
        first = self.dropped
        text = self.text
        if self.unread_from <= cursor < self.unread_to:
            first = self.unread_from
            text = "".join(self.unread)
            if self.unread_to == self.dropped:
                text += self.text
        self.drop_unread()
        lost = max(first - cursor, 0)
        return NewOutput(text[max(cursor - first, 0) :], next=first + len(text), lost=lost or None)

    def drop_unread(self) -> None:
        self.unread = []
        self.unread_from = self.dropped
        self.unread_to = self.dropped


class Jobs:
    def __init__(self, report: Reporter) -> None:
        self._report = report
        self._lock = threading.RLock()
        self._executions: dict[str, Execution] = {}  # By the id of the item, which is that of the call.
        self._unstarted: set[str] = set()  # Items that need an approval first. The daemon does not tell of their start.

    def notified(self, method: str, about: dict[str, Any]) -> None:
        """Take a notification of the daemon's."""
        item = about.get("item") or {}
        with self._lock:
            execution = self._executions.get(item.get("id") or about.get("itemId", ""))
            if method == "item/started" and item.get("type") == "commandExecution":
                self._announced(item)
            elif execution and method == "item/commandExecution/outputDelta":
                execution.add(about["delta"])
            elif execution and method == "item/completed":
                self._ended(execution, item.get("exitCode"))
            elif method == "item/completed":
                self._unstarted.discard(item.get("id", ""))
            elif method == "turn/started":
                self._unstarted = set()

    def needs_approval(self, name: str) -> None:
        with self._lock:
            if name not in self._executions:
                self._unstarted.add(name)

    def unstarted(self) -> set[str]:
        with self._lock:
            return set(self._unstarted)

    def note_starts(self, listed: list[dict[str, Any]]) -> None:
        """Find the approved commands in the daemon's list. Each is a job only from now, and not from its prompt."""
        with self._lock:
            for item in listed:
                if item["itemId"] in self._unstarted:
                    self._began(item["itemId"], item["processId"], item["command"], item["cwd"])

    def polled(self, poll: JobPolled) -> None:
        """Take what the model was told of a job, which with no daemon is all that can be known."""
        with self._lock:
            if poll.command:
                self._began(poll.call, poll.job, poll.command, poll.workdir, reported=False)
            execution = self._find(poll.job)
            if execution and not execution.ended:
                execution.add(poll.text)
                if poll.exit_code is not None:
                    self._ended(execution, poll.exit_code)

    def note_waits(self, awaited: set[str]) -> None:
        """Mark the jobs that the model is polling as in the foreground. Codex itself never blocks on a command."""
        with self._lock:
            for execution in self._executions.values():
                is_awaited = execution.job in awaited
                if not execution.ended and execution.awaited != is_awaited:
                    execution.awaited = is_awaited
                    self._report(JobAwaited(execution.job, is_awaited))

    def running(self) -> set[str]:
        with self._lock:
            return {name for name, execution in self._executions.items() if not execution.ended}

    def catch_up(self, known_before: set[str], listed: list[dict[str, Any]]) -> None:
        """Match the daemon's list of running commands. A job that began after it was asked may be missing from it."""
        listed_names = {item["itemId"] for item in listed}
        with self._lock:
            for name in known_before & self.running():
                if name not in listed_names:
                    self._ended(self._executions[name], None)
            for item in listed:
                self._began(item["itemId"], item["processId"], item["command"], item["cwd"])

    def add_start(self, job: str, first_result: str) -> None:
        """Add what a job printed as it started, which is missing from the daemon's stream."""
        with self._lock:
            execution = self._find(job)
            if execution and not execution.has_start:
                execution.add_start(first_result)

    def read(self, job: str, cursor: int) -> NewOutput:
        with self._lock:
            execution = self._find(job)
            if not execution:
                return NewOutput("", cursor)
            if execution.text:  # Nothing can be put in front of what has been read.
                execution.has_start = True
            return execution.since(cursor)

    def printed_by(self, call: str) -> str:
        with self._lock:
            if call in self._executions:
                return self._executions[call].text
            return ""

    def _find(self, job: str) -> Execution | None:
        """Return the latest with that id, since Codex uses an id again."""
        for execution in reversed(self._executions.values()):
            if execution.job == job:
                return execution
        return None

    def _announced(self, item: dict[str, Any]) -> None:
        if item.get("processId"):
            self._began(item["id"], item["processId"], item["command"], item["cwd"])
        elif item.get("source") == "agent":
            self.needs_approval(item["id"])

    def _began(self, name: str, job: str, command: str, workdir: str, *, reported: bool = True) -> None:
        self._unstarted.discard(name)
        if name in self._executions:
            return
        mark = ("CODEX_TOOL_CALL_ID", name)
        self._report(
            HostJob(
                job=job,
                command=unwrapped(command),
                workdir=workdir,
                started_at=time.time(),
                mark=mark,
                reported=reported,
            )
        )
        self._executions[name] = Execution(job)

    def _ended(self, execution: Execution, exit_code: int | None) -> None:
        ended_before = [name for name, other in self._executions.items() if other.ended]
        for name in ended_before[:-1]:
            self._executions[name].drop_unread()
        for name in ended_before[:-KEPT_ENDED]:
            del self._executions[name]
        execution.ended = True
        self._report(JobFinished(execution.job, exit_code, killed=exit_code == KILLED))


def unwrapped(command: str) -> str:
    """Return the command without the shell that Codex wraps it in."""
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    match words:
        case [_, option, script] if option in SHELL_OPTIONS:
            return script
    return command
