"""Keeps one thread subscribed to Codex's daemon, which then reports that thread's commands."""

import logging
import threading
from pathlib import Path
from typing import Any

from runtend.hosts.codex.daemon import Daemon, DaemonError
from runtend.hosts.codex.jobs import Jobs
from runtend.hosts.sidecar.reports import Notice, Reporter

log = logging.getLogger(__name__)

RECONNECT_S = 3
CHECK_CONNECTION_S = 0.2
CUT_OFF = "Codex's daemon does not answer runtend, so only jobs given as log_paths or pid are watched"
BACK_AGAIN = "Codex's daemon answers runtend again"


class Subscription:
    def __init__(self, codex_home: Path, thread: str, jobs: Jobs, report: Reporter) -> None:
        self._home = codex_home
        self._thread = thread
        self._jobs = jobs
        self._report = report
        self._daemon: Daemon | None = None
        self._ended = threading.Event()
        self._is_cut_off = False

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
                if not self._is_cut_off:
                    self._report(Notice(CUT_OFF))
                self._is_cut_off = True
            if self._daemon:
                self._daemon.close()  # Our subscription would keep the thread loaded.
            self._ended.wait(RECONNECT_S)

    def _subscribe_until_disconnected(self) -> None:
        self._daemon = Daemon(self._home, self._notified)
        self._daemon.ask("thread/resume", threadId=self._thread, excludeTurns=True)
        known_before = self._jobs.running()
        listed = self._daemon.ask("thread/backgroundTerminals/list", threadId=self._thread)
        self._jobs.catch_up(known_before, listed["data"])

        if self._is_cut_off:
            self._report(Notice(BACK_AGAIN))
        self._is_cut_off = False
        while self._daemon.connected and not self._ended.is_set():
            self._ended.wait(CHECK_CONNECTION_S)

    def _notified(self, method: str, about: dict[str, Any]) -> None:
        if about.get("threadId") == self._thread:
            self._jobs.notified(method, about)
