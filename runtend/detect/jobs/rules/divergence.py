"""A loss that explodes or gives back what it gained, or another error that multiplies at every reading."""

import math
from dataclasses import dataclass, field

from runtend.detect.bounded import touch
from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.observations.names import Role
from runtend.detect.jobs.progress import LineEffect, Move
from runtend.detect.jobs.rules.rule import KEPT_SERIES, JobRule, JobView, Streak, first_to_fail, on_rank

WINDOW = 5
# Readings in a row that make a suspicion. Twice as many make it last.
EXPLODED = 5
RELAPSED = 20
MULTIPLIED = 10
FACTOR = 1.3


@dataclass(slots=True)
class Loss:
    recent: list[float] = field(default_factory=list)
    readings: int = 0
    first: float = 0
    start: float = 0
    best: float = 0
    high: Streak = field(default_factory=Streak)
    peak: float = 0  # Where it was soon after it went high.
    went_back: bool = False

    def follow(self, value: float, line: Line) -> None:
        if self.went_back and value > 1.5 * max(self.recent):  # The next run of a sweep, not just the next epoch.
            self.recent = []
            self.readings = 0
        self.recent, self.readings, self.went_back = [*self.recent[1 - WINDOW :], value], self.readings + 1, False
        low = min(self.recent)
        top = max(self.recent)
        if self.readings <= WINDOW:
            # A loss that has already exploded by now must not become the mark to judge it by.
            if top > 1e4 * self.recent[0] > 0:
                self.start = self.best = self.first = self.recent[0]
            else:
                self.start = self.best = self.first = top
            self.high.end(line)
        elif low > 100 * self.start > 1 or (0 <= self.best < 0.9 * self.start and low > self._halfway_back()):
            self.high.extend(line)
            if self.high.count <= WINDOW:
                self.peak = low
        else:
            self.high.end(line)
            if self.recent != sorted(self.recent):
                # Below 0 it is no loss that falls towards zero.
                if low >= 0:
                    self.best = min(self.best, top)
                else:
                    self.best = -1
            elif self.best == self.start and top <= min(1.5 * self.start, self.first * self.readings):
                self.start = self.best = top  # A running average that began at 0 is still on its way to the loss.

    def _halfway_back(self) -> float:
        return max(2.5 * self.best, (self.start + self.best) / 2, 0.01)


@dataclass(slots=True)
class Error:
    """A held-out loss or one term of a loss may drift up by right."""

    name: str = ""
    last: float = 0
    growing: Streak = field(default_factory=Streak)


@dataclass
class Divergence(JobRule):
    NAME = "divergence"
    FINDS = "a loss that explodes, or gives back what it had gained"

    losses: dict[str, Loss] = field(default_factory=dict)
    errors: dict[str, Error] = field(default_factory=dict)

    def read(self, line: Line, step: LineEffect) -> bool:
        if step.move is Move.RESTARTED or step.move is Move.WRAPPED:
            for series, loss in self.losses.items():
                loss.went_back |= series.startswith(f"{line.writer} ")
        longest = 0
        for series, name, role, value, _ in line.readings:
            if role is Role.LOSS and math.isfinite(value) and step.new:
                (loss := touch(self.losses, series, Loss, KEPT_SERIES)).follow(value, line)
                longest = max(longest, loss.high.count)
            elif role is Role.ERROR and math.isfinite(value):
                error = touch(self.errors, series, Error, KEPT_SERIES)
                if value > FACTOR * error.last > 0:
                    error.growing.extend(line)
                    longest = max(longest, error.growing.count)
                elif error.growing.count:
                    error.growing.end()
                error.name = name
                error.last = value
        return longest >= EXPLODED

    def findings(self, job: JobView) -> list[Finding]:
        found = []
        for series, loss in self.losses.items():
            if loss.high.count >= EXPLODED:
                found += _diverged(loss, series)
        for error in self.errors.values():
            if (count := error.growing.count) >= MULTIPLIED and error.last > 1000:
                summary = f"the {error.name} has multiplied for {count} readings in a row, to {error.last:.4g}"
                found.append(error.growing.finding(kinds.DIVERGENCE, strength(count, 2 * MULTIPLIED), summary))
        return first_to_fail(found)


def _diverged(loss: Loss, series: str) -> list[Finding]:
    low = min(loss.recent)
    count = loss.high.count
    if low > max(3 * loss.start, 10 * loss.best):
        needed = EXPLODED
    else:
        needed = RELAPSED
    # A spike that is on its way down, or a new run that is learning, needs nobody.
    if count < needed or max(loss.recent) < 0.9 * loss.peak:
        return []
    summary = f"the loss has diverged: from a best of {loss.best:.4g} to {loss.recent[-1]:.4g}{on_rank(series)}"
    return [
        loss.high.finding(kinds.DIVERGENCE, strength(count, needed if low > 1e6 * loss.start else 2 * needed), summary)
    ]
