"""Follows the log files that some paths and globs name."""

import errno
import glob
import math
import os
import stat
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from runtend.link.reading.cursor import Cursor, Identity, identity_of
from runtend.link.reading.feed import Feed
from runtend.link.reading.intake import Intake
from runtend.link.reading.log_file import LogFile
from runtend.protocol.limits import MAX_FILES

EXPAND_EVERY_S = 0.5
BUSY_S = 10  # A file that grew this recently gives its place to no other.
_LEADS_NOWHERE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)

Matches = dict[Path, os.stat_result | None]  # A path with no status is followed so that its trouble is reported.


class Logs:
    """The patterns are absolute. If they match too many files, those that were written last are followed."""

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
        self._resolved: set[str] = set()
        self._problems: dict[str, Feed] = {}  # By pattern.
        self._resumed = dict(cursors)
        self._former: dict[Identity, Cursor] = {}  # Where to go on in files that were renamed or are left out.
        self._expanded_at = intake.now
        self._expand(first=True)
        for file in self._files.values():
            file.poll(near_end=True, earlier=before_job)

    def follows(self, path: str) -> bool:
        """`path` must have its links resolved."""
        return path in self._resolved

    def cursors(self) -> dict[str, Cursor]:
        return {_key(path): replace(file.cursor) for path, file in self._files.items() if file.cursor}

    def poll(self, *, last: bool = False) -> None:
        for file in self._files.values():
            cursor = file.cursor
            file.poll(last=last)
            may_be_renamed = file.cursor is not cursor or file.feed.condition == "missing"
            if cursor and may_be_renamed:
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
        """Match the patterns afresh, and choose the files to follow."""
        by_pattern = {pattern: _matches(pattern) for pattern in list(self._patterns)}
        found: Matches = {}
        for matches in by_pattern.values():
            found.update(matches)

        self._follow_the_latest(found)
        self._remember_the_rest(found, first=first)
        for pattern, matches in by_pattern.items():
            self._report(pattern, matches)
        for pattern in self._problems.keys() - by_pattern.keys():  # A remote job changes its patterns.
            self._problems.pop(pattern).report("closed")

    def _follow_the_latest(self, found: Matches) -> None:
        """Follow as many files as may be: first those that are named without a glob, then the latest."""
        named = set(map(Path, self._patterns))
        ranked = sorted(found, key=lambda path: (path in named, self._recency(path, found[path])))
        kept = set(ranked[-MAX_FILES:])
        names = {path.name for path in (*self._files, *kept)}

        for path in list(self._files):
            if path not in kept:
                self._close(path)
        for path, status in found.items():
            if path in kept and path not in self._files:
                self._open(path, status, may_be_copy=path not in named and _is_named_after(path, names))
        self._resolved = set(map(os.path.realpath, self._files))

    def _remember_the_rest(self, found: Matches, *, first: bool) -> None:
        """Keep a cursor for each file that is left out, and for no other."""
        sizes = {}
        for path, status in found.items():
            if status and path not in self._files:
                sizes[identity_of(status)] = status.st_size
        if first:  # If the job appends to one of these, what it holds now is no news.
            self._former = {identity: Cursor(identity, size) for identity, size in sizes.items()}
        else:
            self._former = {identity: cursor for identity, cursor in self._former.items() if identity in sizes}

    def _recency(self, path: Path, status: os.stat_result | None) -> float:
        file = self._files.get(path)
        if file and abs(self._intake.now - file.grew_at) < BUSY_S:
            return math.inf
        if status:
            return status.st_mtime
        return 0

    def _open(self, path: Path, status: os.stat_result | None, *, may_be_copy: bool) -> None:
        file = LogFile(self._intake, path, may_be_copy=may_be_copy)
        self._files[path] = file
        # A glob that also matches a rotated file's new name must not read it all again.
        if status and identity_of(status) in self._former:
            file.cursor = replace(self._former[identity_of(status)])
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

    def _report(self, pattern: str, matches: Matches) -> None:
        left_out = [status for path, status in matches.items() if path not in self._files]
        if not matches:
            self._problem_of(pattern).report("missing", "no file matches")
        elif any(map(self._has_unread_lines, left_out)):
            self._problem_of(pattern).report("unreadable", f"only {MAX_FILES} files are followed, and more are written")
        elif pattern in self._problems:
            self._problems.pop(pattern).report("closed")

    def _problem_of(self, pattern: str) -> Feed:
        if pattern not in self._problems:
            self._problems[pattern] = Feed(self._intake, pattern)
        return self._problems[pattern]

    def _has_unread_lines(self, status: os.stat_result | None) -> bool:
        if status is None:
            return True
        cursor = self._former.get(identity_of(status))
        if cursor:
            return status.st_size > cursor.offset
        return status.st_size > 0


def _key(path: Path) -> str:
    """Cursors are stored as JSON, which cannot hold a name that is not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _is_named_after(path: Path, names: set[str]) -> bool:
    """Return whether its name extends one of these, as `job.log.1.gz` extends `job.log`."""
    return any(path.name.startswith(name) and path.name != name for name in names)


def _matches(pattern: str) -> Matches:
    """Return the regular files that a glob matches. A plain path is returned whatever it leads to."""
    if not glob.has_magic(pattern) or os.path.lexists(pattern):
        try:
            return {Path(pattern): Path(pattern).stat()}
        except (OSError, ValueError):
            return {Path(pattern): None}

    try:
        names = sorted(glob.iglob(pattern, recursive=True))  # noqa: PTH207 - It is absolute.
    except (OSError, ValueError, RecursionError):
        return {}
    found: Matches = {}
    for path in map(Path, names):
        try:
            status = path.stat()
        except (OSError, ValueError) as error:
            if getattr(error, "errno", None) not in _LEADS_NOWHERE:
                found[path] = None
            continue
        if stat.S_ISREG(status.st_mode):
            found[path] = status
    return found
