"""Lays a watch's series out for an SVG that stretches to any width. Positions are in percent."""

import math
from dataclasses import dataclass
from itertools import groupby

from runtend.protocol.events import Timestamp
from runtend.protocol.status import WatchStatus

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
    non_finite: list[float]
    usual: float | None  # Where the last good run ended.


def plot(watch: WatchStatus) -> Plot | None:
    series = watch.series
    if not (series.points or series.non_finite):
        return None
    points = _spread(series.points)
    if watch.baseline:
        usual = watch.baseline.usual_metrics.get(series.name)
    else:
        usual = None
    values = [*(value for _, value in points), *([] if usual is None else [usual])] or [0.0]
    low = min(values)
    high = max(values)
    logarithmic = low > 0 and high / low > LOG_FROM_RATIO
    # Halved, so that no difference overflows.
    if logarithmic:
        scale = math.log10
    else:
        scale = lambda value: value / 2
    times = [*(at for at, _ in points), *series.non_finite]
    start = min(times)
    end = max(*times, watch.last_output_at or 0, min(times) + 1)

    def x(at: Timestamp) -> float:
        return round(min(max((at - start) / (end - start) * 100, 0), 100), 2)

    def y(value: float) -> float:
        if high > low:
            return round(97 - 94 * (scale(value) - scale(low)) / (scale(high) - scale(low)), 2)
        return 50

    if logarithmic:
        middle = math.sqrt(low) * math.sqrt(high)
    else:
        middle = low / 2 + high / 2
    bands = [(min(x(i.since), 99), x(i.until or end), i.kind) for i in watch.incidents]
    return Plot(
        name=watch.series.name + ", log scale" * logarithmic,
        line=" ".join(
            f"{x(at)},{y(value)}" for at, value in (*points, *points[-1:])
        ),  # Twice, so that one point shows.
        ticks=[f"{value:.3g}" for value in (high, middle, low)] if points else [],
        non_finite=sorted(set(map(x, series.non_finite))),
        usual=None if usual is None else y(usual),
        start=start,
        end=end,
        bands=[Band(left, max(round(right - left, 2), 1), kind) for left, right, kind in bands],
    )


def _spread(points: list[tuple[Timestamp, float]]) -> list[tuple[Timestamp, float]]:
    """Readings that came in one batch share its time, so they are laid out over the second before it."""
    spread: list[tuple[Timestamp, float]] = []
    for at, group in groupby(points, key=lambda point: point[0]):
        values = [value for _, value in group]
        if spread:
            room = min(at - spread[-1][0], 1)
        else:
            room = 1
        spread += [(at - room * (1 - place / len(values)), value) for place, value in enumerate(values, 1)]
    return spread
