"""What a flood is searched for: failures, their causes, metrics that are not finite, and lines that are awaited."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import re2

from runtend.detect.jobs.observations.line import Line, LineParser
from runtend.detect.jobs.observations.names import Role
from runtend.link.reading.lines import clean
from runtend.protocol.events import Timestamp
from runtend.text.output.cause import clues
from runtend.text.patterns import LinePattern
from runtend.text.signatures import GRAVE, Table

# Each target has these allowances in each period, so that a flood of one error cannot slow the search for the others.
PERIOD_S = 5
PASSAGES = 3
NEAR_MISSES = 200
FOLLOW_UPS = 3  # The next readings of a metric that was not finite show whether it stayed so.

_LINE_START = re.compile(r"(?<![\[\\])\^")
_LINE_END = re.compile(r"\$(?=$|[|)])")
_ANY_LINE = "."
# These are separate, so that a flood of `best_loss=inf`, or of rows with gaps, uses up only its own near misses.
_NON_FINITE = (
    r"(?i)(loss|损失|norm)\W{1,12}nan",
    r"(?i)(loss|损失|norm)\W{1,12}inf",
    r"(?i)\bnan\b",
    r"(?i)\binf(inity)?\b",
)
_MUST_BE_FINITE = (Role.LOSS, Role.ERROR, Role.GRADIENT)
# The rules need none of these lines, but the job's cause does if it fails.
_OF_A_CAUSE = (
    clues.ClueRole.FAILED_TEST,
    clues.ClueRole.ASSERTION,
    clues.ClueRole.DIAGNOSTIC,
    clues.ClueRole.RUN_FAILED,
)
_COMPLAINT = r"\b(?:ERROR|FATAL|CRITICAL)\b|\b(?:[Ee]rror|[Ff]atal): "

Test = Callable[[Line, str], bool]  # It is given a line as parsed, and its text.


@dataclass
class SearchTarget:
    pattern: str  # It matches each line that counts, and may match others.
    counts: Test
    passages: float = PASSAGES
    near_misses: float = NEAR_MISSES

    @property
    def is_sought(self) -> bool:
        return self.passages > 0 and self.near_misses > 0


class Targets:
    def __init__(
        self,
        table: Callable[[], Table],
        success: re.Pattern[str] | None,
        row: Callable[[str], str],
        awaited: Callable[[], LinePattern | None] = lambda: None,
    ) -> None:
        """`row` gives a line of a CSV its names. `awaited` gives the line that someone waits for just now."""
        self._awaited = awaited
        self._awaited_then: LinePattern | None = None  # At the last renewal.
        self._table = table
        self._row = row
        self._targets: list[SearchTarget] = []
        self._renewed_at = -math.inf
        self._success: SearchTarget | None = None  # It is needed only once, and so is never renewed.
        if success:
            pattern = _for_raw_lines(success.pattern)
            self._success = SearchTarget(pattern, _is_success(success), passages=1, near_misses=math.inf)

    def renew_if_due(self, now: Timestamp) -> None:
        if abs(now - self._renewed_at) < PERIOD_S and self._awaited() is self._awaited_then:
            return
        self._renewed_at = now
        failures = self._table().patterns(GRAVE)
        self._targets = [SearchTarget(_loosened(pattern), _is_failure(name)) for name, pattern in failures]
        self._targets += [SearchTarget(_loosened(clues.patterns_of(role)), _has_role(role)) for role in _OF_A_CAUSE]
        self._targets.append(SearchTarget(_COMPLAINT, _is_complaint, passages=1))
        self._targets += [SearchTarget(pattern, self._is_non_finite) for pattern in _NON_FINITE]
        if self._success:
            self._targets.append(self._success)
        self._awaited_then = self._awaited()
        if self._awaited_then:
            self._targets.append(_awaited_target(self._awaited_then))

    def next_match(self, lines: bytes, start: int) -> int | None:
        """Return the offset of the next text that may count."""
        sought = tuple(target.pattern for target in self._targets if target.is_sought)
        if not sought or start >= len(lines):
            return None
        found = _compiled(sought).search(lines, start, len(lines) - 1)
        if found:
            return int(found.start())
        return None

    def counts(self, raw: bytes) -> bool:
        """Parse a line that has matched, charge it to its targets, and return whether it is worth a passage."""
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
        """Return whether a metric is not finite. If so, its next readings become a target too."""
        for reading in line.readings:
            if reading.role in _MUST_BE_FINITE and not math.isfinite(reading.value):
                pattern = f"(?i){re2.escape(reading.name)}"
                self._targets.append(SearchTarget(pattern, _has_reading(reading.name), FOLLOW_UPS))
                return True
        return False


def _is_failure(name: str) -> Test:
    return lambda line, _: any(match and match.name == name for match in (line.matches.failure, line.cause))


def _has_role(role: clues.ClueRole) -> Test:
    return lambda line, _: role in clues.clues_in(line.body)


def _is_complaint(line: Line, _: str) -> bool:
    return bool(line.matches.failure)


def _is_success(success: re.Pattern[str]) -> Test:
    return lambda _, text: bool(success.search(text))


def _awaited_target(awaited: LinePattern) -> SearchTarget:
    return SearchTarget(_for_raw_lines(awaited.pattern), lambda _, text: awaited.matches(text), near_misses=math.inf)


def _has_reading(name: str) -> Test:
    return lambda line, _: any(reading.name == name for reading in line.readings)


def _for_raw_lines(given: str) -> str:
    """Python knows more syntax than RE2. With such a pattern each line is tried, which is far slower."""
    pattern = _loosened(given)
    try:
        _compiled((pattern,))
    except re2.error:
        return _ANY_LINE
    if re.search(r"\\[AZz]", pattern):
        return _ANY_LINE
    return pattern


def _loosened(pattern: str) -> str:
    """Let a pattern match a raw line. It was written for one that has lost its timestamps, tags and trailing blanks."""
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
