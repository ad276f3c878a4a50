"""What a kept output is made of: the text that was kept, and the files that are read where they lie."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from runtend.errors import RuntendError
from runtend.link.kept.about import UNFINISHED_FILE
from runtend.link.kept.segments import SegmentReader, segments_in
from runtend.text.display import counted, size
from runtend.text.patterns import LinePattern

OWN_OUTPUT = "the job's own output"


class UnreadableError(RuntendError):
    """A part cannot be read. The others still can."""


class TextBlock(NamedTuple):
    """Whole lines that are fit to show, in UTF-8."""

    first: int  # The number of the first.
    text: bytes

    def lines(self) -> list[str]:
        return self.text.decode(errors="replace").split("\n")[:-1]


@dataclass(frozen=True)
class Hole:
    """Output that is missing: lines that gave way to newer ones, or bytes that were never kept."""

    lines: int = 0
    bytes: int = 0

    def __add__(self, other: "Hole") -> "Hole":
        return Hole(self.lines + other.lines, self.bytes + other.bytes)

    @property
    def amount(self) -> str:
        words = []
        if self.lines:
            words.append(counted(self.lines, "line"))
        if self.bytes:
            words.append(size(self.bytes))
        return " and ".join(words) or "some output"


class Part:
    """Each is read once, from its start on. A later `read` gives what has come since.

    `look_for` and the skips only save time: a part may ignore them, so its reader still picks the lines.
    """

    name = OWN_OUTPUT
    next_line = 1

    def read(self) -> Iterator[TextBlock | Hole]:
        raise NotImplementedError

    def look_for(self, pattern: LinePattern) -> None:
        """Let `read` leave out lines that do not match."""

    def skip_to(self, line: int) -> None:
        """Before the first `read`, pass over what surely comes before that line."""

    def skip_to_the_last(self, count: int) -> None:
        """Before the first `read`, pass over what surely comes before that many last lines."""

    def unfinished(self) -> list[str]:
        """After a `read`, return the last lines that have no end yet."""
        return []


class KeptText(Part):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._reader: SegmentReader | None = None

    def read(self) -> Iterator[TextBlock | Hole]:
        segments = segments_in(self._folder)  # Listed first, so that each one but the last is complete.
        if self._reader:
            yield from self._read_on(self._reader)
        for segment in segments:
            if segment.first_line < self.next_line or (self._reader and segment == self._reader.segment):
                continue
            if segment.first_line > self.next_line or segment.lost_before is not None:
                yield Hole(segment.first_line - self.next_line, segment.lost_before or 0)
            self.next_line = segment.first_line
            self._reader = SegmentReader(segment)
            yield from self._read_on(self._reader)

    def skip_to(self, line: int) -> None:
        starts = [segment.first_line for segment in segments_in(self._folder)]
        self.next_line = max((start for start in starts if start <= line), default=1)

    def skip_to_the_last(self, count: int) -> None:
        for segment in reversed(segments_in(self._folder)):
            self.next_line = segment.first_line
            count -= SegmentReader(segment).read().count(b"\n")
            if count <= 0:
                return

    def unfinished(self) -> list[str]:
        with suppress(OSError):
            return (self._folder / UNFINISHED_FILE).read_text(encoding="utf-8").splitlines()
        return []

    def _read_on(self, reader: SegmentReader) -> Iterator[TextBlock]:
        text = reader.read()
        if text:
            block = TextBlock(self.next_line, text)
            self.next_line += text.count(b"\n")
            yield block
