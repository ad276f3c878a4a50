"""Searches the part of a flood that is not read, for the passages that the rules should see after all.

One pass of RE2 finds the lines that may matter. Only those are parsed, and each that does comes with the lines around
it, so that the rules can tell a crash from an error that was handled.
"""

import math
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import re2

from runtend.detect.jobs.observations.line import Line, LineParser
from runtend.detect.jobs.observations.names import Role
from runtend.link.reading.lines import clean, decoder
from runtend.protocol.events import Timestamp
from runtend.text.signatures import GRAVE, Table

BEFORE_BYTES = 4096
AFTER_BYTES = 8192
LONGEST_LINE = 16_384
# Of each thing that is looked for, in each period. A flood of one error must not slow the search for the others.
PERIOD_S = 5
PASSAGES = 3
NEAR_MISSES = 200
FOLLOW_UPS = 3  # The next readings of a metric that was not finite. They show whether it stayed so.
USUAL_COLOURS = 6
COLOUR_SAMPLE_BYTES = 4096

_COLOUR = re.compile(rb"\x1b\[[0-9;]*[mK]")
_LINE_START = re.compile(r"(?<![\[\\])\^")
_LINE_END = re.compile(r"\$(?=$|[|)])")
# Apart, so that a flood of `best_loss=inf`, or of rows with gaps, uses up only its own near misses.
_NON_FINITE = (
    r"(?i)(loss|损失|norm)\W{1,12}nan",
    r"(?i)(loss|损失|norm)\W{1,12}inf",
    r"(?i)\bnan\b",
    r"(?i)\binf(inity)?\b",
)
_MUST_BE_FINITE = (Role.LOSS, Role.ERROR, Role.GRADIENT)


@dataclass
class Target:
    pattern: str  # It matches each line that counts, and may match others.
    counts: Callable[[Line, str], bool]
    passages: float = PASSAGES
    near_misses: float = NEAR_MISSES

    @property
    def is_sought(self) -> bool:
        return self.passages > 0 and self.near_misses > 0


@dataclass
class Passage:
    after: int  # Bytes since the one before.
    text: bytearray = field(default_factory=bytearray)  # Whole lines, in UTF-8.


