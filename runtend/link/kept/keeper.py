"""Keeps one job's output. Callers only hand over bytes: a thread of its own masks and writes them."""

import logging
import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

from runtend.link.kept.about import About, FileSpan
from runtend.link.kept.allowance import WorkAllowance
from runtend.link.kept.backlog import NEWEST_BYTES, Chunk, RawBacklog, last_of_each_source
from runtend.link.kept.scribe import Scribe
from runtend.link.kept.store import KeptStore
from runtend.link.privacy import is_disabled
from runtend.protocol.events import Timestamp
from runtend.protocol.settings import Settings
from runtend.system.home import Home
from runtend.system.process import ProcessId
from runtend.system.waiting import wait_until
from runtend.text.output.errors import hints_at_trouble
from runtend.text.secrets import Redactor

log = logging.getLogger(__name__)

GATHER_S = 0.1  # Lines that come close together are written together.
IDLE_S = 5
BATCH_BYTES = 2 * NEWEST_BYTES
# What is still waiting after this long gives way to the output's end. A job that has ended needs no processor.
FINISH_WITHIN_S = 15
HAND_OVER_WITHIN_S = 0.9  # The job goes on, and the next link may be waiting.
GIVE_UP_AFTER_S = 3
MAX_FILES = 64


class KeptSource:
    """One source of a job's output, such as its standard error. No method blocks or fails."""

    def __init__(self, backlog: RawBacklog, is_open: Callable[[], bool], wake: Callable[[], None]) -> None:
        self._backlog = backlog
        self._number = backlog.new_source()
        self._is_open = is_open
        self._wake = wake

    def write(self, data: bytes) -> None:
        if self._is_open():
            self._backlog.add(self._number, data)
            self._wake()

    def lose(self, count: int) -> None:
        """Note that output is missing here. A count of 0 means that nobody knows how much."""
        if self._is_open():
            self._backlog.lose(self._number, count)
            self._wake()

    def mark_wrong(self, count: int, *, behind: int) -> None:
        """Spare these bytes in a flood. They end so far `behind` the last that was written."""
        if self._is_open():
            self._backlog.mark_wrong(self._number, count, behind)

    def mark_if_wrong(self, newest: bytes) -> None:
        """The part of a flood that the rules read is not searched for faults, so this makes a rough guess."""
        if self._backlog.is_behind(self._number) and hints_at_trouble(newest.decode(errors="replace")):
            self.mark_wrong(len(newest), behind=0)


class Keeper:
    """Add its sources, `begin`, write to them, and `close`. With keeping switched off, all of that does nothing."""

    def __init__(
        self, home: Home, settings: Callable[[], Settings], redactor: Redactor, encoding: str = "utf-8"
    ) -> None:
        self._store = KeptStore(home)
        self._settings = settings
        self._redactor = redactor
        self._encoding = encoding
        self._backlog = RawBacklog()
        self._files: dict[str, FileSpan] = {}
        self._is_open = settings().keep.enabled and not is_disabled()
        self._thread: threading.Thread | None = None
        self._has_work = threading.Event()
        self._closing = threading.Event()
        self._close_by = 0.0
        self._job_has_ended = False

    @property
    def is_keeping(self) -> bool:
        return self._is_open

    def source(self) -> KeptSource:
        return KeptSource(self._backlog, lambda: self._is_open, self._wake)

    def note_file(self, path: str, inode: int, start: int) -> None:
        """Note that the job writes to this file from `start` on. It is not copied."""
        if path in self._files or len(self._files) < MAX_FILES:
            self._files = self._files | {path: FileSpan(path=path, inode=inode, start=start)}
            self._wake()

    def begin(
        self,
        name: str,
        *,
        command: str,
        sessions: Sequence[str],
        at: Timestamp,
        folder: str = "",
        job: str | None = None,
    ) -> None:
        """Keep under that id, after whatever an earlier link has kept under it. Only `sessions` may read it."""
        if self._thread or is_disabled():
            return
        about = About(
            id=name,
            command=self._redactor.label(command, 2000),
            folder=self._redactor.label(folder, 1000),
            job=job,
            sessions=list(sessions),
            encoding=self._encoding,
            began_at=at,
            writer=ProcessId.of(os.getpid()),
        )
        self._thread = threading.Thread(target=self._run, args=(about,), daemon=True)
        self._thread.start()

    def close(self, *, job_has_ended: bool = True) -> None:
        """Have the rest written, and return at once. If the job goes on, a later link may go on keeping it."""
        if not self._closing.is_set():
            self._job_has_ended = job_has_ended
            self._close_by = time.monotonic() + HAND_OVER_WITHIN_S
            if job_has_ended:
                self._close_by = time.monotonic() + FINISH_WITHIN_S
            self._closing.set()
            self._has_work.set()

    def wait(self, at_most_s: float = math.inf) -> None:
        """After `close`, wait until all is on disk, or the disk seems to hang."""
        if self._thread:
            left_s = max(self._close_by + GIVE_UP_AFTER_S - time.monotonic(), 0)
            self._thread.join(min(left_s, at_most_s))

    def _wake(self) -> None:
        if not self._has_work.is_set():
            self._has_work.set()

    def _run(self, about: About) -> None:
        try:
            if self._is_open:
                # A session that goes on under a new id takes its watches over before their last keeper is done.
                wait_until(lambda: not self._is_being_written(about.id), GIVE_UP_AFTER_S)
                with Scribe(self._store, about, self._settings, self._redactor) as scribe:
                    self._keep(scribe)
            self._store.sweep_if_due(self._settings().keep)
        except FileNotFoundError:
            log.debug("the kept output of %s has been deleted", about.id)
        except OSError as error:
            log.warning("the output of %s is not kept: %s", about.id, error)
        except Exception as error:  # Its words may quote output that is not masked.
            log.error("keeping the output of %s failed with %s", about.id, type(error).__name__)
        finally:
            self._is_open = False
            self._backlog.clear()

    def _is_being_written(self, name: str) -> bool:
        earlier = self._store.get(name)
        return earlier is not None and earlier.is_live

    def _keep(self, scribe: Scribe) -> None:
        allowance = WorkAllowance(time.monotonic(), time.thread_time())
        batch: deque[Chunk] = deque()
        while not self._closing.is_set():
            if not self._settings().keep.enabled:
                return
            self._has_work.clear()
            scribe.note_files(list(self._files.values()))
            batch.extend(self._backlog.take(BATCH_BYTES))  # Taken together, so that a flood leaves fewer holes.
            while batch and not self._closing.is_set():
                scribe.write(batch.popleft())
            scribe.note_unfinished()
            self._rest(allowance.rest_s(time.monotonic(), time.thread_time(), in_a_flood=self._backlog.is_flooded))

        self._is_open = False
        scribe.note_files(list(self._files.values()))
        if self._job_has_ended:
            scribe.note_end()
        batch.extend(self._backlog.take(math.inf))
        self._write_the_rest(scribe, batch)
        scribe.close()

    def _rest(self, seconds: float) -> None:
        self._closing.wait(max(seconds, GATHER_S))
        if not self._closing.is_set() and not self._backlog:
            self._has_work.wait(IDLE_S)

    def _write_the_rest(self, scribe: Scribe, chunks: deque[Chunk]) -> None:
        while chunks and time.monotonic() < self._close_by:
            scribe.write(chunks.popleft())
        for chunk in last_of_each_source(chunks):
            scribe.write(chunk)
