"""The chart of a job's loss, or failing that of its progress, in a fixed amount of space."""

import math
from dataclasses import dataclass, field

from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.observations.names import Role
from runtend.detect.jobs.progress import JobProgress
from runtend.protocol.events import Seconds

MAX_POINTS = 120
MAX_NON_FINITE = 30
FIRST_STRIDE = 2
LARGEST_ROUNDED = 1e300  # Rounding a larger value could overflow.
PROGRESS = "progress"

Point = tuple[Seconds, float]


@dataclass
class Chart:
    """It keeps the lowest and the highest of each stretch of readings. The stretches grow as the run does."""

    name: str = ""
    points: list[Point] = field(default_factory=list)
    non_finite: list[Seconds] = field(default_factory=list)
    stride: int = FIRST_STRIDE  # A stretch has this many readings.
    taken: int = 0  # The last stretch has had this many readings so far.
    kept: int = 0  # This many of the points belong to the last stretch.

    def follow(self, line: Line, progress: JobProgress) -> None:
        charts_loss = self.name not in ("", PROGRESS)
        for reading in line.readings:
            if reading.role is Role.LOSS and (reading.name == self.name or not charts_loss):
                self._add(reading.name, line.now, reading.value)
                return
        if charts_loss or not line.position:
            return

        # Only the job's busiest counter is charted.
        counter = progress.counters[line.position.key]
        if counter.moved_at != line.now:
            return
        if counter.advances < max([each.advances for each in progress.counters.values()]):
            return
        if counter.done is None:
            self._add(PROGRESS, line.now, counter.values[-1])
        else:
            self._add(PROGRESS, line.now, counter.done)

    def _add(self, name: str, now: Seconds, value: float) -> None:
        if name != self.name:
            self._start_over(name)
        now = round(now, 2)
        if not math.isfinite(value):
            self._add_non_finite(now)
            return
        if abs(value) < LARGEST_ROUNDED:
            value = float(f"{value:.5g}")

        stretch_start = len(self.points) - self.kept
        self.points[stretch_start:] = _extremes(self.points[stretch_start:])
        if self.taken >= self.stride:
            if len(self.points) > MAX_POINTS:
                self._halve()
            stretch_start = len(self.points)
            self.taken = 0

        self.points.append((now, value))
        self.taken += 1
        self.kept = len(self.points) - stretch_start

    def _start_over(self, name: str) -> None:
        self.name = name
        self.points = []
        self.stride = FIRST_STRIDE
        self.taken = 0
        self.kept = 0

    def _add_non_finite(self, now: Seconds) -> None:
        if len(self.non_finite) >= MAX_NON_FINITE:
            self.non_finite = self.non_finite[::2]
        self.non_finite.append(now)

    def _halve(self) -> None:
        """Join each two stretches, which have up to four points, into one."""
        joined = []
        for start in range(0, len(self.points), 4):
            joined += _extremes(self.points[start : start + 4])
        self.points = joined
        self.stride *= 2


def _extremes(points: list[Point]) -> list[Point]:
    """Return the lowest and the highest point, in their order."""
    if len(points) <= 2:
        return points
    values = [value for _, value in points]
    lowest = values.index(min(values))
    highest = values.index(max(values))
    return [points[at] for at in sorted({lowest, highest})]
