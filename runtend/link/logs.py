"""Follows log files as they appear, grow, are truncated and are rotated."""

import glob
import os
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from runtend.core.events import MAX_FILES
from runtend.link.feed import UNIT, Feed, Intake

NEAR_END_BYTES = 16 * 1024
MARK_BYTES = 64
EXPAND_EVERY_S = 0.5

Identity = tuple[int, int]


@dataclass
class Cursor:
    identity: Identity
    offset: int = 0
    mark: bytes = b""  # The bytes just before the offset. If they change, the file was rewritten.


def _identity(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


class LogFile:
    """Opened afresh for each read: that pins no deleted file, blocks no rename, and is fresh over NFS."""

    def __init__(self, intake: Intake, path: Path) -> None:
        self._intake = intake
        self._path = path
        self.feed = Feed(intake, str(path))
        self.cursor: Cursor | None = None

    def poll(self, *, near_end: bool = False, earlier: bool = False) -> None:
        try:
            real = Path(os.path.realpath(self._path, strict=True))  # Each time: a link can be pointed elsewhere.
            status = real.lstat()
            if not self._intake.may_read(real):
                self.feed.report("unreadable", "it is excluded, or outside the folders that may be read")
            elif not stat.S_ISREG(status.st_mode):
                self.feed.report("unreadable", "not a regular file")
            else:
                with real.open("rb") as file:
                    if os.path.samestat(status, os.fstat(file.fileno())):  # Else it was swapped since the check.
                        self._follow(file, near_end, earlier)
        except FileNotFoundError:
            self._read_renamed()
            self.feed.report("missing")
        except OSError as error:
            self.feed.report("unreadable", error.strerror or "")

    def _follow(self, file: BinaryIO, near_end: bool, earlier: bool) -> None:
        status = os.fstat(file.fileno())
        if self.cursor is None:
            self.cursor = Cursor(_identity(status))
            if near_end and status.st_size > NEAR_END_BYTES:
                self.feed.begin_midway(file.read(UNIT))
                self.cursor.offset = (status.st_size - NEAR_END_BYTES) // UNIT * UNIT
        elif (rotated := self.cursor.identity != _identity(status)) or not _continues(file, self.cursor):
            if rotated:
                self._read_renamed()
            self.feed.finish()
            self.feed.report("rotated" if rotated else "truncated")
            self.cursor = Cursor(_identity(status))
        self.feed.opened()
        self._read(file, self.cursor, earlier)

    def _read(self, file: BinaryIO, cursor: Cursor, earlier: bool = False) -> None:
        waiting = os.fstat(file.fileno()).st_size - cursor.offset
        if waiting <= 0:
            return
        skipped = self._intake.excess(waiting)
        self.feed.skip(skipped)
        file.seek(cursor.offset + skipped)
        data = file.read(waiting - skipped)
        cursor.offset += skipped + len(data)
        cursor.mark = (data if skipped else cursor.mark + data)[-MARK_BYTES:]
        self.feed.read(data, earlier=earlier)

    def _read_renamed(self) -> None:
        """The last lines before a rotation are in the old file, under its new name."""
        if self.cursor is None or self.feed.condition == "missing":
            return
        with suppress(OSError), os.scandir(self._path.parent) as siblings:
            for sibling in siblings:
                if sibling.inode() == self.cursor.identity[1] and sibling.is_file(follow_symlinks=False):
                    if not self._intake.may_read(Path(sibling)):
                        return
                    with Path(sibling).open("rb") as file:
                        if _continues(file, self.cursor):
                            self._read(file, self.cursor)
                    return


def _continues(file: BinaryIO, cursor: Cursor) -> bool:
    file.seek(cursor.offset - len(cursor.mark))
    return file.read(len(cursor.mark)) == cursor.mark


class Logs:
    """The files that some absolute paths and globs name."""

    def __init__(
        self, intake: Intake, patterns: Sequence[str], cursors: Mapping[str, Cursor], *, before_job: bool
    ) -> None:
        self._intake = intake
        self._patterns = patterns
        self._files: dict[Path, LogFile] = {}
        self._problems: dict[str, Feed] = {}
        self._former: dict[Identity, Cursor] = {}
        self._expanded_at = intake.now
        self._expand()
        for path, file in self._files.items():
            file.cursor = cursors.get(str(path))
            file.poll(near_end=True, earlier=before_job)

    def cursors(self) -> dict[str, Cursor]:
        return {str(path): replace(file.cursor) for path, file in self._files.items() if file.cursor}

    def poll(self) -> None:
        for file in self._files.values():
            cursor = file.cursor
            file.poll()
            if cursor and (file.cursor is not cursor or file.feed.condition == "missing"):
                self._former[cursor.identity] = cursor
        if abs(self._intake.now - self._expanded_at) >= EXPAND_EVERY_S:
            self._expanded_at = self._intake.now
            self._expand()

    def finish(self) -> None:
        self._expand()
        self.poll()
        for file in self._files.values():
            file.feed.finish()

    def _expand(self) -> None:
        matches = {pattern: _matches(pattern) for pattern in self._patterns}
        wanted = dict.fromkeys(path for paths in matches.values() for path in paths)
        for path in [path for path in self._files if path not in wanted]:
            gone = self._files.pop(path)
            gone.feed.finish()
            gone.feed.report("closed")
        for path in [path for path in wanted if path not in self._files][: MAX_FILES - len(self._files)]:
            self._files[path] = self._open(path)
        self._former.clear()
        for pattern, paths in matches.items():
            self._report(pattern, paths)

    def _open(self, path: Path) -> LogFile:
        file = LogFile(self._intake, path)
        # A glob that also matches a rotated file's new name must not read it all again.
        with suppress(OSError):
            if former := self._former.get(_identity(path.stat())):
                file.cursor = replace(former)
        return file

    def _report(self, pattern: str, paths: list[Path]) -> None:
        if paths and all(path in self._files for path in paths):
            if solved := self._problems.pop(pattern, None):
                solved.report("closed")
            return
        if pattern not in self._problems:
            self._problems[pattern] = Feed(self._intake, pattern)
        if paths:
            self._problems[pattern].report("unreadable", f"only {MAX_FILES} files are followed")
        else:
            self._problems[pattern].report("missing", "no file matches")


def _matches(pattern: str) -> list[Path]:
    if not glob.has_magic(pattern) or os.path.lexists(pattern):
        return [Path(pattern)]
    found = map(Path, glob.iglob(pattern, recursive=True))  # noqa: PTH207 - Path.glob takes no absolute pattern.
    return sorted(path for path in found if path.is_file())
