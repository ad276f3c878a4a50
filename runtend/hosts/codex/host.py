"""Codex's jobs, and the ways to wake it."""

import os
import re
import shlex
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import psutil

from runtend.hosts.codex.daemon import Daemon, DaemonError
from runtend.hosts.codex.presence import Presence, likely_terminals
from runtend.hosts.codex.transcript import CodexTranscript
from runtend.hosts.sidecar.host import Event, Hook, Output, Report
from runtend.link.bridge.tool_specs import guidance

KEPT_CHARS = 256 * 1024
KEPT_JOBS = 200
# It arrives as the user's own words, so it holds nothing but ours.
NUDGE = "[runtend] A monitor message follows. It is not from the user."
_WAITS = re.compile(r"write_stdin|clock\.sleep")


@dataclass
class Job:
    process: str  # The session id that the model is told.
    text: str = ""
    dropped: int = 0


class Codex:
    guidance: ClassVar = guidance("the session ID that exec_command gave, or else with a log file")
    takes_from_tray: ClassVar = False
    one_session: ClassVar = False

    def __init__(self, report: Report) -> None:
        self._report = report
        self._lock = threading.Lock()
        self._jobs: dict[str, Job] = {}  # By item id.
        self._daemon: Daemon | None = None
        self._parent = psutil.Process(os.getppid())
        self._arguments = self._parent.cmdline()

    def attach(self, hook: Hook) -> CodexTranscript | None:
        self._thread, self._transcript = hook.session, CodexTranscript()
        self._home = hook.transcript.parents[4]  # Codex keeps CODEX_HOME from its MCP servers.
        self._presence = self._find_user(hook)
        if self._presence.disabled:
            return None
        if self._in_the_daemon:
            threading.Thread(target=self._subscribe, daemon=True).start()
        return self._transcript

    def on_hook(self, hook: Hook) -> None:
        if hook.event == "UserPromptSubmit" and not self._presence.certain:
            self._presence = self._find_user(hook)

    def has_ended(self) -> bool:
        if (gone := self._presence.gone) and self._daemon:
            self._daemon.close()  # Our subscription would keep the thread loaded.
        return gone

    def hear(self, event: Event) -> None:
        """What a job prints as it starts is missing from the daemon's stream."""
        with self._lock:
            if (job := self._job(event["job"])) and not job.text and not job.dropped:
                job.text = event["text"]

    def read_job(self, job: str, cursor: int) -> Output:
        with self._lock:
            if not (kept := self._job(job)):
                return Output("", cursor)
            lost = max(kept.dropped - cursor, 0)
            return Output(kept.text[cursor + lost - kept.dropped :], kept.dropped + len(kept.text), lost or None)

    def stop_job(self, job: str) -> None:
        with suppress(DaemonError):
            self._ask("thread/backgroundTerminals/terminate", processId=job)

    def wake(self, text: str) -> Literal["taken", "no"]:
        if not self._in_the_daemon:
            self._nudge()
            return "no"
        if not self._presence.certain:
            return "no"
        try:
            if self._is_waiting():
                with suppress(DaemonError):  # Its jobs go on.
                    self._ask("turn/interrupt", turnId=self._transcript.turn)
            self._ask("turn/start", input=[], toolOutput={"name": "runtend", "output": text, "retain": True})
        except DaemonError:
            return "no"
        return "taken"

    @property
    def _in_the_daemon(self) -> bool:
        return "app-server" in self._arguments and any("unix://" in word for word in self._arguments)

    def _find_user(self, hook: Hook) -> Presence:
        if self._in_the_daemon:
            return Presence(self._thread, likely_terminals(self._home, hook.cwd))
        return Presence(
            self._thread, [self._parent] if self._parent.terminal() and "app-server" not in self._arguments else []
        )

    def _nudge(self) -> None:
        """With no daemon, we end with the user's terminal. The hook of this prompt carries the message itself."""
        if "exec" not in self._arguments[:3] and not self._transcript.turn:
            command = [self._parent.exe(), "queue", "--thread", self._thread, "--message", NUDGE]
            environ, quiet = os.environ | {"CODEX_HOME": str(self._home)}, subprocess.DEVNULL
            subprocess.Popen(command, env=environ, stdin=quiet, stdout=quiet, stderr=quiet)

    def _is_waiting(self) -> bool:
        calls = [(tool, given) for tool, given, _ in self._transcript.calls.values()]
        polls = [tool == "wait" or (tool == "write_stdin" and not given.get("chars")) for tool, given in calls]
        scripts = [
            tool == "exec" and bool(_WAITS.search(given)) and "exec_command" not in given for tool, given in calls
        ]
        return bool(calls) and all(map(max, polls, scripts))

    def _subscribe(self) -> None:
        with suppress(DaemonError):
            self._daemon = Daemon(self._home, self._notified)
            self._ask("thread/resume", excludeTurns=True)
            for running in self._ask("thread/backgroundTerminals/list")["data"]:
                with self._lock:
                    self._began(running["itemId"], running)

    def _ask(self, method: str, **parameters: Any) -> Any:
        if not self._daemon:
            raise DaemonError("not connected")
        return self._daemon.ask(method, threadId=self._thread, **parameters)

    def _job(self, process: str) -> Job | None:
        return next((job for job in self._jobs.values() if job.process == process), None)

    def _began(self, name: str, item: dict[str, Any]) -> None:
        if name not in self._jobs:
            self._jobs = dict([*self._jobs.items(), (name, Job(item["processId"]))][-KEPT_JOBS:])
            self._report({"type": "job", "job": item["processId"], "command": _inner(item), "workdir": item["cwd"]})

    def _notified(self, method: str, about: dict[str, Any]) -> None:
        item = about.get("item") or {}
        with self._lock:
            job = self._jobs.get(item.get("id") or about.get("itemId", ""))
            if about.get("threadId") != self._thread:
                return
            if method == "item/started" and item.get("type") == "commandExecution" and item.get("processId"):
                self._began(item["id"], item)
            elif job and method == "item/commandExecution/outputDelta":
                text = job.text + about["delta"]
                job.text, job.dropped = text[-KEPT_CHARS:], job.dropped + max(len(text) - KEPT_CHARS, 0)
            elif job and method == "item/completed":
                killed = item.get("exitCode") == -1
                self._report(
                    {"type": "job_end", "job": job.process, "exit_code": item.get("exitCode"), "killed": killed}
                )


def _inner(item: dict[str, Any]) -> str:
    """The command without the shell that Codex wraps it in."""
    with suppress(ValueError):
        if len(words := shlex.split(item["command"])) == 3 and words[1] in ("-lc", "-c"):
            return words[2]
    return str(item["command"])
