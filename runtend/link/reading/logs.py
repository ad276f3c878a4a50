"""Follows log files as they appear, grow, are truncated and are rotated."""

import errno
import glob
import io
import math
import os
import stat
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from runtend.link.reading.catching_up import catch_up
from runtend.link.reading.feed import OPENING_BYTES, Feed
from runtend.link.reading.intake import UNIT, Intake
from runtend.link.reading.packed import CutShortError, DamagedError, unpacked
from runtend.protocol.limits import MAX_FILES

NEAR_END_BYTES = 16 * 1024
MARK_BYTES = 64
EXPAND_EVERY_S = 0.5
BUSY_S = 10  # A file that grew this recently gives its place to no other.
# A packed file cannot be entered in the middle, so each change costs unpacking all of it.
MAX_UNPACKED_MB = 32
UNPACK_EVERY_S = 1
_LEADS_NOWHERE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)

Identity = tuple[int, int]
Matches = dict[Path, os.stat_result | None]  # With no status, a path is followed so that its trouble is named.


@dataclass
class Cursor:
    identity: Identity
    offset: int = 0
    mark: bytes = b""  # The bytes just before the offset. If they change, the file was rewritten.


def _identity(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


class LogFile:
    """Opened afresh for each read: that pins no deleted file, blocks no rename, and is fresh over NFS."""

    def __init__(self, intake: Intake, path: Path, *, may_be_copy: bool = False, private: bool = False) -> None:
        self._intake = intake
        self._path = path
        self._may_be_copy = may_be_copy
        self._begun = False
        self._unpacked: tuple[Identity, int, float] | None = None
        self._unpacked_at = -math.inf
        self._whole = True
        self.feed = Feed(intake, str(path), private=private)
        self.cursor: Cursor | None = None
        self.grew_at = -math.inf
        self.is_behind = False

    def poll(self, *, near_end: bool = False, earlier: bool = False, last: bool = False) -> None:
        try:
            real = Path(os.path.realpath(self._path, strict=True))  # Each time: a link can be pointed elsewhere.
            status = real.lstat()
            if not self._intake.may_read(real):
                self.feed.report("unreadable", "it is excluded, or outside the folders that may be read")
            elif not stat.S_ISREG(status.st_mode):
                self.feed.report("unreadable", "not a regular file")
            else:
                with real.open("rb") as file:
                    swapped = not os.path.samestat(status, os.fstat(file.fileno()))  # Since the check.
                    if not swapped and (content := self._content(file, status, last)):
                        self._follow(content, _identity(status), near_end, earlier, last)
        except FileNotFoundError:
            self._read_renamed()
            self._unpacked = None
            self.feed.report("missing")
        except DamagedError as error:
            self.feed.report("unreadable", self._intake.redactor.label(str(error), 200))
        except Exception as error:
            self.feed.failed(error)

    def _content(self, file: BinaryIO, status: os.stat_result, last: bool) -> BinaryIO | None:
        """None for a packed file that has nothing new to give."""
        version = _identity(status), status.st_size, status.st_mtime
        if version == self._unpacked or (abs(self._intake.now - self._unpacked_at) < UNPACK_EVERY_S and not last):
            return None
        if (stream := unpacked(file)) is file:
            return file
        self._unpacked, self._unpacked_at = version, self._intake.now
        if self._may_be_copy:
            return None  # A rotation packed lines that have been read already.
        content = io.BytesIO()
        was_whole = self._whole
        self._whole = False
        try:
            while piece := stream.read1():
                content.write(piece)
                if content.tell() > MAX_UNPACKED_MB << 20:
                    raise DamagedError(f"it unpacks to over {MAX_UNPACKED_MB} MB, which only `replay log` reads")
        except CutShortError:
            if not was_whole:
                raise DamagedError("a packed file is read only once its writer has closed it") from None
            self._unpacked = None  # It may have been caught in the middle of one write, so look once more.
            return None
        self._whole = True
        return content

    def _follow(self, file: BinaryIO, identity: Identity, near_end: bool, earlier: bool, last: bool) -> None:
        if self.cursor is None:
            self.cursor = Cursor(identity)
            if near_end:
                self.cursor.offset = max(file.seek(0, os.SEEK_END) - NEAR_END_BYTES, 0) // UNIT * UNIT
        elif (rotated := self.cursor.identity != identity) or not _continues(file, self.cursor):
            if rotated:
                self._read_renamed()
            self.feed.finish()
            self.feed.report("rotated" if rotated else "truncated")
            self.cursor = Cursor(identity)
            self._begun = False
        self.feed.opened()
        if self._read(file, self.cursor, near_end, earlier, last) and not near_end:
            self.grew_at = self._intake.now

    def _read(self, file: BinaryIO, cursor: Cursor, near_end: bool, earlier: bool, last: bool) -> bool:
        size = file.seek(0, os.SEEK_END)
        if size <= cursor.offset:
            return False
        if not self._begun and cursor.offset:
            file.seek(0)
            self.feed.begin_midway(file.read(OPENING_BYTES), mid_line=near_end and not cursor.mark)
        self._begun = True
        cursor.offset = catch_up(self.feed, file, cursor.offset, size, earlier=earlier, last=last)
        self.is_behind = cursor.offset < size
        start = file.seek(max(cursor.offset - MARK_BYTES, 0))
        cursor.mark = file.read(cursor.offset - start)
        return True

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
                            self._read(file, self.cursor, near_end=False, earlier=False, last=True)
                    return


def _continues(file: BinaryIO, cursor: Cursor) -> bool:
    if file.seek(0, os.SEEK_END) < cursor.offset:
        return False
    file.seek(cursor.offset - len(cursor.mark))
    return file.read(len(cursor.mark)) == cursor.mark


class Logs:
    """The files that some absolute paths and globs name. Of too many, those that were written last."""

    def __init__(
        self,
        intake: Intake,
        patterns: Sequence[str],
        cursors: Mapping[str, Cursor],
        *,
        before_job: bool,
        submitted_at: Callable[[], float] = lambda: -math.inf,
    ) -> None:
        """What a file holds is no news if it is there `before_job`, or was last written before `submitted_at`."""
        self._submitted_at = submitted_at
        self._intake = intake
        self._patterns = patterns
        self._files: dict[Path, LogFile] = {}
        self._problems: dict[str, Feed] = {}
        self._resumed = dict(cursors)
        self._former: dict[Identity, Cursor] = {}  # Where to go on in files that were renamed or are left out.
        self._expanded_at = intake.now
        self._expand(first=True)
        for file in self._files.values():
            file.poll(near_end=True, earlier=before_job)

    def follows(self, path: str) -> bool:
        """`path` has its links resolved."""
        return path in self._resolved

    def cursors(self) -> dict[str, Cursor]:
        return {_key(path): replace(file.cursor) for path, file in self._files.items() if file.cursor}

    def poll(self, *, last: bool = False) -> None:
        for file in self._files.values():
            cursor = file.cursor
            file.poll(last=last)
            if cursor and (file.cursor is not cursor or file.feed.condition == "missing"):
                self._former[cursor.identity] = cursor
        if abs(self._intake.now - self._expanded_at) >= EXPAND_EVERY_S:
            self._expanded_at = self._intake.now
            self._expand()

    def finish(self) -> None:
        self._expand()
        self.poll(last=True)
        for file in self._files.values():
            file.feed.finish()

    def _expand(self, *, first: bool = False) -> None:
        matches = {pattern: _matches(pattern) for pattern in list(self._patterns)}
        found = {path: status for paths in matches.values() for path, status in paths.items()}
        named = set(map(Path, self._patterns))
        kept = set(sorted(found, key=lambda path: (path in named, self._recency(path, found[path])))[-MAX_FILES:])
        names = {path.name for path in (*self._files, *kept)}
        for path in [path for path in self._files if path not in kept]:
            self._close(path)
        for path, status in found.items():
            if path in kept and path not in self._files:
                self._open(path, status, may_be_copy=path not in named and _is_named_after(path, names))
        self._resolved = set(map(os.path.realpath, self._files))
        left_out = {_identity(status): status.st_size for path, status in found.items() if status and path not in kept}
        if first:  # If the job appends to one of these, what it holds now is no news.
            self._former = {identity: Cursor(identity, size) for identity, size in left_out.items()}
        self._former = {identity: cursor for identity, cursor in self._former.items() if identity in left_out}
        for pattern, paths in matches.items():
            self._report(pattern, paths)
        for pattern in self._problems.keys() - matches.keys():  # A scheduler's job changes its patterns.
            self._problems.pop(pattern).report("closed")

    def _recency(self, path: Path, status: os.stat_result | None) -> float:
        if (file := self._files.get(path)) and abs(self._intake.now - file.grew_at) < BUSY_S:
            return math.inf
        if status:
            return status.st_mtime
        return 0

    def _open(self, path: Path, status: os.stat_result | None, *, may_be_copy: bool) -> None:
        file = self._files[path] = LogFile(self._intake, path, may_be_copy=may_be_copy)
        # A glob that also matches a rotated file's new name must not read it all again.
        if status and (former := self._former.get(_identity(status))):
            file.cursor = replace(former)
        else:
            file.cursor = self._resumed.pop(_key(path), None)
        if status and not file.cursor and status.st_mtime < self._submitted_at():
            file.poll(near_end=True, earlier=True)

    def _close(self, path: Path) -> None:
        file = self._files.pop(path)
        file.feed.finish()
        file.feed.report("closed")
        if file.cursor:
            self._former[file.cursor.identity] = file.cursor

    def _report(self, pattern: str, paths: Matches) -> None:
        if paths and not any(self._is_unread(status) for path, status in paths.items() if path not in self._files):
            if solved := self._problems.pop(pattern, None):
                solved.report("closed")
            return
        if pattern not in self._problems:
            self._problems[pattern] = Feed(self._intake, pattern)
        if paths:
            self._problems[pattern].report("unreadable", f"only {MAX_FILES} files are followed, and more are written")
        else:
            self._problems[pattern].report("missing", "no file matches")

    def _is_unread(self, status: os.stat_result | None) -> bool:
        if status is None:
            return True
        cursor = self._former.get(_identity(status))
        return status.st_size > (cursor.offset if cursor else 0)


def _key(path: Path) -> str:
    """Cursors are stored as JSON, which cannot hold a name that is not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _is_named_after(path: Path, names: set[str]) -> bool:
    """As `job.log.1.gz` is after `job.log`."""
    return any(path.name.startswith(name) and path.name != name for name in names)


def _matches(pattern: str) -> Matches:
    literal = not glob.has_magic(pattern) or os.path.lexists(pattern)
    try:
        names = [pattern] if literal else sorted(glob.iglob(pattern, recursive=True))  # noqa: PTH207 - It is absolute.
    except (OSError, ValueError, RecursionError):
        return {}
    found: Matches = {}
    for path in map(Path, names):
        try:
            if stat.S_ISREG((status := path.stat()).st_mode) or literal:
                found[path] = status
        except (OSError, ValueError) as error:
            if literal or getattr(error, "errno", None) not in _LEADS_NOWHERE:
                found[path] = None
    return found
