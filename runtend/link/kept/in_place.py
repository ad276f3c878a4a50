"""Reads a job's part of a log file where it lies, and masks it as it is read."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from runtend.link.kept.about import About, FileSpan, checksum_before
from runtend.link.kept.masking import Masker, is_plain
from runtend.link.kept.parts import Hole, Part, TextBlock, UnreadableError
from runtend.link.reading.packed import DamagedError, unpacked
from runtend.text.patterns import LinePattern
from runtend.text.secrets import MASK, Redactor

READ_BYTES = 256 * 1024
MARK_BYTES = 4  # The longest byte order mark.
OPENING_BYTES = 1024
LONG_BYTES = 8 << 20
_OF_THE_MASK = ("redact", r"\[", r"\]")


class _Position(NamedTuple):
    offset: int
    line: int  # The number of the line that this byte belongs to.


class FileInPlace(Part):
    def __init__(self, span: FileSpan, about: About, redactor: Redactor, may_read: Callable[[Path], bool]) -> None:
        self.name = redactor.label(span.path, 1000)
        self.span = span  # Whoever follows the job replaces it when the job has ended.
        self._about = about
        self._may_read = may_read
        self._redactor = redactor
        self._masker = self._new_masker()
        self._offset = span.start
        self._has_begun = False
        self._is_mid_line = False
        self._sought: LinePattern | None = None
        self._passed_over = b""

    def read(self) -> Iterator[TextBlock | Hole]:
        try:
            with self._open() as file:
                yield from self._read_on(file)
        except FileNotFoundError:
            raise UnreadableError(f"{self.name} has been deleted or replaced, and log files are not copied") from None
        except DamagedError as error:
            raise UnreadableError(f"{self.name}: {error}") from None
        except OSError as error:
            raise UnreadableError(f"{self.name} cannot be read: {error.strerror}") from None

    def look_for(self, pattern: LinePattern) -> None:
        """Masking is slower than searching, so text with no match is not masked, unless the mask is what is sought."""
        if not any(word in pattern.pattern.lower() for word in _OF_THE_MASK) and not pattern.matches(MASK):
            self._sought = pattern

    def skip_to(self, line: int) -> None:
        self._skip_to([place for place in self._places(until=line) if place.line < line])

    def skip_to_the_last(self, count: int) -> None:
        places = self._places(until=math.inf)
        self._skip_to([place for place in places if place.line < places[-1].line - count])

    def _places(self, until: float) -> list[_Position]:
        """Count the lines of a long file without masking them, which is twenty times as fast."""
        places = []
        with suppress(OSError, UnreadableError, DamagedError), self._open() as file:
            end = self._end_of(file)
            file.seek(0)
            if end - self._offset < LONG_BYTES or unpacked(file) is not file:
                return []
            place = _Position(file.seek(self._offset), 1)
            while place.line <= until and (data := file.read(min(READ_BYTES, end - place.offset))):
                place = _Position(place.offset + len(data), place.line + _line_ends(data))
                places.append(place)
        return places

    def _skip_to(self, earlier: list[_Position]) -> None:
        """Go to the last place but one, since the lines before a secret may be all that shows it to be one."""
        if len(earlier) > 1:
            self._offset, cut_line = earlier[-2]
            self.next_line = cut_line + 1
            self._is_mid_line = True

    def unfinished(self) -> list[str]:
        return [line for line in [self._masker.unfinished()] if line]

    def _open(self) -> BinaryIO:
        if not self._may_read(Path(self.span.path)):
            raise UnreadableError(f"{self.name} is excluded, or outside the folders that may be read")
        file = self.span.open()
        if self._offset == self.span.start:
            file.seek(self._offset)
            self._offset += self._about.announcement_bytes(file.read(OPENING_BYTES))
        return file

    def _read_on(self, file: BinaryIO) -> Iterator[TextBlock]:
        end = self._end_of(file)
        file.seek(0)
        stream = unpacked(file)
        if stream is not file:
            yield from self._read_packed(stream)
            return

        if self._offset and not self._has_begun:
            file.seek(0)
            self._masker.begin_midway(file.read(MARK_BYTES), mid_line=self._is_mid_line)
        self._has_begun = True
        file.seek(self._offset)
        for data in _pieces(file, end):
            self._offset += len(data)
            if self._cannot_match(data):
                self._passed_over = data
                self.next_line += data.count(b"\n")
                yield TextBlock(self.next_line, b"")  # Whoever searches can look at the time.
                continue
            if self._passed_over:  # The lines before a secret may be all that shows it to be one.
                self._masker = self._new_masker()
                self._masker.feed(self._passed_over)
                self._passed_over = b""
            yield from self._numbered(self._masker.feed(data))
        if self.span.end is not None:
            yield from self._numbered(self._masker.finish())

    def _new_masker(self) -> Masker:
        return Masker(self._redactor, self._about.encoding)

    def _cannot_match(self, data: bytes) -> bool:
        if not self._sought or self._masker.is_mid_line or not data.endswith(b"\n"):
            return False
        return is_plain(data) and not any(self._sought.matching_lines(data))

    def _end_of(self, file: BinaryIO) -> int:
        size = file.seek(0, os.SEEK_END)
        end = self.span.end
        if end is None:
            if size < self._offset:  # The job has begun the file anew.
                self._offset = 0
                self._masker = self._new_masker()
            return size
        if size < end or checksum_before(file, end) != self.span.checksum:
            raise UnreadableError(
                f"{self.name} has been written anew since the job ended, and log files are not copied"
            )
        return end

    def _read_packed(self, stream: BinaryIO) -> Iterator[TextBlock]:
        """A packed file cannot be entered in the middle, so it is read whole, and once."""
        if self.next_line > 1:
            return
        while data := stream.read(READ_BYTES):
            yield from self._numbered(self._masker.feed(data))
        yield from self._numbered(self._masker.finish())

    def _numbered(self, text: bytes) -> Iterator[TextBlock]:
        if text:
            block = TextBlock(self.next_line, text)
            self.next_line += text.count(b"\n")
            yield block


def _pieces(file: BinaryIO, end: int) -> Iterator[bytes]:
    """Read on up to `end`, in pieces that end with a line wherever one ends soon enough."""
    while data := file.read(min(READ_BYTES, max(end - file.tell(), 0))):
        yield data + file.readline(min(READ_BYTES, end - file.tell()))


def _line_ends(data: bytes) -> int:
    """Count them as a `Masker` does. Binary data or doubled CRs put the numbers a little off."""
    count = data.count(b"\n")
    if b"\r" in data:
        lone = data.replace(b"\r\n", b"\n")
        count += lone.count(b"\r") - lone.count(b"\n\r")
    return count
