"""A bounded piece of a kept output for a model: numbered lines, with what was left out and how to get it."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from runtend.link.kept.output import last_lines, matching, with_unfinished
from runtend.link.kept.parts import Hole, Part, TextBlock
from runtend.text.display import clip
from runtend.text.patterns import LinePattern

MAX_LINES = 200
FIRST_LINES = 15
LAST_LINES = 60
FIRST_SHARE = 0.25  # Of the room, when both the first and the last lines are shown.
LINE_CHARS = 1000
FEW_MATCHES = 5  # So many or fewer come with the lines around them.
LINES_BEFORE = 3
LINES_AFTER = 12


class NumberedLine(NamedTuple):
    number: int
    text: str

    @property
    def quoted(self) -> str:
        return f"  {self.number}| {clip(self.text, LINE_CHARS)}".rstrip()


@dataclass(frozen=True)
class Wanted:
    pattern: LinePattern | None = None
    tail: int | None = None
    start: int | None = None


class LogPiece:
    def __init__(self, open_part: Callable[[], Part], room: int, deadline: float) -> None:
        """`room` is in characters. A search ends at the `deadline`, by the monotonic clock."""
        self._open_part = open_part
        self._room = room
        self._deadline = deadline
        self._holes: dict[int, Hole] = {}  # By the number of the line that follows.
        self._stopped_at: int | None = None  # The first line that there was no time for.

    def rows(self, wanted: Wanted) -> list[str]:
        """Return nothing if the part is empty."""
        if wanted.pattern:
            return self._matches(wanted.pattern, wanted)
        if wanted.tail is not None:
            return self._with_gaps(_last_that_fit(self._last(wanted.tail), self._room), from_line=1)
        if wanted.start:
            return self._page(wanted.start)
        return self._both_ends()

    def _both_ends(self) -> list[str]:
        first = _first_that_fit(self._from(1, FIRST_LINES), int(FIRST_SHARE * self._room))
        if not first:
            return []
        last = [line for line in self._last(LAST_LINES) if line.number > first[-1].number]
        return self._with_gaps(first + _last_that_fit(last, self._room - _chars(first)), from_line=1)

    def _page(self, start: int) -> list[str]:
        lines = self._from(start, MAX_LINES + 1)
        shown = _first_that_fit(lines[:MAX_LINES], self._room)
        if not shown:
            return [f"(it ends before line {start})"]
        rows = self._with_gaps(shown, from_line=start)
        if len(shown) < len(lines):
            rows.append(f"(more follows: start={lines[len(shown)].number})")
        return rows

    def _matches(self, pattern: LinePattern, wanted: Wanted) -> list[str]:
        found = _numbered(matching(self._searched(pattern, wanted.start or 1), pattern), wanted.start or 1)
        rows = []
        if wanted.tail is None:
            lines = list(islice(found, MAX_LINES + 1))
            shown = _first_that_fit(lines[:MAX_LINES], self._room)
        else:
            lines = _last_of(found, min(wanted.tail, MAX_LINES + 1))
            shown = _last_that_fit(lines[-MAX_LINES:], self._room)
        notes = self._notes_on_the_search()

        if wanted.tail is not None and len(shown) < len(lines):
            rows.append("(earlier matches are left out: ask without tail)")
        rows += self._in_context(shown)
        if wanted.tail is None and len(shown) < len(lines):
            rows.append(f"(more matches follow: the same grep with start={lines[len(shown)].number})")
        return (rows or ["(no line matches)"]) + notes

    def _in_context(self, matches: list[NumberedLine]) -> list[str]:
        if not matches:
            return []
        if len(matches) <= FEW_MATCHES:
            around = set(matches)
            for match in matches:
                start = max(match.number - LINES_BEFORE, 1)
                lines = self._from(start, LINES_BEFORE + 1 + LINES_AFTER)
                around |= {line for line in lines if line.number <= match.number + LINES_AFTER}
            if _chars(around) <= self._room:
                numbers = ", ".join(str(match.number) for match in matches)
                lines = sorted(around)
                return [f"(matching lines: {numbers})", *self._with_gaps(lines, from_line=lines[0].number)]
        return [*(line.quoted for line in matches), "(for the lines around one, give start and no grep)"]

    def _notes_on_the_search(self) -> list[str]:
        notes = []
        if self._holes:
            notes.append(f"({sum(self._holes.values(), Hole()).amount} could not be kept, and so was not searched)")
        if self._stopped_at:
            notes.append(f"(the search ran out of time: the same grep with start={self._stopped_at} goes on)")
        return notes

    def _with_gaps(self, lines: list[NumberedLine], *, from_line: int) -> list[str]:
        rows = []
        expected = from_line
        for line in lines:
            hole = self._holes.get(line.number)
            first_gone = line.number
            if hole:
                first_gone -= hole.lines
            if expected < first_gone:
                rows.append(f"(lines {expected} to {first_gone - 1} are left out: start={expected} shows them)")
            if hole:
                rows.append(f"({hole.amount} could not be kept here)")
            rows.append(line.quoted)
            expected = line.number + 1
        if lines and expected in self._holes:
            rows.append(f"({self._holes[expected].amount} could not be kept here)")
        return rows

    def _from(self, start: int, count: int) -> list[NumberedLine]:
        part = self._open_part()
        part.skip_to(start)
        return list(islice(_numbered(self._noting_holes(part), start), count))

    def _last(self, count: int) -> list[NumberedLine]:
        count = min(count, MAX_LINES)
        part = self._open_part()
        part.skip_to_the_last(count)
        return list(_numbered(last_lines(self._noting_holes(part), count), 1))

    def _searched(self, pattern: LinePattern, start: int) -> Iterator[TextBlock]:
        part = self._open_part()
        part.look_for(pattern)
        part.skip_to(start)
        for block in self._noting_holes(part):
            if time.monotonic() > self._deadline and block.first > start:
                self._stopped_at = block.first
                return
            yield block

    def _noting_holes(self, part: Part) -> Iterator[TextBlock]:
        hole = None
        for item in with_unfinished(part):
            if isinstance(item, Hole):
                hole = item + (hole or Hole())
                continue
            if hole:
                self._holes[item.first] = hole
                hole = None
            yield item
        if hole:
            self._holes[part.next_line] = hole


def _numbered(items: Iterable[TextBlock | Hole], start: int) -> Iterator[NumberedLine]:
    for item in items:
        if isinstance(item, TextBlock):
            skipped = max(start - item.first, 0)
            for number, text in enumerate(item.lines()[skipped:], item.first + skipped):
                yield NumberedLine(number, text)


def _last_of(lines: Iterable[NumberedLine], count: int) -> list[NumberedLine]:
    return list(deque(lines, maxlen=count))


def _first_that_fit(lines: list[NumberedLine], room: int) -> list[NumberedLine]:
    """There is always room for one."""
    for count, line in enumerate(lines):
        room -= _chars([line])
        if room < 0:
            return lines[: max(count, 1)]
    return lines


def _last_that_fit(lines: list[NumberedLine], room: int) -> list[NumberedLine]:
    return _first_that_fit(lines[::-1], room)[::-1]


def _chars(lines: Iterable[NumberedLine]) -> int:
    return sum(len(line.quoted) + 1 for line in lines)