class Skimmer:
    """It is given all of a source's bytes in order: those that are read anyway, and those that are to be searched."""

    def __init__(
        self, encoding: str, table: Callable[[], Table], success: re.Pattern[str] | None, row: Callable[[str], str]
    ) -> None:
        """`row` gives a line of a CSV its names."""
        self._decoder = decoder(encoding)
        self._table = table
        self._row = row
        self._success = success and Target(_success_pattern(success), _is_success(success), 1, math.inf)
        self._targets: list[Target] = []
        self._renewed_at = -math.inf
        self._unended: bytes | None = b""  # None in a line whose start is not known.
        self._is_searching = False
        self._before = b""
        self._passed = 0
        self._wanted = 0  # Bytes that still belong to the last passage.
        self._passages: list[Passage] = []

    def begin_midway(self, mark: bytes, *, mid_line: bool) -> None:
        """`mark` is the source's first few bytes, for the byte order mark that they may hold."""
        with suppress(UnicodeError):
            self._decoder(mark, True)
        if mid_line:
            self._unended = None
        else:
            self._unended = b""

    def follow(self, data: bytes) -> None:
        lines = self._whole_lines(data)
        if self._is_searching and lines:  # The first began in the part that was skipped.
            self._search(lines[: lines.index(b"\n") + 1])
            self._stop_searching()

    def search(self, data: bytes, now: Timestamp) -> None:
        if abs(now - self._renewed_at) >= PERIOD_S:
            self._renewed_at = now
            self._renew()
        self._is_searching = True
        self._search(self._whole_lines(data))

    def lose(self) -> None:
        """Bytes were left out here."""
        self._unended = None
        self._stop_searching()

    def take(self) -> list[Passage]:
        passages = self._passages
        self._passages = []
        return passages

    def _stop_searching(self) -> None:
        self._is_searching = False
        self._before = b""
        self._passed = 0
        self._wanted = 0

    def _renew(self) -> None:
        table = self._table()
        self._targets = [Target(_loosened(pattern), _is_failure(name)) for name, pattern in table.patterns(GRAVE)]
        self._targets += [Target(pattern, self._is_non_finite) for pattern in _NON_FINITE]
        if self._success:
            self._targets.append(self._success)

    def _whole_lines(self, data: bytes) -> bytes:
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
        while found := self._next_candidate(lines, at):
            start = lines.rfind(b"\n", 0, found.start()) + 1
            at = lines.find(b"\n", start) + 1
            if self._counts(lines[start : min(at, start + LONGEST_LINE)]):
                if start >= kept_to:
                    self._begin_passage(lines[kept_to:start])
                    kept_to = start
                self._wanted = at + AFTER_BYTES - kept_to
                kept_to = self._keep_wanted(lines, kept_to)
        self._pass_over(lines[kept_to:])

    def _next_candidate(self, lines: bytes, at: int) -> Any:
        sought = tuple(target.pattern for target in self._targets if target.is_sought)
        if sought and at < len(lines):
            return _compiled(sought).search(lines, at, len(lines) - 1)
        return None

    def _counts(self, raw: bytes) -> bool:
        text = clean(raw.decode(errors="replace"))
        line = LineParser().parse("", self._row(text), 0, self._table())
        counts = False
        for target in list(self._targets):
            if not target.is_sought or not _compiled((target.pattern,)).search(raw):
                continue
            if target.counts(line, text):
                target.passages -= 1
                counts = True
            else:
                target.near_misses -= 1
        return counts

    def _is_non_finite(self, line: Line, _: str) -> bool:
        names = [each.name for each in line.readings if each.role in _MUST_BE_FINITE and not math.isfinite(each.value)]
        for name in names[:1]:
            self._targets.append(Target(f"(?i){re2.escape(name)}", _has_reading(name), FOLLOW_UPS))
        return bool(names)

    def _begin_passage(self, passed: bytes) -> None:
        self._pass_over(passed)
        before = self._before
        if len(before) < self._passed:
            before = before.partition(b"\n")[2]
        self._passages.append(Passage(self._passed - len(before), bytearray(before)))
        self._before = b""
        self._passed = 0

    def _keep_wanted(self, lines: bytes, start: int) -> int:
        """Returns where that part ends."""
        if self._wanted <= 0:
            return start
        end = lines.find(b"\n", start + self._wanted - 1) + 1 or len(lines)
        if not self._passages:
            self._passages.append(Passage(0))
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
    sample = lines[:: len(lines) // COLOUR_SAMPLE_BYTES + 1]
    if sample.count(b"\x1b") * 100 > len(sample):
        for code, _ in Counter(_COLOUR.findall(lines, 0, COLOUR_SAMPLE_BYTES)).most_common(USUAL_COLOURS):
            lines = lines.replace(code, b"")
    return _COLOUR.sub(b"", lines)


def _is_failure(name: str) -> Callable[[Line, str], bool]:
    return lambda line, _: any(each and each.name == name for each in (line.matches.failure, line.cause))


def _is_success(success: re.Pattern[str]) -> Callable[[Line, str], bool]:
    return lambda _, text: bool(success.search(text))


def _has_reading(name: str) -> Callable[[Line, str], bool]:
    return lambda line, _: any(reading.name == name for reading in line.readings)


def _success_pattern(success: re.Pattern[str]) -> str:
    """Python knows more syntax than RE2. With such a pattern each line is tried, which is far slower."""
    pattern = _loosened(success.pattern)
    try:
        _compiled((pattern,))
    except re2.error:
        return "."
    if re.search(r"\\[AZ]", pattern):
        return "."
    return pattern


def _loosened(pattern: str) -> str:
    """A pattern is written for a line that has lost its timestamps, tags and trailing blanks."""
    pattern = _LINE_START.sub(lambda _: r"(?:^|[ \])|:])", pattern)
    return _LINE_END.sub(lambda _: r"[ \t]*$", pattern)


@lru_cache(maxsize=64)
def _compiled(patterns: tuple[str, ...]) -> Any:
    options = re2.Options()
    options.max_mem = 64 << 20
    options.never_nl = True
    options.never_capture = True
    options.log_errors = False
    return re2.compile("|".join(f"(?m:{pattern})" for pattern in patterns).encode(), options)
