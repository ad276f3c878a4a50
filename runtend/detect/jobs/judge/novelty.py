"""What has happened to a job that the judge has not seen, and is worth a question."""

import math
from collections.abc import Set
from dataclasses import dataclass, field

from runtend.detect.jobs.observations.line import Line
from runtend.protocol.events import Seconds
from runtend.text.normalising.shapes import shape_of
from runtend.text.output.errors import sounds_odd

KEPT_SHAPES = 256
KEPT_LINES = 4
# A job prints many kinds of line as it starts, or as it goes from file to file. One is news after a stretch with none,
# and each time that it was no fault, the stretch must be longer.
STEADY_S = 20
LONGEST_STEADY_S = 600
# Questions about alarming lines or new signs are kept apart, by a time that grows with each.
ALARMS_APART_S = 5
LONGEST_APART_S = 300
GROWTH = 3.0
MOST_GROWTHS = 8
GATHER_S = 5  # A question waits this long for the lines that follow the new one.


@dataclass
class Novelty:
    shapes: dict[int, int] = field(default_factory=dict)  # Its keys are the shapes seen, with the oldest first.
    unseen_at: Seconds = 0  # When a new kind of line last appeared.
    ordinary: int = 0  # How often an ordinary line has been news.
    alarming: int = 0  # How often an alarming line has been news.
    alarmed_at: Seconds = -LONGEST_APART_S
    due: Seconds | None = None  # When the judge is to be asked.
    lines: list[tuple[Seconds, str]] = field(default_factory=list)  # The judge has not seen these new lines.
    signs: list[str] = field(default_factory=list)  # These signs of trouble stood at the last look.
    changes: int = 0  # How often a new sign has appeared.
    changed_at: Seconds = -LONGEST_APART_S

    def read(self, line: Line, known: Set[int]) -> None:
        """Take in a line. `known` has the shapes that successful runs printed."""
        alarming = line.matches.alarming or any(not math.isfinite(reading.value) for reading in line.readings)
        if not (alarming or line.kind.lines == 1):
            return
        shape = shape_of(line.text)
        if shape in self.shapes:
            return
        self._remember(shape)
        if shape in known:
            return

        steady_s = line.now - self.unseen_at
        self.unseen_at = line.now
        gathered_at = line.now + GATHER_S
        if alarming or sounds_odd(line.body):
            self._ask_at(max(gathered_at, self.alarmed_at + _grown(ALARMS_APART_S, self.alarming)))
        elif self.due is None and steady_s >= _grown(STEADY_S, self.ordinary, LONGEST_STEADY_S):
            self.ordinary += 1
            self._ask_at(gathered_at)

        if self.due is not None and len(self.lines) < KEPT_LINES:
            self.lines.append((line.now, line.text))

    def compare(self, signs: list[str], now: Seconds) -> None:
        """Take any sign that did not stand before as news, such as a stall, another wait or a turned trend."""
        if set(signs) - set(self.signs):
            self._ask_at(max(now, self.changed_at + _grown(ALARMS_APART_S, self.changes)))
            self.changes += 1
            self.changed_at = now
        self.signs = signs

    def judged(self, as_of: Seconds) -> None:
        """Note that the judge has seen everything up to that moment."""
        if any(at <= as_of and sounds_odd(text) for at, text in self.lines):
            self.alarming += 1
            self.alarmed_at = as_of
        self.lines = [(at, text) for at, text in self.lines if at > as_of]
        if not self.lines and self.changed_at <= as_of:
            self.due = None

    def _remember(self, shape: int) -> None:
        self.shapes[shape] = 1
        if len(self.shapes) > KEPT_SHAPES:
            del self.shapes[next(iter(self.shapes))]

    def _ask_at(self, moment: Seconds) -> None:
        if self.due is None:
            self.due = moment
        else:
            self.due = min(self.due, moment)


def _grown(first_s: Seconds, times: int, longest_s: Seconds = LONGEST_APART_S) -> Seconds:
    return min(first_s * GROWTH ** min(times, MOST_GROWTHS), longest_s)
