"""One metric of one writer over time, in a fixed amount of space."""

import math
from dataclasses import dataclass, field
from statistics import median

from runtend.core.events import Seconds

WINDOW = 5
SAMPLES = 8


@dataclass(slots=True)
class Streak:
    """Readings in a row that have something wrong with them."""

    count: int = 0
    since: Seconds = 0
    lines: list[str] = field(default_factory=list)  # The last good line, then the first bad ones.
    level: float = 0

    def extend(self, now: Seconds, good_line: str, line: str) -> None:
        if not self.count:
            self.since, self.lines = now, [good_line] if good_line else []
        self.count += 1
        if len(self.lines) < 4:
            self.lines.append(line)

    def end(self) -> None:
        if self.count:
            self.count, self.lines = 0, []


@dataclass(slots=True)
class Series:
    name: str
    source: str
    strand: str
    read_at: Seconds = 0
    usual_gap: Seconds = 0
    readings: int = 0
    samples: list[float] = field(default_factory=list)  # Evenly spread over the finite readings.
    stride: int = 1
    low: float = 0
    high: float = 0
    # Of the current run:
    recent: list[float] = field(default_factory=list)
    start: float | None = None
    best: float | None = None
    good_line: str = ""
    finite_in_a_row: int = 0
    non_finite: Streak = field(default_factory=Streak)
    non_finite_word: str = ""
    zero: Streak = field(default_factory=Streak)
    high_streak: Streak = field(default_factory=Streak)

    @property
    def level(self) -> float:
        return median(self.recent)

    def note_time(self, now: Seconds) -> None:
        gap = now - self.read_at
        self.usual_gap = gap if self.readings < 2 else self.usual_gap + (gap - self.usual_gap) / 4
        self.read_at = now

    def add(self, value: float) -> None:
        assert math.isfinite(value)
        self.low, self.high = (min(self.low, value), max(self.high, value)) if self.readings else (value, value)
        if self.readings % self.stride == 0:
            self.samples.append(value)
            if len(self.samples) > SAMPLES:
                self.samples, self.stride = self.samples[::2], self.stride * 2
        self.readings += 1
        self.recent.append(value)
        if len(self.recent) > WINDOW:
            del self.recent[0]

    def start_over(self) -> None:
        self.recent, self.start, self.best = [], None, None
        self.high_streak.end()

    def trend(self) -> str:
        values = " ".join(f"{value:.4g}" for value in self.samples)
        last = self.non_finite_word if self.non_finite.count else f"{self.recent[-1]:.4g}" if self.recent else "-"
        return f"{self.name}: {values}; last {last}, min {self.low:.4g}, max {self.high:.4g}, n={self.readings}"
