"""Finds a loss that explodes or gives back what it had gained, and any other error that multiplies at every reading.

Such a run hardly ever comes back, but its numbers can stay finite for hours, and it exits with status 0.

Example:

    step 400 loss=1.31
    step 410 loss=9.74
    step 420 loss=233.6
    step 430 loss=5182.0
"""

import math
from dataclasses import dataclass, field

from runtend.detect.bounded import touch
from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.observations.names import Role
from runtend.detect.jobs.progress import LineEffect, Move
from runtend.detect.jobs.rules.rule import KEPT_SERIES, JobRule, JobView, Streak, first_to_fail, on_rank

WINDOW = 5  # A loss is judged by this many readings together, so that one odd batch decides nothing.

# This many bad readings in a row make a suspicion, and twice as many make it persist.
EXPLODED_READINGS = 5
RELAPSED_READINGS = 20
MULTIPLIED_READINGS = 10

# A loss is high if it is far above a start that is not tiny, or has learnt something and gone halfway back.
HIGH_OVER_START = 100
LEARNT_BELOW = 0.9  # Of its start.
RELAPSED_OVER_BEST = 2.5
TINY_LOSS = 0.01

# A high loss has exploded once it is above both of these multiples. Far enough up, there is no doubt left.
EXPLODED_OVER_START = 3
EXPLODED_OVER_BEST = 10
BEYOND_DOUBT_OVER_START = 1e6
EXPLODED_OVER_FIRST_READING = 1e4

COMING_DOWN_BELOW = 0.9  # Of its peak.
NEW_RUN_JUMP = 1.5
AVERAGE_CLIMB = 1.5  # The most that a running average rises at one reading while it settles.

ERROR_GROWTH = 1.3  # At each reading.
LARGE_ERROR = 1000


@dataclass(slots=True)
class LossCurve:
    recent: list[float] = field(default_factory=list)
    readings: int = 0
    first: float = 0  # Its level over the first window.
    start: float = 0  # The same, unless it is a running average that had yet to settle.
    best: float = 0  # The lowest level that it has held for a whole window, or -1 if it can be negative.
    high: Streak = field(default_factory=Streak)
    peak: float = 0  # Its level soon after it went high.
    counter_went_back: bool = False  # Since the last reading.

    def follow(self, value: float, line: Line) -> None:
        if self.counter_went_back:
            self._forget_if_new_run(value)
        self.recent.append(value)
        del self.recent[:-WINDOW]
        self.readings += 1

        lowest = min(self.recent)
        if self.readings <= WINDOW:
            self._take_start()
            self.high.end(line)
        elif self._is_high(lowest):
            self.high.extend(line)
            if self.high.count <= WINDOW:
                self.peak = lowest
        else:
            self.high.end(line)
            self._take_best(lowest)

    def _forget_if_new_run(self, value: float) -> None:
        """A counter goes back at each epoch too. But only the next run of a sweep also makes the loss jump."""
        self.counter_went_back = False
        if value > NEW_RUN_JUMP * max(self.recent):
            self.recent = []
            self.readings = 0

    def _take_start(self) -> None:
        first_reading = self.recent[0]
        level = max(self.recent)
        if first_reading > 0 and level > EXPLODED_OVER_FIRST_READING * first_reading:
            level = first_reading  # A loss that has already exploded must not become the mark to judge it by.
        self.first = level
        self.start = level
        self.best = level

    def _is_high(self, lowest: float) -> bool:
        if self.start > TINY_LOSS and lowest > HIGH_OVER_START * self.start:
            return True

        has_learnt = 0 <= self.best < LEARNT_BELOW * self.start
        if not has_learnt:
            return False
        halfway_back = (self.start + self.best) / 2
        return lowest > max(halfway_back, RELAPSED_OVER_BEST * self.best, TINY_LOSS)

    def _take_best(self, lowest: float) -> None:
        highest = max(self.recent)
        only_rises = self.recent == sorted(self.recent)
        if only_rises:
            if self._is_a_settling_average(highest):
                self.start = highest
                self.best = highest
        elif lowest < 0:
            self.best = -1  # It is no loss that falls towards zero, so multiples of its best mean nothing.
        else:
            self.best = min(self.best, highest)

    def _is_a_settling_average(self, highest: float) -> bool:
        """A running average that began at 0 has never fallen yet, and climbs no faster than in a straight line."""
        never_fell = self.best == self.start
        return never_fell and highest <= min(AVERAGE_CLIMB * self.start, self.first * self.readings)

    def finding(self, series: str) -> Finding | None:
        lowest = min(self.recent)
        if lowest > max(EXPLODED_OVER_START * self.start, EXPLODED_OVER_BEST * self.best):
            needed = EXPLODED_READINGS
        else:
            needed = RELAPSED_READINGS
        if self.high.count < needed:
            return None
        if max(self.recent) < COMING_DOWN_BELOW * self.peak:
            return None  # A spike that is on its way down, or a new run that is learning, needs nobody.

        persistent_at = 2 * needed
        if lowest > BEYOND_DOUBT_OVER_START * self.start:
            persistent_at = needed
        summary = f"the loss has diverged: from a best of {self.best:.4g} to {self.recent[-1]:.4g}{on_rank(series)}"
        return self.high.finding(kinds.DIVERGENCE, strength(self.high.count, persistent_at), summary)


@dataclass(slots=True)
class ErrorCurve:
    """A held-out loss or one term of a loss may drift up in a healthy run, so it counts only if it multiplies."""

    name: str = ""
    last: float = 0
    growing: Streak = field(default_factory=Streak)

    def follow(self, name: str, value: float, line: Line) -> None:
        if self.last > 0 and value > ERROR_GROWTH * self.last:
            self.growing.extend(line)
        elif self.growing.count:
            self.growing.end()
        self.name = name
        self.last = value

    def finding(self) -> Finding | None:
        count = self.growing.count
        if count < MULTIPLIED_READINGS or self.last <= LARGE_ERROR:
            return None
        summary = f"the {self.name} has multiplied for {count} readings in a row, to {self.last:.4g}"
        return self.growing.finding(kinds.DIVERGENCE, strength(count, 2 * MULTIPLIED_READINGS), summary)


@dataclass
class Divergence(JobRule):
    NAME = "divergence"
    FINDS = "a loss that explodes, or gives back what it had gained"

    losses: dict[str, LossCurve] = field(default_factory=dict)
    errors: dict[str, ErrorCurve] = field(default_factory=dict)

    def read(self, line: Line, effect: LineEffect) -> bool:
        if effect.move is Move.RESTARTED or effect.move is Move.WRAPPED:
            for loss in self.losses.values():
                loss.counter_went_back = True

        longest = 0
        for series, name, role, value, _ in line.readings:
            if not math.isfinite(value):
                continue
            if role is Role.LOSS and effect.new:
                loss = touch(self.losses, series, LossCurve, KEPT_SERIES)
                loss.follow(value, line)
                longest = max(longest, loss.high.count)
            elif role is Role.ERROR:
                error = touch(self.errors, series, ErrorCurve, KEPT_SERIES)
                error.follow(name, value, line)
                longest = max(longest, error.growing.count)
        return longest >= EXPLODED_READINGS

    def findings(self, job: JobView) -> list[Finding]:
        found = [loss.finding(series) for series, loss in self.losses.items() if loss.high.count]
        found += [error.finding() for error in self.errors.values() if error.growing.count]
        return first_to_fail([finding for finding in found if finding])
