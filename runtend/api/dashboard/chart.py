"""Lays a watch's series out for an SVG that stretches to any width. Positions are in percent."""

import math
from dataclasses import dataclass

from runtend.core.events import Timestamp
from runtend.core.status import WatchStatus

LOG_FROM_RATIO = 100


@dataclass(frozen=True)
class Band:
    left: float
    width: float
    label: str


@dataclass(frozen=True)
class Plot:
    name: str
    line: str
    ticks: list[str]  # From the top down.
    start: Timestamp
    end: Timestamp
    bands: list[Band]


def plot(watch: WatchStatus) -> Plot | None:
    if len(points := watch.series.points) < 2:
        return None
    values = [value for _, value in points]
    low, high = min(values), max(values)
    logarithmic = low > 0 and high / low > LOG_FROM_RATIO
    scale = math.log10 if logarithmic else lambda value: value / 2  # Halved, so that no difference overflows.
    start, end = points[0][0], max(points[-1][0], watch.last_output_at or 0, points[0][0] + 1)

    def x(at: Timestamp) -> float:
        return round(min(max((at - start) / (end - start) * 100, 0), 100), 2)

    def y(value: float) -> float:
        return round(97 - 94 * (scale(value) - scale(low)) / (scale(high) - scale(low)), 2) if high > low else 50

    middle = math.sqrt(low) * math.sqrt(high) if logarithmic else low / 2 + high / 2
    bands = [(min(x(i.since), 99), x(i.until or end), i.kind) for i in watch.incidents]
    return Plot(
        name=watch.series.name + ", log scale" * logarithmic,
        line=" ".join(f"{x(at)},{y(value)}" for at, value in points),
        ticks=[f"{value:.3g}" for value in (high, middle, low)],
        start=start,
        end=end,
        bands=[Band(left, max(round(right - left, 2), 1), kind) for left, right, kind in bands],
    )
