"""Follows the logs and metric files of a job that nobody has named."""

import math
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from runtend.detect.bounded import touch
from runtend.link.processes.files.folder import FolderSearch
from runtend.link.processes.files.open_files import OpenFile
from runtend.link.processes.files.recognising import is_plainly_a_log, is_worth_reading
from runtend.link.processes.files.writers import copies_or_tests, own_open_files
from runtend.link.processes.meter import ProcessMeter
from runtend.link.reading.cursor import Cursor, identity_of
from runtend.link.reading.intake import Intake
from runtend.link.reading.log_file import LogFile

MAX_FOLLOWED = 16
REMEMBERED = 1000
READ_EVERY_S = 0.5
SEARCH_EVERY_S = 8
STALE_AFTER_S = 60  # A file that has not grown for this long gives its place to a new one.


class Past(Enum):
    """What to make of the lines that a file already holds when it is found."""

    NEWS = auto()  # They are the job's own: someone has asked for a look at a job that is under way.
    MAY_BE_OLD = auto()  # They are the job's own, unless the job appends to the file.
    READ = auto()  # An earlier link has read them.


class FoundFiles:
    def __init__(
        self, intake: Intake, meter: ProcessMeter, past: Past, is_read: Callable[[str], bool], *, has_output: bool
    ) -> None:
        """`is_read` says whether another reader has a file, and `has_output` whether one has the job's own output."""
        self._has_output = has_output
        self._intake = intake
        self._meter = meter
        self._past = past
        self._is_read = is_read
        self._folder = FolderSearch(meter)
        self._files: dict[str, LogFile] = {}
        # A file that only made room for another has the cursor at which to go on. A rejected one has `None`.
        self._passed_over: dict[str, Cursor | None] = {}
        self._empty_at_first: set[str] = set()
        self._read_at = -math.inf
        self._searched_at = -math.inf

    def find(self) -> None:
        """Look for new files. Call this after each sample."""
        open_files = self._own_open_files()
        self._empty_at_first &= open_files.keys()
        for path, openings in open_files.items():
            self._consider(path, openings)

        self._folder.written += self._meter.written
        if abs(self._intake.now - self._searched_at) >= SEARCH_EVERY_S and not copies_or_tests(self._meter.tree):
            self._searched_at = self._intake.now
            for path, start in self._folder.search(self._is_undecided):
                self._consider(path, [], start)

        if self._past is Past.READ:  # An earlier link cannot have read a file that appears from now on.
            self._past = Past.MAY_BE_OLD

    def poll(self) -> None:
        is_behind = any(file.is_behind for file in self._files.values())
        if is_behind or abs(self._intake.now - self._read_at) >= READ_EVERY_S:
            self._read_at = self._intake.now
            self._read()

    def finish(self) -> None:
        self._read(last=True)
        for file in self._files.values():
            file.feed.finish()

    def _own_open_files(self) -> dict[str, list[OpenFile]]:
        """Return them by path. Command lines are slow to read, so this does nothing unless a file is undecided."""
        by_path: dict[str, list[OpenFile]] = {}
        if any(map(self._is_undecided, self._meter.open_paths())):
            for file in own_open_files(self._meter, output_is_read=self._has_output):
                by_path.setdefault(file.path, []).append(file)
        return by_path

    def _is_undecided(self, path: str) -> bool:
        is_rejected = path in self._passed_over and self._passed_over[path] is None
        return path not in self._files and not is_rejected

    def _consider(self, path: str, openings: Sequence[OpenFile], start: int = 0) -> None:
        """Follow the file, reject it, or leave it for later. It has no `openings` if the folder's search found it."""
        if not self._is_undecided(path):
            return
        with suppress(OSError):
            status = Path(path).stat()
            cursor = self._passed_over.get(path)
            if cursor and cursor.offset == status.st_size:
                return

            worth = self._is_worth_reading(path, openings)
            if worth:
                if start and not cursor:
                    cursor = Cursor(identity_of(status), start)
                self._take_up(path, status, openings, cursor)
            elif worth is False:
                self._pass_over(path, cursor)
            elif not status.st_size:
                self._empty_at_first.add(path)

    def _is_worth_reading(self, path: str, openings: Sequence[OpenFile]) -> bool | None:
        """Return `None` while the file is too short to tell."""
        if not self._intake.may_read(Path(path)) or self._is_read(path):
            return False
        return is_worth_reading(path, _descriptors(openings), self._meter.first_folder or "")

    def _take_up(self, path: str, status: os.stat_result, openings: Sequence[OpenFile], cursor: Cursor | None) -> None:
        """Begin to follow a file. Without a cursor it is read from near its end."""
        earlier = not cursor and self._holds_old_lines(path, status, openings)
        if not cursor and not earlier and self._past is not Past.NEWS:
            cursor = Cursor(identity_of(status))  # All of it is new, and a fault may have come before a flood.
        if not self._make_room():
            return

        private = not is_plainly_a_log(Path(path), _descriptors(openings))
        file = LogFile(self._intake, Path(path), private=private)
        self._files[path] = file
        file.cursor = cursor
        file.poll(near_end=cursor is None, earlier=earlier)
        file.grew_at = self._intake.now
        self._drop_if_failing(path)

    def _holds_old_lines(self, path: str, status: os.stat_result, openings: Sequence[OpenFile]) -> bool:
        if self._past is Past.READ:
            return True
        if self._past is Past.NEWS or path in self._empty_at_first:
            return False
        born = getattr(status, "st_birthtime", None)  # Linux does not give it.
        if born is not None:
            return bool(born < self._folder.job_began)
        return bool(openings) and openings[0].appends is not False

    def _make_room(self) -> bool:
        """Return whether one more file can be followed, after closing a stale one if need be."""
        if len(self._files) < MAX_FOLLOWED:
            return True
        stalest = min(self._files, key=lambda path: self._files[path].grew_at)
        if self._intake.now - self._files[stalest].grew_at < STALE_AFTER_S:
            return False
        self._pass_over(stalest, self._close(stalest).cursor)
        return True

    def _read(self, *, last: bool = False) -> None:
        for path, file in list(self._files.items()):
            if self._is_read(path):  # It has been named since.
                del self._files[path]
            else:
                file.poll(last=last)
                self._drop_if_failing(path)

    def _drop_if_failing(self, path: str) -> None:
        """Nobody asked for this file, so nobody is told that it has gone."""
        condition = self._files[path].feed.condition
        if condition == "unreadable":
            self._close(path)
            self._pass_over(path, None)
        elif condition == "missing":  # A new file of that name may be followed.
            self._close(path)
            self._passed_over.pop(path, None)

    def _close(self, path: str) -> LogFile:
        file = self._files.pop(path)
        file.feed.finish()
        file.feed.report("closed")
        return file

    def _pass_over(self, path: str, cursor: Cursor | None) -> None:
        self._passed_over.pop(path, None)
        touch(self._passed_over, path, lambda: cursor, REMEMBERED)


def _descriptors(openings: Sequence[OpenFile]) -> set[int]:
    return {file.descriptor for file in openings}
