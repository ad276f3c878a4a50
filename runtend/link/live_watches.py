"""The watches that a link is reading, and the loop that reads them."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from weakref import WeakSet

from runtend.link.kept.keeper import Keeper
from runtend.link.sending.uploader import Uploader
from runtend.link.threads import Threads
from runtend.link.watch import LinkWatch
from runtend.protocol.events import Ended, Event, Gap, Output

log = logging.getLogger(__name__)

# Files are read less often while nothing is written. A pipe wakes us.
READ_EVERY_S = 0.1
IDLE_READ_EVERY_S = 0.5
REST_OF_LINE_S = 0.005  # Some programs write a line and its end apart.


class LiveWatches:
    def __init__(self, uploader: Uploader, threads: Threads) -> None:
        self._uploader = uploader
        self._threads = threads
        self._watches: dict[str, LinkWatch] = {}
        self._keepers: WeakSet[Keeper] = WeakSet()  # Each lives on after its watch, until it has written the rest.
        self._read_gap_s = READ_EVERY_S
        self._reading = threading.Lock()
        self._to_read = threading.Event()

    def __len__(self) -> int:
        return len(self._watches)

    def get(self, watch_id: str) -> LinkWatch | None:
        return self._watches.get(watch_id)

    def start(self) -> None:
        self._threads.repeat(self._read_and_wait)

    def wake(self) -> None:
        self._to_read.set()

    def add(self, watch: LinkWatch) -> None:
        with self._reading:
            self._watches[watch.id] = watch
            watch.wake = self.wake
            if watch.intake.keeper:
                self._keepers.add(watch.intake.keeper)
        self.wake()
        log.debug("reading watch %s", watch.id)

    def end(self, ending: Ended) -> None:
        with self._reading:
            watch = self._watches.pop(ending.watch, None)
            if watch:
                self._uploader.append(watch.end(ending))
        log.debug("watch %s has ended: %s", ending.watch, ending.how)

    def release(self, watch_id: str) -> None:
        with self._reading:
            watch = self._watches.pop(watch_id, None)
            if watch:
                watch.let_go()

    def drop(self, watch_id: str) -> None:
        """Stop reading a watch that the monitor is done with. The sender calls this, so it waits for no read."""
        watch = self._watches.pop(watch_id, None)
        if not watch:
            return
        log.debug("the monitor is done with watch %s", watch_id)
        self._uploader.append([Ended(watch=watch_id, at=time.time(), how="detached")])  # The spool then lets go of it.
        watch.dismiss()

    def finish_keeping(self) -> None:
        """Give the output that is still in memory a moment to reach the disk."""
        keepers = list(self._keepers)
        for keeper in keepers:
            keeper.close(job_has_ended=False)
        for keeper in keepers:
            keeper.wait()

    @contextmanager
    def settled(self, watch_ids: Iterable[str]) -> Iterator[None]:
        with self._reading:
            self._read(watch_ids)
            yield

    def _read_and_wait(self) -> None:
        self._to_read.clear()
        with self._reading:
            had_output = self._read(list(self._watches))
        if had_output or any(watch.seeker.is_seeking for watch in list(self._watches.values())):
            self._read_gap_s = READ_EVERY_S
        else:
            self._read_gap_s = min(2 * self._read_gap_s, IDLE_READ_EVERY_S)

        began = time.monotonic()
        if self._watches:
            woken = self._to_read.wait(self._read_gap_s)
        else:
            woken = self._to_read.wait()
        if woken:  # If we read at once, a flood would be read a little at a time.
            self._threads.pause(max(began + READ_EVERY_S - time.monotonic(), REST_OF_LINE_S))

    def _read(self, watch_ids: Iterable[str]) -> bool:
        """Put what these watches have read into the spool, and return whether any had output."""
        events: list[Event] = []
        alert = False
        for watch_id in watch_ids:
            watch = self._watches.get(watch_id)
            if not watch:
                continue
            now = time.time()
            polled = watch.poll(now)
            if polled:
                events += polled
                alert = alert or watch.is_alert(now)
            if watch.ended:
                self._watches.pop(watch.id, None)
        self._uploader.append(events, alert=alert)
        return any(isinstance(event, Output | Gap) for event in events)
