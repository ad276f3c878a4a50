"""A job's metrics over the whole run, in a fixed amount of space: in words for the judge, and as a chart."""

import math
import re
from dataclasses import dataclass, field

from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.observations.names import Role
from runtend.detect.jobs.progress import JobProgress
from runtend.protocol.events import Seconds
from runtend.text.bounded import touch

KEPT_METRICS = 24
SAMPLES = 8
SETTLED = 8
MAX_POINTS = 120
MAX_NON_FINITE = 30
PROGRESS = "progress"


@dataclass(slots=True)
class Trend:
    is_loss: bool = False
    last: str = ""
    readings: int = 0
    samples: list[float] = field(default_factory=list)  # Evenly spread over the finite readings.
    stride: int = 1
    low: float = 0
    high: float = 0
    latest: float = 0
    # A moving average, its extremes, and where it stood once it had settled.
    smooth: float = 0
    smooth_low: float = 0
    smooth_high: float = 0
    start: float = 0

    @property
    def has_turned(self) -> bool:
        """It went one way, and has come back by half of that and by a fifth of its size."""
        if self.start - self.smooth_low > self.smooth_high - self.start:
            far = self.smooth_low
        else:
            far = self.smooth_high
        back = abs(self.smooth - far)
        return self.readings > 2 * SETTLED and back > max(abs(far - self.start) / 2, abs(far) / 5)

    def add(self, value: float) -> None:
        self.latest = value
        self.smooth += (value - self.smooth) / min(self.readings + 1, SETTLED)
        if self.readings < SETTLED:
            self.start = self.smooth_low = self.smooth_high = self.smooth
        elif self.smooth < self.smooth_low:
            self.smooth_low = self.smooth
        elif self.smooth > self.smooth_high:
            self.smooth_high = self.smooth
        if not self.readings or value < self.low:
            self.low = value
        if not self.readings or value > self.high:
            self.high = value
        if self.readings % self.stride == 0:
            self.samples.append(value)
            if len(self.samples) > SAMPLES:
                self.samples, self.stride = self.samples[::2], self.stride * 2
        self.readings += 1


@dataclass
class Trends:
    metrics: dict[str, Trend] = field(default_factory=dict)

    def read(self, line: Line) -> None:
        for _, name, role, value, printed in line.readings:
            trend = touch(self.metrics, name, Trend, KEPT_METRICS)
            trend.is_loss, trend.last = role is Role.LOSS, printed[:24]
            if math.isfinite(value):
                trend.add(value)

    def named_by(self, purpose: str) -> list[tuple[str, Trend]]:
        words = [word[:3] for word in re.findall(r"\w{3,}", purpose.lower()[:500])]
        return [(name, trend) for name, trend in self.metrics.items() if any(word in name for word in words)]

    def describe(self, purpose: str) -> list[str]:
        """One line a metric: those that the purpose names first, then the loss, then the latest."""
        named = dict(self.named_by(purpose))
        known = [(name, trend) for name, trend in reversed(self.metrics.items()) if trend.readings > 1]
        known.sort(key=lambda item: (item[0] not in named, not item[1].is_loss))
        return [
            f"{name}: {' '.join(f'{value:.4g}' for value in trend.samples)}; "
            f"last {trend.last}, min {trend.low:.4g}, max {trend.high:.4g}, n={trend.readings}"
            for name, trend in known
        ]


@dataclass
class Chart:
    """The loss, or failing that the progress. Of each stretch of readings it keeps the lowest and the highest."""

    name: str = ""
    points: list[tuple[Seconds, float]] = field(default_factory=list)
    non_finite: list[Seconds] = field(default_factory=list)
    stride: int = 2  # Readings in a stretch.
    taken: int = 0  # Of the last stretch: its readings so far, and its points.
    kept: int = 0

    def follow(self, line: Line, progress: JobProgress) -> None:
        charts_loss = self.name not in ("", PROGRESS)
        for _, name, role, value, _ in line.readings:
            if role is Role.LOSS and (name == self.name or not charts_loss):
                self._add(name, line.now, value)
                return
        if line.position and not charts_loss:
            counter = progress.counters[line.position.key]
            if counter.moved_at == line.now and counter.advances == max(
                [c.advances for c in progress.counters.values()]
            ):
                self._add(PROGRESS, line.now, counter.values[-1] if counter.done is None else counter.done)

    def _add(self, name: str, now: Seconds, value: float) -> None:
        if name != self.name:
            self.name = name
            self.points = []
            self.stride = 2
            self.taken = 0
            self.kept = 0
        if not math.isfinite(value):
            if len(self.non_finite) >= MAX_NON_FINITE:
                thinned = self.non_finite[::2]
            else:
                thinned = self.non_finite
            self.non_finite = [*thinned, round(now, 2)]
            return
        points = self.points
        start = len(self.points) - self.kept
        points[start:] = _extremes(points[start:])
        if self.taken >= self.stride:
            if len(points) > MAX_POINTS:
                points[:] = [point for at in range(0, len(points), 4) for point in _extremes(points[at : at + 4])]
                self.stride *= 2
            start = len(points)
            self.taken = 0
        points.append((round(now, 2), float(f"{value:.5g}") if abs(value) < 1e300 else value))
        self.taken, self.kept = self.taken + 1, len(points) - start


def _extremes(points: list[tuple[Seconds, float]]) -> list[tuple[Seconds, float]]:
    if len(points) <= 2:
        return points
    values = [value for _, value in points]
    return [points[at] for at in sorted({values.index(min(values)), values.index(max(values))})]
