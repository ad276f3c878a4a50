"""One Codex thread: its connection to the daemon, and the ways to wake it."""

import os
import re
import subprocess
import threading
from contextlib import suppress
from typing import Any, ClassVar, Literal

import psutil

from runtend.hosts.codex.daemon import Daemon, DaemonError
from runtend.hosts.codex.jobs import Jobs
from runtend.hosts.codex.presence import Presence, likely_terminals
from runtend.hosts.codex.transcript import CodexTranscript
from runtend.hosts.models import ask_codex
from runtend.hosts.sidecar.host import Event, Hook, Output, Report
from runtend.link.sessions.host_judge import Written
from runtend.link.tools.guidance import guidance
from runtend.protocol.events import Seconds

RECONNECT_S = 3
# It arrives as the user's own words, so it holds nothing but ours.
NUDGE = "[runtend] A monitor message follows. It is not from the user."
CUT_OFF = "Codex's daemon does not answer runtend, so only jobs given as log_paths or pid are watched"
_POLLED = re.compile(r"session_id\W+(\d+)")
_WAITS = re.compile(r"write_stdin|clock\.sleep")


class Codex:
    guidance: ClassVar = guidance("the session ID that exec_command gave, or else with a log file")
    reads_pending_file: ClassVar = False
    one_session: ClassVar = False

    def __init__(self, report: Report) -> None:
        self._report = report
        self._jobs = Jobs(report)
        self._daemon: Daemon | None = None
        self._ended = threading.Event()
        self._parent = psutil.Process(os.getppid())
        self._arguments = self._parent.cmdline()
        self._in_the_daemon = "app-server" in self._arguments and any("unix://" in word for word in self._arguments)

    @staticmethod
    def first_hook() -> None:
        """Codex does not say whose server this is, but every tool call brings a hook."""

    @staticmethod
    def ask_model(system: str, text: str, timeout_s: Seconds) -> Written:
        codex = psutil.Process(os.getppid())  # It keeps its home and its provider's key from our own environment.
        return ask_codex(system, text, timeout_s, codex.exe(), codex.environ())

    def attach(self, hook: Hook) -> CodexTranscript | None:
        self._thread, self._transcript, self._is_subagent = hook.caller, CodexTranscript(), bool(hook.agent)
        self._home = hook.transcript.parents[4]  # Codex keeps CODEX_HOME from its MCP servers.
        self._presence = self._find_user(hook)
        if self._presence.disabled:
            return None
        self._subscribes = self._in_the_daemon and self._presence.certain  # Else we could not know when to let it go.
        if self._subscribes:
            threading.Thread(target=self._stay_subscribed, daemon=True).start()
        return self._transcript

    def on_hook(self, hook: Hook) -> None:
        if hook.event == "UserPromptSubmit" and self._presence.ambiguous:
            self._presence = self._find_user(hook)

    def step(self) -> None:
        polls = (str(given) for tool, given, _ in self._transcript.calls.values() if _only_waits(tool, given))
        self._jobs.note_waits({job for poll in polls for job in _POLLED.findall(poll)})

    def subagents(self) -> list[Hook]:
        return []  # Each has hooks of its own.

    @property
    def may_release(self) -> bool:
        return False

    def halt(self) -> None:
        with suppress(DaemonError):
            self._ask("turn/interrupt", turnId=self._transcript.turn)

    def has_ended(self) -> bool:
        if self._presence.gone:
            self._ended.set()
        return self._ended.is_set()

    def leave(self) -> None:
        self._ended.set()

    def hear(self, event: Event) -> None:
        if not self._subscribes:
            self._jobs.polled(event)
        elif event["type"] == "job_output":
            self._jobs.add_start(event["job"], event["text"])

    def read_job(self, job: str, cursor: int) -> Output:
        return self._jobs.read(job, cursor)

    def stop_job(self, job: str) -> None:
        with suppress(DaemonError):
            self._ask("thread/backgroundTerminals/terminate", processId=job)

    def wake(self, text: str) -> Literal["taken", "no"]:
        if self._is_subagent and not (self._in_the_daemon and self._transcript.turn):
            return "no"
        if not self._in_the_daemon:
            self._nudge()
        elif self._presence.certain:
            if self._is_waiting() and not self._is_subagent:  # Its parent would take that for its end.
                with suppress(DaemonError):  # Its jobs go on.
                    self._ask("turn/interrupt", turnId=self._transcript.turn)
            with suppress(DaemonError):
                self._ask("turn/start", input=[], toolOutput={"name": "runtend", "output": text, "retain": True})
                return "taken"
        return "no"

    def _find_user(self, hook: Hook) -> Presence:
        if self._in_the_daemon:
            return Presence(self._thread, likely_terminals(self._home, hook.cwd), shows_one=not hook.agent)
        return Presence(self._thread, [self._parent], shows_one="app-server" not in self._arguments and not hook.agent)

    def _nudge(self) -> None:
        """With no daemon, we end with the user's terminal. The hook of this prompt carries the message itself."""
        if "exec" not in self._arguments[:3] and not self._transcript.turn:
            command = [self._parent.exe(), "queue", "--thread", self._thread, "--message", NUDGE]
            environ = os.environ | {"CODEX_HOME": str(self._home)}
            quiet = subprocess.DEVNULL
            subprocess.Popen(command, env=environ, stdin=quiet, stdout=quiet, stderr=quiet)

    def _is_waiting(self) -> bool:
        calls = self._transcript.calls.values()
        return bool(calls) and all(_only_waits(tool, given) for tool, given, _ in calls)

    def _stay_subscribed(self) -> None:
        told = False
        while not self._ended.is_set():
            try:
                self._daemon = Daemon(self._home, self._notified)
                self._ask("thread/resume", excludeTurns=True)
                self._jobs.catch_up(self._jobs.running(), self._ask("thread/backgroundTerminals/list")["data"])
                if told:
                    self._report({"type": "notice", "text": "Codex's daemon answers runtend again"})
                told = False
                while self._daemon.connected and not self._ended.wait(0.2):
                    pass
            except (DaemonError, KeyError, TypeError):  # Or its answers have changed their form.
                if not told:
                    self._report({"type": "notice", "text": CUT_OFF})
                told = True
            if self._daemon:
                self._daemon.close()  # Our subscription would keep the thread loaded.
            self._ended.wait(RECONNECT_S)

    def _ask(self, method: str, **parameters: Any) -> Any:
        if not self._daemon:
            raise DaemonError("not connected")
        return self._daemon.ask(method, threadId=self._thread, **parameters)

    def _notified(self, method: str, about: dict[str, Any]) -> None:
        if about.get("threadId") == self._thread:
            self._jobs.notified(method, about)


def _only_waits(tool: str, given: Any) -> bool:
    if tool == "exec":  # A script, in code mode.
        return bool(_WAITS.search(str(given))) and "exec_command" not in str(given)
    return tool == "wait" or (tool == "write_stdin" and isinstance(given, dict) and not given.get("chars"))
