"""A regular file that is a job's own output. The job writes to it directly, and we read behind it."""

import os
from pathlib import Path
from typing import BinaryIO

from runtend.link.reading.feed import Feed
from runtend.link.reading.floods.catching_up import catch_up
from runtend.link.reading.intake import Intake
from runtend.link.reading.shared_file import SharedFile
from runtend.system.relayed_job import OutputTarget

LAST_LINE_BYTES = 4096
IDLE_LOOK_EVERY_S = 3  # Even while the file does not grow, other jobs that share it may come and go.
OTHERS_WRITE_FOR_S = 600


class OutputFile:
    """It stays open, since the job goes on writing to it if it is renamed or deleted."""

    def __init__(
        self, intake: Intake, output: OutputTarget, shared: SharedFile, *, private: bool, copied: bool = False
    ) -> None:
        """A file that is `copied` will not outlast the job, so it cannot be read in place later."""
        self._is_copied = copied
        self.path = output.path
        self._intake = intake
        self._shared = shared
        self._feed = Feed(intake, output.name, private=private, copied=copied)
        self._offset = output.start
        self._others_write_until = 0.0
        self._looked_at = 0.0
        self._file: BinaryIO | None = None
        try:
            self._file = Path(output.way_in).open("rb", buffering=0)  # noqa: SIM115
        except OSError as error:
            self._feed.failed(error)
        self._note_for_keeping()

    def poll(self, *, last: bool = False) -> None:
        if not self._file:
            return
        size = os.fstat(self._file.fileno()).st_size
        if size == self._offset and abs(self._intake.now - self._looked_at) < IDLE_LOOK_EVERY_S:
            return
        self._looked_at = self._intake.now
        if size < self._offset:
            self._feed.finish()
            self._feed.report("truncated")
            self._offset = 0
            self._note_for_keeping()

        problem = self._problem()
        if problem:
            self._feed.report("unreadable", problem)
            self._pass_over(size)
            return

        self._feed.opened()
        end = min(self._shared.written_to(size), size)
        if end < size and self._offset < size:
            self._others_write_until = self._intake.now + OTHERS_WRITE_FOR_S
        if self._shared.has_other_jobs or self._intake.now < self._others_write_until:
            self._read_the_last_line(self._file, end)
            self._offset = size
        else:
            self._offset = catch_up(self._feed, self._file, self._offset, size, last=last)

    def finish(self) -> None:
        self.poll(last=True)
        self._feed.finish()
        self._shared.close()

    def _note_for_keeping(self) -> None:
        if self._intake.keeper and self._file and not self._is_copied and self._intake.may_read(Path(self.path)):
            self._intake.keeper.note_file(self.path, os.fstat(self._file.fileno()).st_ino, self._offset)

    def _problem(self) -> str | None:
        if not self._intake.may_read(Path(self.path)):
            return "its file is in link.exclude"
        if self._shared.is_mixed():
            return "another watched job writes to the same file; give each its own"
        return None

    def _pass_over(self, size: int) -> None:
        if size > self._offset:
            self._feed.lose(size - self._offset)
            self._offset = size

    def _read_the_last_line(self, file: BinaryIO, end: int) -> None:
        """Among others' lines, only the one that ends the job's latest write is certain to be its own."""
        if end <= self._offset:
            return
        start = file.seek(max(self._offset, end - LAST_LINE_BYTES))
        data = file.read(end - start)
        line = data.splitlines(keepends=True)[-1]
        if len(line) < end - self._offset:
            self._feed.lose(end - self._offset - len(line))
            line = b"\n" + line  # After a gap, the reader expects the rest of a line first.
        self._feed.read(line)
