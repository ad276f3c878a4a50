"""A job's own output, handed over by another thread."""

import threading
from collections.abc import Callable

from runtend.link.kept.keeper import KeptSource
from runtend.link.reading.feed import Feed
from runtend.link.reading.intake import BURST_BYTES, Intake, aligned

SEARCHED_AT_ONCE = 256 * 1024  # Less at a time would be slower.


class Pipe:
    def __init__(self, intake: Intake, name: str, wake: Callable[[], None], *, private: bool = False) -> None:
        self._wake = wake
        self._feed = Feed(intake, name, private=private)
        self._lock = threading.Lock()
        self._waiting = bytearray()
        self._kept: KeptSource | None = None
        if intake.keeper:
            self._kept = intake.keeper.source()

    def write(self, data: bytes) -> None:
        """Add to a buffer of bounded size. In a flood, the caller's thread searches the oldest output to make room."""
        with self._lock:
            if not self._waiting:
                self._wake()
            self._waiting += data
            if self._kept:
                self._kept.write(data)
            if len(self._waiting) >= BURST_BYTES + SEARCHED_AT_ONCE:
                self._skim(aligned(len(self._waiting) - BURST_BYTES))

    def lose(self, count: int) -> None:
        """Note that output was dropped here. A count of 0 means that nobody knows how much."""
        with self._lock:
            self._skim(len(self._waiting))  # What came before the loss can now only be searched.
            self._feed.lose(count)
            if self._kept:
                self._kept.lose(count)
            self._wake()

    def poll(self) -> None:
        with self._lock:
            self._feed.opened()
            self._skim(self._feed.excess(len(self._waiting)))
            newest = bytes(self._waiting)
            self._feed.read(newest)
            if self._kept:
                self._kept.mark_if_wrong(newest)
            self._waiting.clear()

    def finish(self) -> None:
        with self._lock:
            self._feed.finish()

    def _skim(self, count: int) -> None:
        if not count:
            return
        has_a_fault = self._feed.skim(bytes(self._waiting[:count]))
        del self._waiting[:count]
        if has_a_fault and self._kept:
            self._kept.mark_wrong(count, behind=len(self._waiting))
