"""Follows one log file as it appears, grows, is truncated and is rotated."""

import math
import os
import stat
from contextlib import suppress
from dataclasses import replace
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import BinaryIO

from runtend.link.reading.cursor import Cursor, Identity, continues, identity_of, mark_before, size_of
from runtend.link.reading.feed import OPENING_BYTES, Feed
from runtend.link.reading.floods.catching_up import catch_up
from runtend.link.reading.intake import Intake, aligned
from runtend.link.reading.packed import CutShortError, DamagedError, unpacked
from runtend.link.reading.tensorboard import is_event_file
from runtend.protocol.events import SourceCondition

NEAR_END_BYTES = 16 * 1024
# A packed file cannot be entered in the middle, so each change costs unpacking all of it.
MAX_UNPACKED_MB = 32
UNPACK_EVERY_S = 1


class LogFile:
    """The file is opened afresh for each read. That pins no deleted file, blocks no rename, and is fresh over NFS."""

    def __init__(self, intake: Intake, path: Path, *, may_be_copy: bool = False, private: bool = False) -> None:
        """A file that `may_be_copy` is named like a rotated one, and is not read if it is packed."""
        self._intake = intake
        self._path = path
        self._unpacker = _Unpacker(intake, may_be_copy=may_be_copy)
        self._has_begun = False
        self._is_noted = False
        self.feed = Feed(intake, str(path), private=private)
        self.cursor: Cursor | None = None
        self.grew_at = -math.inf
        self.is_behind = False

    def poll(self, *, near_end: bool = False, earlier: bool = False, last: bool = False) -> None:
        """Read what is new.

        With `near_end`, a file that has no cursor yet is entered near its end. With `earlier`, its lines are context
        from before the job. The `last` poll reads to the end, however much that is.
        """
        try:
            self._open_and_follow(near_end, earlier, last)
        except FileNotFoundError:
            self._read_renamed()
            self._unpacker.forget()
            self.feed.report("missing")
        except DamagedError as error:
            self.feed.report("unreadable", self._intake.redactor.label(str(error), 200))
        except Exception as error:
            self.feed.failed(error)

    def _open_and_follow(self, near_end: bool, earlier: bool, last: bool) -> None:
        real = Path(os.path.realpath(self._path, strict=True))  # A link can be pointed elsewhere between two reads.
        status = real.lstat()
        if not self._intake.may_read(real):
            self.feed.report("unreadable", "it is excluded, or outside the folders that may be read")
            return
        if not stat.S_ISREG(status.st_mode):
            self.feed.report("unreadable", "not a regular file")
            return

        with real.open("rb") as file:
            if not os.path.samestat(status, os.fstat(file.fileno())):  # It was swapped after those checks.
                return
            content = self._unpacker.content(file, status, last)
            if content:
                self._follow(content, identity_of(status), near_end, earlier, last)

    def _follow(self, file: BinaryIO, identity: Identity, near_end: bool, earlier: bool, last: bool) -> None:
        start = self._intake.log_starts.get(identity)
        if start and self.cursor is None and continues(file, start):
            earlier = False
            self._note_for_keeping(identity, start.offset)
            if not near_end or size_of(file) - start.offset <= NEAR_END_BYTES:
                self.cursor = replace(start)
        if not self._is_noted:
            self._note_for_keeping(identity, self._start_of_the_job(file, earlier))
        if self.cursor is None:
            self.cursor = Cursor(identity)
            if near_end:
                self.cursor.offset = aligned(max(size_of(file) - NEAR_END_BYTES, 0))
        elif self.cursor.identity != identity:
            self._read_renamed()
            self._start_over(identity, "rotated")
        elif not continues(file, self.cursor):
            self._start_over(identity, "truncated")

        self.feed.opened()
        has_grown = self._read(file, self.cursor, near_end, earlier, last)
        if has_grown and not near_end:
            self.grew_at = self._intake.now

    def _start_over(self, identity: Identity, why: SourceCondition) -> None:
        self.feed.finish()
        self.feed.report(why)
        self.cursor = Cursor(identity)
        self._has_begun = False
        self._note_for_keeping(identity, 0)

    def _start_of_the_job(self, file: BinaryIO, earlier: bool) -> int:
        if self.cursor:
            return self.cursor.offset
        if earlier:
            return size_of(file)
        return 0

    def _note_for_keeping(self, identity: Identity, start: int) -> None:
        self._is_noted = True
        _, inode = identity
        if self._intake.keeper and not is_event_file(self._path.name):
            self._intake.keeper.note_file(os.path.realpath(self._path), inode, start)

    def _read(self, file: BinaryIO, cursor: Cursor, near_end: bool, earlier: bool, last: bool) -> bool:
        """Move the cursor on, and return whether there was anything past it."""
        size = size_of(file)
        if size <= cursor.offset:
            return False
        if not self._has_begun and cursor.offset:
            file.seek(0)
            self.feed.begin_midway(file.read(OPENING_BYTES), mid_line=near_end and not cursor.mark)
        self._has_begun = True

        cursor.offset = catch_up(self.feed, file, cursor.offset, size, earlier=earlier, last=last)
        self.is_behind = cursor.offset < size
        cursor.mark = mark_before(file, cursor.offset)
        return True

    def _read_renamed(self) -> None:
        """Read the last lines before a rotation, which are in the old file under its new name."""
        if self.cursor is None or self.feed.condition == "missing":
            return
        with suppress(OSError):
            renamed = _find_in(self._path.parent, self.cursor.identity)
            if renamed and self._intake.may_read(renamed):
                with renamed.open("rb") as file:
                    if continues(file, self.cursor):
                        self._read(file, self.cursor, near_end=False, earlier=False, last=True)


class _Unpacker:
    """Unpacks a log if it is packed, but only when it has changed, and not too often."""

    def __init__(self, intake: Intake, *, may_be_copy: bool) -> None:
        self._intake = intake
        self._may_be_copy = may_be_copy
        self._version: tuple[Identity, int, float] | None = None
        self._unpacked_at = -math.inf
        self._was_whole = True

    def forget(self) -> None:
        self._version = None

    def content(self, file: BinaryIO, status: os.stat_result, last: bool) -> BinaryIO | None:
        """Return a plain file as it is. Of a packed file return what it holds, or `None` if that is nothing new."""
        version = (identity_of(status), status.st_size, status.st_mtime)
        is_too_soon = abs(self._intake.now - self._unpacked_at) < UNPACK_EVERY_S and not last
        if version == self._version or is_too_soon:
            return None
        stream = unpacked(file)
        if stream is file:
            return file

        self._version = version
        self._unpacked_at = self._intake.now
        if self._may_be_copy:
            return None  # A rotation has packed lines that were read already.
        return self._read_whole(stream)

    def _read_whole(self, stream: BufferedReader) -> BinaryIO | None:
        content = BytesIO()
        was_whole = self._was_whole
        self._was_whole = False
        try:
            while piece := stream.read1():
                content.write(piece)
                if content.tell() > MAX_UNPACKED_MB * 1024 * 1024:
                    raise DamagedError(f"it unpacks to over {MAX_UNPACKED_MB} MB, which only `replay log` reads")
        except CutShortError:
            if not was_whole:
                raise DamagedError("a packed file is read only once its writer has closed it") from None
            self.forget()  # It may have been caught in the middle of one write, so look once more.
            return None
        self._was_whole = True
        return content


def _find_in(folder: Path, identity: Identity) -> Path | None:
    _, inode = identity
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.inode() == inode and entry.is_file(follow_symlinks=False):
                return Path(entry)
    return None
