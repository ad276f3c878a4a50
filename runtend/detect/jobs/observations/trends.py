"""A job's metrics over the whole run, in a fixed amount of space, to be put in words for the judge."""

import math
import re
from dataclasses import dataclass, field

from runtend.detect.bounded import touch
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.observations.names import Role

KEPT_METRICS = 24
SAMPLES = 8
SETTLED = 8  # The moving average spans this many readings.
PRINTED_CHARS = 24
PURPOSE_CHARS = 500

_STEM = re.compile(r"\b\w{3}")


@dataclass(slots=True)
class Trend:
    is_loss: bool = False
    last: str = ""
    readings: int = 0
    samples: list[float] = field(default_factory=list)  # They are evenly spread over the finite readings.
    stride: int = 1
    low: float = 0
    high: float = 0
    latest: float = 0
    # These are a moving average, its extremes, and where it stood once it had settled.
    smooth: float = 0
    smooth_low: float = 0
    smooth_high: float = 0
    start: float = 0

    @property
    def has_turned(self) -> bool:
        """Whether the metric went one way, and has come back by half of that and by a fifth of its size."""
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
            self.start = self.smooth
            self.smooth_low = self.smooth
            self.smooth_high = self.smooth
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
                self.samples = self.samples[::2]
                self.stride *= 2
        self.readings += 1

    def describe(self) -> str:
        samples = " ".join(f"{value:.4g}" for value in self.samples)
        return f"{samples}; last {self.last}, min {self.low:.4g}, max {self.high:.4g}, n={self.readings}"


@dataclass
class Trends:
    metrics: dict[str, Trend] = field(default_factory=dict)

    def read(self, line: Line) -> None:
        for reading in line.readings:
            trend = touch(self.metrics, reading.name, Trend, KEPT_METRICS)
            trend.is_loss = reading.role is Role.LOSS
            trend.last = reading.printed[:PRINTED_CHARS]
            if math.isfinite(reading.value):
                trend.add(reading.value)

    def named_by(self, purpose: str) -> list[tuple[str, Trend]]:
        """Return the metrics whose names hold the start of a word of the purpose, as `acc` does for "accuracy"."""
        stems = _STEM.findall(purpose.lower()[:PURPOSE_CHARS])
        named = []
        for name, trend in self.metrics.items():
            if any(stem in name for stem in stems):
                named.append((name, trend))
        return named

    def describe(self, purpose: str) -> list[str]:
        """Return a line for each metric: first those that the purpose names, then the loss, then the latest."""
        named = dict(self.named_by(purpose))
        names = [name for name, trend in reversed(self.metrics.items()) if trend.readings > 1]
        names.sort(key=lambda name: (name not in named, not self.metrics[name].is_loss))
        return [f"{name}: {self.metrics[name].describe()}" for name in names]
