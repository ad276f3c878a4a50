"""Passes sessions' needs on, apart from prompts that DSH closes by itself.

DSH logs a prompt even if a policy decides it, if there is nobody to ask, or if the call is malformed. It closes those
within moments. If they were reported, each would flash up in `status`, and its end would count as the person's answer.
"""

import threading
from collections.abc import Callable
from typing import NamedTuple

from runtend.link.sessions.raw_events import RawNeeds

SETTLE_S = 0.5


class _Held(NamedTuple):
    prompt: RawNeeds
    due: float


class NeedRelay:
    def __init__(self, report: Callable[[str, RawNeeds], None]) -> None:
        self._report = report
        self._held: dict[str, _Held] = {}  # By session.
        self._in_need: set[str] = set()  # By what was last reported.
        self._lock = threading.RLock()  # Rows and ticks come on different threads.

    def hear(self, session: str, need: RawNeeds, now: float) -> None:
        with self._lock:
            was_held = self._held.pop(session, None)
            if need.needs in ("permission", "answer"):
                self._held[session] = _Held(need, now + SETTLE_S)
            elif need.needs or session in self._in_need or not was_held:
                self.report_now(session, need)

    def tick(self, now: float) -> None:
        with self._lock:
            for session, held in list(self._held.items()):
                if now >= held.due:
                    self.report_now(session, held.prompt)

    def report_now(self, session: str, need: RawNeeds) -> None:
        with self._lock:
            self.forget(session)
            if need.needs:
                self._in_need.add(session)
            self._report(session, need)

    def forget(self, session: str) -> None:
        with self._lock:
            self._held.pop(session, None)
            self._in_need.discard(session)
