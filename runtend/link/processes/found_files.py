"""A source that follows the logs and metric files of a job which nobody named."""

import math
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from pathlib import Path

import psutil

from runtend.detect.bounded import touch
from runtend.link.processes.folder import Folder
from runtend.link.processes.linux import target
from runtend.link.processes.meter import Meter
from runtend.link.processes.taps import is_tap
from runtend.link.processes.tree import Member
from runtend.link.processes.written import Written, is_plainly_a_log, is_worth_reading
from runtend.link.reading.intake import Intake
from runtend.link.reading.logs import Cursor, LogFile
from runtend.system.process import PSUTIL_ERRORS
from runtend.text.commands import may_be_a_test_runner

MAX_FOLLOWED = 16
REMEMBERED = 1000
READ_EVERY_S = 0.5
SEARCH_EVERY_S = 8
_COPIER = re.compile(
    r"(?i)(?:cp|mv|dd|scp|sftp|rsync|rclone|(?:bsd|g)?tar|unzip|7z|(?:g|b)(?:un)?zip2?|(?:un)?(?:xz|zstd)|git(?:-lfs)?"
    r"|curl|wget|aria2c|aws|s5cmd|gsutil|azcopy|dvc|hf|huggingface-cli|robocopy|xcopy)(?:\.exe)?"
)


class Past(Enum):
    """What a file that is found holds already."""

    NEWS = "the job's own: someone asked for a look at a job under way"
    MAY_BE_OLD = "the job's own, unless the job appends to the file"
    READ = "an earlier link of ours has read it"


class FoundFiles:
    def __init__(
        self, intake: Intake, meter: Meter, past: Past, is_read: Callable[[str], bool], *, has_output: bool
    ) -> None:
        """`is_read` says whether another source has a file, and `has_output` whether one has the job's own output."""
        self._has_output = has_output
        self._intake = intake
        self._meter = meter
        self._past = past
        self._is_read = is_read
        self._folder = Folder(meter)
        self._files: dict[str, LogFile] = {}
        self._passed_over: dict[str, list[Cursor]] = {}  # With where to go on, for one that made room.
        self._empty_at_first: set[str] = set()
        self._read_at = self._searched_at = -math.inf

    def find(self) -> None:
        """Call after each sample."""
        now = self._intake.now
        open_files = dict[str, list[Written]]()
        for file in self._open_files():
            open_files.setdefault(file.path, []).append(file)
        self._empty_at_first &= open_files.keys()
        for path, files in open_files.items():
            self._consider(path, {file.descriptor for file in files}, files[0].appends)
        self._folder.written += self._meter.written
        if abs(now - self._searched_at) >= SEARCH_EVERY_S and not any(map(_writes_others_lines, self._members()[:20])):
            self._searched_at = now
            for path, start in self._folder.search(self._is_undecided):
                self._consider(path, set(), appends=False, start=start)
        if self._past is Past.READ:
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

    def _members(self) -> list[Member]:
        return list(self._meter.tree.members.values())

    def _open_files(self) -> Iterator[Written]:
        under_test: set[int] = set()
        open_files = self._meter.open_files
        new = any(self._is_undecided(file.path) for files in open_files.values() for file in files)
        for member in self._members() if new else ():
            files = open_files.get(member.pid, [])
            if member.parent in under_test:  # Tests log failures on purpose.
                under_test.add(member.pid)
            elif _copies_files(member):
                yield from (file for file in files if file.descriptor == 2)
            elif _runs_tests(member):
                under_test.add(member.pid)
                yield from (file for file in files if file.descriptor in (1, 2))
            elif not (member.name == "tee" and self._is_copy(member)):
                yield from (file for file in files if not is_tap(file.path))

    def _is_copy(self, tee: Member) -> bool:
        """Whether its file holds lines that are being read already, as the job's output."""
        if not self._has_output:
            return False
        if psutil.LINUX:
            with suppress(OSError):
                return target(tee.pid, 1) == target(self._meter.tree.root.pid, 1)
        return all(other.pid <= tee.pid for other in self._members() if other.parent == tee.parent)

    def _is_undecided(self, path: str) -> bool:
        return path not in self._files and self._passed_over.get(path) != []

    def _consider(self, path: str, descriptors: set[int], appends: bool | None, start: int = 0) -> None:
        if not self._is_undecided(path):
            return
        with suppress(OSError):
            status = Path(path).stat()
            cursor = next(iter(self._passed_over.get(path, [])), None)
            if cursor and cursor.offset == status.st_size:
                return
            allowed = self._intake.may_read(Path(path)) and not self._is_read(path)
            worth = allowed and is_worth_reading(path, descriptors, next(iter(self._meter.folders), ""))
            if worth is None:
                if not status.st_size:
                    self._empty_at_first |= {path}
                else:
                    self._empty_at_first |= set()
            elif not worth:
                touch(self._passed_over, path, list, REMEMBERED)
            else:
                cursor = cursor or (Cursor((status.st_dev, status.st_ino), start) if start else None)
                earlier = not cursor and self._holds_old_lines(path, status, appends)
                if not (cursor or earlier or self._past is Past.NEWS):  # A fault may have come before a flood.
                    cursor = Cursor((status.st_dev, status.st_ino))
                self._follow(path, cursor, earlier=earlier, private=not is_plainly_a_log(Path(path), descriptors))

    def _holds_old_lines(self, path: str, status: os.stat_result, appends: bool | None) -> bool:
        if self._past is not Past.MAY_BE_OLD or path in self._empty_at_first:
            return self._past is Past.READ
        if (born := getattr(status, "st_birthtime", None)) is not None:
            return bool(born < self._folder.began)
        return appends is not False

    def _follow(self, path: str, cursor: Cursor | None, *, earlier: bool, private: bool) -> None:
        if len(self._files) >= MAX_FOLLOWED:
            stalest = min(self._files, key=lambda name: self._files[name].grew_at)
            if self._intake.now - self._files[stalest].grew_at < 60:
                return
            self._close(stalest)
        file = self._files[path] = LogFile(self._intake, Path(path), private=private)
        file.cursor = cursor
        file.poll(near_end=cursor is None, earlier=earlier)
        file.grew_at = self._intake.now
        self._drop_if_failing(path)

    def _read(self, *, last: bool = False) -> None:
        for path, file in list(self._files.items()):
            if self._is_read(path):  # It has been named since.
                del self._files[path]
            else:
                file.poll(last=last)
                self._drop_if_failing(path)

    def _drop_if_failing(self, path: str) -> None:
        """Nobody asked for it, so nobody is told that it has gone."""
        if (condition := self._files[path].feed.condition) in ("missing", "unreadable"):
            self._close(path)
            self._passed_over[path].clear()
            if condition == "missing":
                del self._passed_over[path]

    def _close(self, path: str) -> None:
        file = self._files.pop(path)
        file.feed.finish()
        file.feed.report("closed")
        touch(self._passed_over, path, list, REMEMBERED)[:] = filter(None, [file.cursor])


def _writes_others_lines(member: Member) -> bool:
    return _copies_files(member) or _runs_tests(member)


def _copies_files(member: Member) -> bool:
    """What it writes tells of some other run."""
    return bool(_COPIER.fullmatch(member.name))


def _runs_tests(member: Member) -> bool:
    with suppress(*PSUTIL_ERRORS):
        return may_be_a_test_runner([Path(word).name for word in member.process.cmdline()[:3]])
    return False
