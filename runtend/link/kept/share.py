"""Writes one job's text within its share of the budget. Past that, its start, its end and what looked wrong stay."""

import errno
import shutil
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from runtend.link.kept.segments import Segment, SegmentReader, SegmentWriter, segments_in

SEGMENT_TEXT_BYTES = 4 << 20
SEGMENTS_IN_A_SHARE = 16
START_SHARE = 0.3
WRONG_SHARE = 0.2
FREE_BYTES = 200 << 20  # The last of a disk is left to the jobs.
BLOCK_BYTES = 4096  # The least that a file takes.

FindWrong = Callable[[bytes], list[tuple[int, int]]]  # It returns where the passages that look wrong start and end.


class _Stored(NamedTuple):
    segment: Segment
    size: int


class Share:
    def __init__(self, folder: Path, limit: int, find_wrong: FindWrong) -> None:
        """It goes on after whatever an earlier link has left in the folder."""
        self.limit = limit
        self.written = 0  # Bytes that it has put on disk, whether or not they are still there.
        self._folder = folder
        self._find_wrong = find_wrong
        self._writer: SegmentWriter | None = None
        self._lost: int | None = None
        self._start: list[_Stored] = []
        self._wrong: list[_Stored] = []
        self._newest: deque[_Stored] = deque()

        self._next_line = 1
        earlier = segments_in(folder)
        for segment in earlier:
            self._add(segment)
        if earlier:
            self._next_line = earlier[-1].first_line + SegmentReader(earlier[-1]).read().count(b"\n")

    def write(self, text: bytes) -> None:
        """Add whole lines. What the disk has no room for is counted as lost."""
        start = 0
        while start < len(text):
            end = text.find(b"\n", start + self._segment_bytes()) + 1 or len(text)
            self._write_or_lose(text[start:end])
            start = end

    def lose(self, count: int) -> None:
        self._lost = (self._lost or 0) + count
        self._end_segment()

    def close(self) -> None:
        if self._lost is not None:  # An empty segment notes the loss, even on a disk that is nearly full.
            self._writer = SegmentWriter(Segment(self._folder, self._next_line, self._lost))
        self._end_segment()

    def fit(self) -> None:
        """Give up text until the rest is within the limit."""
        while self._size() > self.limit:
            if _size_of(self._start) > START_SHARE * self.limit and len(self._start) > 1:  # The limit has shrunk.
                self._newest.appendleft(self._start.pop())
            elif _size_of(self._wrong) > WRONG_SHARE * self.limit:  # The first and the latest say the most.
                self._wrong.pop(len(self._wrong) // 2).segment.path.unlink(missing_ok=True)
            elif len(self._newest) > 1:
                self._keep_only_the_wrong(self._newest.popleft().segment)
            else:
                return

    def _write_or_lose(self, text: bytes) -> None:
        try:
            writer = self._writer or self._begin_segment()
        except FileNotFoundError:  # The folder was deleted, which ends the keeping.
            raise
        except OSError:
            self.lose(len(text))
            return

        self._next_line += text.count(b"\n")  # Even if the write fails, since a part of it may be there.
        stored_before = writer.stored_bytes
        try:
            writer.write(text)
        except OSError:
            self.lose(0)
        self.written += writer.stored_bytes - stored_before
        if writer.text_bytes >= SEGMENT_TEXT_BYTES or writer.stored_bytes >= self._segment_bytes():
            self._end_segment()

    def _begin_segment(self) -> SegmentWriter:
        if shutil.disk_usage(self._folder).free < FREE_BYTES:
            raise OSError(errno.ENOSPC, "the disk is nearly full")
        self._writer = SegmentWriter(Segment(self._folder, self._next_line, self._lost))
        self._lost = None
        self.written += BLOCK_BYTES
        return self._writer

    def _end_segment(self) -> None:
        writer = self._writer
        if writer:
            self._writer = None
            writer.close()
            self._add(writer.segment)
            self.fit()

    def _add(self, segment: Segment) -> None:
        stored = _stored(segment)
        is_at_start = not self._newest and _size_of(self._start) + stored.size <= START_SHARE * self.limit
        if is_at_start or not self._start:
            self._start.append(stored)
        else:
            self._newest.append(stored)

    def _keep_only_the_wrong(self, segment: Segment) -> None:
        text = SegmentReader(segment).read()
        segment.path.unlink(missing_ok=True)
        if segment.lost_before is not None:
            self._count_as_lost_before_the_newest(segment.lost_before)
        for start, end in self._find_wrong(text):
            passage = Segment(self._folder, segment.first_line + text.count(b"\n", 0, start))
            writer = SegmentWriter(passage)
            writer.write(text[start:end])
            writer.close()
            self._wrong.append(_stored(passage))

    def _count_as_lost_before_the_newest(self, count: int) -> None:
        """Only a segment's name holds a loss, so another takes it over when that segment goes."""
        segment, size = self._newest[0]
        renamed = replace(segment, lost_before=(segment.lost_before or 0) + count)
        segment.path.rename(renamed.path)
        self._newest[0] = _Stored(renamed, size)

    def _segment_bytes(self) -> int:
        return max(self.limit // SEGMENTS_IN_A_SHARE, BLOCK_BYTES)

    def _size(self) -> int:
        """Return the size on disk, with room for the segment that is being written."""
        return _size_of([*self._start, *self._wrong, *self._newest]) + 2 * self._segment_bytes()


def on_disk(size: int) -> int:
    return size + -size % BLOCK_BYTES


def _stored(segment: Segment) -> _Stored:
    return _Stored(segment, on_disk(segment.path.stat().st_size))


def _size_of(stored: list[_Stored]) -> int:
    return sum(each.size for each in stored)
