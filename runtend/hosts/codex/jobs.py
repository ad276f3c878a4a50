"""A thread's commands, as Codex's daemon reports them, or else as far as the model has been told."""

import shlex
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from runtend.hosts.sidecar.host import Event, Output, Report

KEPT_CHARS = 256 * 1024
KEPT_ENDED = 20  # Their last output may still be wanted.


@dataclass
class Command:
    process: str  # The session id that the model is told.
    text: str = ""
    dropped: int = 0
    has_start: bool = False
    ended: bool = False
    awaited: bool = False

    def add(self, more: str) -> None:
        text = self.text + more
        self.text, self.dropped = text[-KEPT_CHARS:], self.dropped + max(len(text) - KEPT_CHARS, 0)


class Jobs:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._lock = threading.RLock()
        self._jobs: dict[str, Command] = {}  # By item id.

    def notified(self, method: str, about: dict[str, Any]) -> None:
        item = about.get("item") or {}
        with self._lock:
            job = self._jobs.get(item.get("id") or about.get("itemId", ""))
            if method == "item/started" and item.get("type") == "commandExecution" and item.get("processId"):
                self._began(item["id"], item)
            elif job and method == "item/commandExecution/outputDelta":
                job.add(about["delta"])
            elif job and method == "item/completed":
                self._ended(job, item.get("exitCode"))

    def polled(self, result: Event) -> None:
        """With no daemon, a job is known from the results of its start and its polls."""
        with self._lock:
            if result.get("command"):
                started = {"processId": result["job"], "command": result["command"], "cwd": result["workdir"]}
                self._began(result["call"], started)
            if (job := self._find(result["job"])) and not job.ended:
                job.add(result["text"])
                if result["type"] == "job_end":
                    self._ended(job, result["exit_code"])

    def note_waits(self, processes: set[str]) -> None:
        """Codex returns from every command in time. Only a model that then waits for one has it in the foreground."""
        with self._lock:
            for job in self._jobs.values():
                if not job.ended and job.awaited != (job.process in processes):
                    job.awaited = not job.awaited
                    self._report({"type": "job", "job": job.process, "foreground": job.awaited})

    def running(self) -> set[str]:
        with self._lock:
            return {name for name, job in self._jobs.items() if not job.ended}

    def catch_up(self, known_before: set[str], listed: list[dict[str, Any]]) -> None:
        """After a time with no connection."""
        with self._lock:
            for name in (known_before & self.running()) - {item["itemId"] for item in listed}:
                self._ended(self._jobs[name], None)
            for item in listed:
                self._began(item["itemId"], item)

    def add_start(self, process: str, first_result: str) -> None:
        """What a job prints as it starts is missing from the daemon's stream."""
        with self._lock:
            if (job := self._find(process)) and not job.has_start and not job.dropped:
                streamed_first = job.text.lstrip().partition("\n")[0].strip()
                if streamed_first:
                    start = first_result.partition(streamed_first)[0]
                else:
                    start = first_result
                job.text = start + job.text
                job.has_start = True

    def read(self, process: str, cursor: int) -> Output:
        with self._lock:
            if not (job := self._find(process)):
                return Output("", cursor)
            job.has_start |= bool(job.text)  # Nothing can be put in front of what has been read.
            lost = max(job.dropped - cursor, 0)
            return Output(job.text[cursor + lost - job.dropped :], job.dropped + len(job.text), lost or None)

    def _find(self, process: str) -> Command | None:
        return next((job for job in reversed(self._jobs.values()) if job.process == process), None)

    def _began(self, name: str, item: dict[str, Any]) -> None:
        if name not in self._jobs:
            self._jobs[name] = Command(item["processId"])
            job = {"job": item["processId"], "command": _inner(item), "workdir": item["cwd"]}
            self._report({"type": "job", "mark": ("CODEX_TOOL_CALL_ID", name)} | job)

    def _ended(self, job: Command, exit_code: int | None) -> None:
        for old in [name for name, other in self._jobs.items() if other.ended][:-KEPT_ENDED]:
            del self._jobs[old]
        job.ended = True
        self._report({"type": "job_end", "job": job.process, "exit_code": exit_code, "killed": exit_code == -1})


def _inner(item: dict[str, Any]) -> str:
    """The command without the shell that Codex wraps it in."""
    with suppress(ValueError):
        if len(words := shlex.split(item["command"])) == 3 and words[1] in ("-lc", "-c"):
            return words[2]
    return str(item["command"])
