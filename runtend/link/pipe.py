"""A job's own output, handed over by another thread."""

import threading
from collections import deque
from collections.abc import Callable

from runtend.link.feed import BURST_BYTES, UNIT, Feed, Intake


class Pipe:
    def __init__(self, intake: Intake, name: str, wake: Callable[[], None]) -> None:
        self._intake, self._wake = intake, wake
        self._feed = Feed(intake, name)
        self._lock = threading.Lock()
        self._chunks: deque[bytes] = deque()
        self._size = self._dropped = 0
        self._lost = False

    def write(self, data: bytes) -> None:
        """Never blocks for long and never grows: this runs between the job and its reader."""
        with self._lock:
            if not self._chunks:
                self._wake()
            self._chunks.append(data)
            self._size += len(data)
            while self._size - len(self._chunks[0]) >= BURST_BYTES:
                dropped = len(self._chunks.popleft())
                self._size -= dropped
                self._dropped += dropped

    def lose(self, count: int) -> None:
        """The host dropped output here, and may not know how much. Poll first: what waits now is dropped too."""
        with self._lock:
            self._chunks, self._size, self._dropped, self._lost = deque(), 0, self._dropped + self._size + count, True

    def poll(self) -> None:
        with self._lock:
            chunks, dropped, lost = self._chunks, self._dropped, self._lost
            self._chunks, self._size, self._dropped, self._lost = deque(), 0, 0, False
        self._feed.opened()
        if data := b"".join(chunks):
            skipped = self._intake.excess(len(data)) + -dropped % UNIT
            if lost or dropped + skipped:
                self._feed.gap(dropped + skipped)
            self._feed.read(data[skipped:])

    def finish(self) -> None:
        self._feed.finish()
