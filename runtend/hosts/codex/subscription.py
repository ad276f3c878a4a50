"""Keeps one thread subscribed to Codex's daemon, which then reports that thread's commands and prompts."""

import logging
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from runtend.hosts.codex.daemon import Daemon, DaemonError
from runtend.hosts.codex.jobs import Jobs
from runtend.hosts.codex.prompts import DaemonPrompts
from runtend.hosts.codex.subagent_prompts import SubagentPrompts
from runtend.hosts.sidecar.reports import Notice, Reporter

log = logging.getLogger(__name__)

RECONNECT_S = 3
CHECK_CONNECTION_S = 0.2
CUT_OFF = "Codex's daemon does not answer runtend, so only jobs given as log_paths or pid are watched"
BACK_AGAIN = "Codex's daemon answers runtend again"


class Subscription:
    def __init__(
        self,
        codex_home: Path,
        thread: str,
        jobs: Jobs,
        prompts: DaemonPrompts,
        subagents: SubagentPrompts,
        report: Reporter,
    ) -> None:
        self._home = codex_home
        self._thread = thread
        self._jobs = jobs
        self._prompts = prompts
        self._subagents = subagents
        self._report = report
        self._daemon: Daemon | None = None
        self._ended = threading.Event()
        self.is_cut_off = False

    def start(self) -> None:
        threading.Thread(target=self._stay_subscribed, daemon=True).start()

    def end(self) -> None:
        self._ended.set()

    def request(self, method: str, **parameters: Any) -> bool:
        """Ask the daemon to do something to the thread, and return whether it did."""
        if not self._daemon:
            return False
        try:
            self._daemon.ask(method, threadId=self._thread, **parameters)
        except DaemonError:
            log.warning("Codex's daemon did not carry out %s", method, exc_info=True)
            return False
        return True

    def _stay_subscribed(self) -> None:
        while not self._ended.is_set():
            try:
                self._subscribe_until_disconnected()
            except (DaemonError, KeyError, TypeError, ValueError):  # Its answers may also have changed their form.
                log.warning("Codex's daemon cannot be used", exc_info=True)
                if not self.is_cut_off:
                    self._report(Notice(CUT_OFF))
                self.is_cut_off = True
            if self._daemon:
                self._daemon.close()  # Our subscription would keep the thread loaded.
            self._prompts.forget()
            self._subagents.forget()
            self._ended.wait(RECONNECT_S)

    def _subscribe_until_disconnected(self) -> None:
        self._daemon = Daemon(self._home, self._heard)
        self._daemon.ask("thread/resume", threadId=self._thread, excludeTurns=True)
        known_before = self._jobs.running()
        listed = self._daemon.ask("thread/backgroundTerminals/list", threadId=self._thread)
        self._jobs.catch_up(known_before, listed["data"])

        if self.is_cut_off:
            self._report(Notice(BACK_AGAIN))
        self.is_cut_off = False
        while self._daemon.connected and not self._ended.is_set():
            with suppress(DaemonError):  # It is asked again in a moment.
                self._follow_up(self._daemon)
            self._ended.wait(CHECK_CONNECTION_S)

    def _follow_up(self, daemon: Daemon) -> None:
        """Ask for what the daemon's messages leave out. The thread that hears them cannot wait for an answer."""

        def is_ours(thread: str) -> bool:
            return bool(daemon.ask("thread/read", threadId=thread)["thread"]["sessionId"] == self._thread)

        self._subagents.sort_out(is_ours)
        if self._jobs.unstarted() - self._prompts.held_items():
            self._jobs.note_starts(daemon.ask("thread/backgroundTerminals/list", threadId=self._thread)["data"])

    def _heard(self, message: dict[str, Any]) -> None:
        about = message.get("params") or {}
        try:
            if about.get("threadId") == self._thread:
                self._take(message["method"], message.get("id"), about)
            elif about.get("threadId"):
                self._take_anothers(message["method"], message.get("id"), about)
        except (LookupError, TypeError, ValueError) as error:  # Its words may quote a private command.
            log.warning("the daemon's %s is not understood: %s", message["method"], type(error).__name__)

    def _take(self, method: str, request: object, about: dict[str, Any]) -> None:
        if request is None:
            self._jobs.notified(method, about)
            self._prompts.notified(method, about)
            return
        self._prompts.requested(request, method, about)
        if method == "item/commandExecution/requestApproval":  # Its item may have begun before we subscribed.
            self._jobs.needs_approval(about["itemId"])

    def _take_anothers(self, method: str, request: object, about: dict[str, Any]) -> None:
        if request is None:
            self._subagents.notified(method, about)
        else:
            self._subagents.requested(request, method, about)
