"""Calls a person who is at this machine, but is looking at something other than the job's terminal."""

import math

from runtend.detect.jobs.telling.endings import ending
from runtend.hosts.terminal.screen import Screen
from runtend.link.desktop import notify_desktop
from runtend.protocol.events import Ended, Seconds, Started
from runtend.protocol.settings import Settings
from runtend.text.display import duration


class Bell:
    def __init__(self, screen: Screen, settings: Settings, *, is_on: bool, for_any_end: bool) -> None:
        self._screen = screen
        self._is_on = is_on
        self._long_job_s: Seconds = settings.escalation.notify_over_s or math.inf
        if for_any_end:
            self._long_job_s = 0

    def ring(self, text: str) -> None:
        if self._is_on:
            self._ring(text)

    def ring_as_asked(self, text: str) -> None:
        """The monitor calls a person only about what nobody can have seen, so a terminal in use always rings."""
        if self._is_on or self._screen.is_attended():
            self._ring(text)

    def ring_for_end(self, spec: Started, end: Ended) -> None:
        """Ring if a long job has ended by itself."""
        ran_s = end.at - spec.at
        if end.how in ("exited", "vanished") and ran_s >= self._long_job_s:
            self.ring(f"{spec.purpose or spec.command} {ending(end).words}, after {duration(ran_s)}")

    def _ring(self, text: str) -> None:
        self._screen.ring()
        notify_desktop(text)
