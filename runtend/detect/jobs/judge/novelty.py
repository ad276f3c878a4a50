"""What has happened to a job that the judge has not seen, and is worth a question."""

import re
from collections.abc import Set
from dataclasses import dataclass, field

from runtend.detect.jobs.observations.line import Line
from runtend.protocol.events import Seconds
from runtend.text.shapes import shape_of

KEPT_SHAPES = 256
KEPT_LINES = 4
# A job prints many kinds of line as it starts, or as it goes from file to file. One is news after a stretch with none,
# and each time that it was no fault, the stretch must be longer.
STEADY_S = 20
LONGEST_STEADY_S = 600
ALARMS_APART_S = 5
LONGEST_APART_S = 300
GATHER_S = 5  # For the lines that follow it.
_ODD = re.compile(
    r"(?i)\b(?:nan|inf)\b|error|fail|fatal|abort|exception|panic|cannot|unable|denied|refused|timed? ?out"
)


@dataclass
class Novelty:
    shapes: dict[int, int] = field(default_factory=dict)  # Of the kinds of line seen, with the oldest first.
    unseen_at: Seconds = 0  # When a kind last appeared.
    ordinary: int = 0  # How often each sort has been news.
    alarming: int = 0
    alarmed_at: Seconds = -LONGEST_APART_S
    due: Seconds | None = None  # When to ask.
    lines: list[tuple[Seconds, str]] = field(default_factory=list)  # The first that the judge has not seen.
    signs: list[str] = field(default_factory=list)  # What else stood at the last look.
    changes: int = 0
    changed_at: Seconds = -LONGEST_APART_S

    def read(self, line: Line, known: Set[int]) -> None:
        """`known` has the shapes that successful runs printed."""
        odd = bool(line.matches.alarming or line.matches.waits) or any(r.value - r.value != 0 for r in line.readings)
        if not (odd or line.kind.lines == 1) or (shape := shape_of(line.text)) in self.shapes:
            return
        self.shapes[shape] = 1
        if len(self.shapes) > KEPT_SHAPES:
            del self.shapes[next(iter(self.shapes))]
        if shape in known:
            return
        now = line.now
        steady_s = line.now - self.unseen_at
        self.unseen_at = line.now
        if odd or _ODD.search(line.body):
            if self.due is None or self.due > now + GATHER_S:
                self._ask_at(max(now + GATHER_S, self.alarmed_at + _grown(ALARMS_APART_S, self.alarming)))
        elif self.due is None and steady_s >= _grown(STEADY_S, self.ordinary, LONGEST_STEADY_S):
            self.ordinary += 1
            self._ask_at(now + GATHER_S)
        elif self.due is None:
            return
        if len(self.lines) < KEPT_LINES:
            self.lines.append((now, line.text))

    def compare(self, signs: list[str], now: Seconds) -> None:
        """A sign that did not stand before is news, such as a stall, another wait or a trend that has turned."""
        if set(signs) - set(self.signs):
            self._ask_at(max(now, self.changed_at + _grown(ALARMS_APART_S, self.changes)))
            self.changes = self.changes + 1
            self.changed_at = now
        self.signs = signs

    def judged(self, as_of: Seconds) -> None:
        """The judge has seen all up to then."""
        if any(at <= as_of and _ODD.search(text) for at, text in self.lines):
            self.alarming = self.alarming + 1
            self.alarmed_at = as_of
        self.lines = [(at, text) for at, text in self.lines if at > as_of]
        if not self.lines and self.changed_at <= as_of:
            self.due = None

    def _ask_at(self, moment: Seconds) -> None:
        if self.due is None:
            self.due = moment
        else:
            self.due = min(self.due, moment)


def _grown(first_s: Seconds, times: int, longest_s: Seconds = LONGEST_APART_S) -> Seconds:
    return min(first_s * 3.0 ** min(times, 8), longest_s)
