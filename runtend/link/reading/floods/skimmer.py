"""Searches the part of a flood that is not read, for the passages that the rules should see after all.

One pass of RE2 finds the lines that may matter. Only those are parsed, and each that does comes with the lines around
it, so that the rules can tell a crash from an error that was handled.
"""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from runtend.link.reading.floods.targets import Targets
from runtend.link.reading.lines import decoder
from runtend.protocol.events import Timestamp

BEFORE_BYTES = 4096
AFTER_BYTES = 8192
LONGEST_LINE = 16_384
USUAL_COLOURS = 6
COLOUR_SAMPLE_BYTES = 4096
COLOURFUL_SHARE = 0.01  # Text with more escapes than this has a colour code on most lines.

_COLOUR = re.compile(rb"\x1b\[[0-9;]*[mK]")


@dataclass
class KeptPassage:
    after: int  # The bytes that were passed over since the passage before.
    text: bytearray = field(default_factory=bytearray)  # Whole lines, in UTF-8.


class Skimmer:
    """It is given all of a source's bytes in order: those that are read anyway, and those that are to be searched."""

    def __init__(self, encoding: str, targets: Targets) -> None:
        self._decoder = decoder(encoding)
        self._targets = targets
        self._unended: bytes | None = b""  # The last line so far, or `None` if its start is not known.
        self._is_searching = False
        self._before = b""  # The latest bytes that were passed over, with which the next passage begins.
        self._passed = 0
        self._wanted = 0  # Bytes that still belong to the last passage.
        self._passages: list[KeptPassage] = []
        self.faults_found = 0

    def begin_midway(self, mark: bytes, *, mid_line: bool) -> None:
        """`mark` is the source's first few bytes, for the byte order mark that they may hold."""
        with suppress(UnicodeError):
            self._decoder(mark, True)
        if mid_line:
            self._unended = None
        else:
            self._unended = b""

    def follow(self, data: bytes) -> None:
        """Keep track of bytes that are read anyway."""
        lines = self._whole_lines(data)
        if self._is_searching and lines:  # The first began in the part that was skipped.
            self._search(lines[: lines.index(b"\n") + 1])
            self._stop_searching()

    def search(self, data: bytes, now: Timestamp) -> None:
        self._targets.renew_if_due(now)
        self._is_searching = True
        self._search(self._whole_lines(data))

    def lose(self) -> None:
        """Note that bytes were left out here."""
        self._unended = None
        self._stop_searching()

    def take(self) -> list[KeptPassage]:
        passages = self._passages
        self._passages = []
        return passages

    def _stop_searching(self) -> None:
        self._is_searching = False
        self._before = b""
        self._passed = 0
        self._wanted = 0

    def _whole_lines(self, data: bytes) -> bytes:
        """Return the lines that these bytes complete, in UTF-8."""
        try:
            text = self._decoder(data, False).encode(errors="replace")
        except UnicodeError:  # UTF-16 without a byte order mark.
            return b""
        text = text.replace(b"\r", b"\n")
        if self._unended is None:
            _, line_end, text = text.partition(b"\n")
            if not line_end:
                return b""
        text = (self._unended or b"") + text
        end = text.rfind(b"\n") + 1
        if len(text) - end <= LONGEST_LINE:
            self._unended = text[end:]
        else:
            self._unended = None
        return text[:end]

    def _search(self, lines: bytes) -> None:
        lines = _without_colours(lines)
        kept_to = self._keep_wanted(lines, 0)
        at = 0
        while True:
            match = self._targets.next_match(lines, at)
            if match is None:
                break
            start = lines.rfind(b"\n", 0, match) + 1
            at = lines.find(b"\n", start) + 1
            if not self._targets.counts(lines[start : min(at, start + LONGEST_LINE)]):
                continue
            self.faults_found += 1
            if start >= kept_to:
                self._begin_passage(lines[kept_to:start])
                kept_to = start
            self._wanted = at + AFTER_BYTES - kept_to
            kept_to = self._keep_wanted(lines, kept_to)
        self._pass_over(lines[kept_to:])

    def _begin_passage(self, passed: bytes) -> None:
        self._pass_over(passed)
        before = self._before
        if len(before) < self._passed:  # It may begin in the middle of a line.
            _, _, before = before.partition(b"\n")
        self._passages.append(KeptPassage(self._passed - len(before), bytearray(before)))
        self._before = b""
        self._passed = 0

    def _keep_wanted(self, lines: bytes, start: int) -> int:
        """Add to the last passage the whole lines that still belong to it, and return where they end."""
        if self._wanted <= 0:
            return start
        line_end = lines.find(b"\n", start + self._wanted - 1)
        if line_end < 0:
            end = len(lines)
        else:
            end = line_end + 1
        if not self._passages:
            self._passages.append(KeptPassage(0))
        self._passages[-1].text += lines[start:end]
        self._wanted -= end - start
        return end

    def _pass_over(self, lines: bytes) -> None:
        self._before = (self._before + lines[-BEFORE_BYTES:])[-BEFORE_BYTES:]
        self._passed += len(lines)


def _without_colours(lines: bytes) -> bytes:
    """A code that is on most lines is removed as plain bytes, which is several times as fast as the pattern."""
    if b"\x1b" not in lines:
        return lines
    stride = len(lines) // COLOUR_SAMPLE_BYTES + 1
    sample = lines[::stride]
    if sample.count(b"\x1b") > COLOURFUL_SHARE * len(sample):
        for code, _ in Counter(_COLOUR.findall(lines, 0, COLOUR_SAMPLE_BYTES)).most_common(USUAL_COLOURS):
            lines = lines.replace(code, b"")
    return _COLOUR.sub(b"", lines)
