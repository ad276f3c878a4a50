"""Lays a watch's series out for an SVG that stretches to any width. Positions are in percent."""

import math
from dataclasses import dataclass
from itertools import groupby

from runtend.protocol.events import Timestamp
from runtend.protocol.status import IncidentStatus, WatchStatus

LOG_FROM_RATIO = 100
WIDTH = 100
NARROWEST_BAND = 1
# The page draws its grid lines at these heights.
TOP = 3
MIDDLE = 50
BOTTOM = 97
SPREAD_OVER_S = 1
FEWEST_FOR_A_SPIKE = 5
SPIKE_SHARE = 0.1  # More of the readings than this are no spike, but the way the run went.
SPIKE_HEIGHT = 4  # A spike would leave the other readings less than a quarter of the chart.

Point = tuple[Timestamp, float]


@dataclass(frozen=True)
class Band:
    left: float
    width: float
    label: str


@dataclass(frozen=True)
class Plot:
    name: str
    line: str
    ticks: list[str]  # They run from the top down.
    start: Timestamp
    end: Timestamp
    bands: list[Band]
    non_finite: list[float]
    spikes: list[float]  # Where a reading is above the top.
    highest: str
    usual: float | None  # This is the height at which the last good run ended.


@dataclass(frozen=True)
class _TimeAxis:
    start: Timestamp
    end: Timestamp

    def position(self, at: Timestamp) -> float:
        percent = (at - self.start) / (self.end - self.start) * WIDTH
        return round(min(max(percent, 0), WIDTH), 2)

    def band(self, incident: IncidentStatus) -> Band:
        left = min(self.position(incident.since), WIDTH - NARROWEST_BAND)
        right = self.position(incident.until or self.end)
        return Band(left, max(round(right - left, 2), NARROWEST_BAND), incident.kind)


@dataclass(frozen=True)
class _ValueAxis:
    """Its arithmetic takes halves and roots first, so that even the largest floats do not overflow."""

    low: float
    high: float

    @property
    def is_logarithmic(self) -> bool:
        return self.low > 0 and self.high / self.low > LOG_FROM_RATIO

    def position(self, value: float) -> float:
        if self.high <= self.low:
            return MIDDLE
        if value > self.high:
            return 0
        return round(BOTTOM - (BOTTOM - TOP) * self._height(value), 2)

    def is_dwarfed_by(self, value: float) -> bool:
        return self.high > self.low and self._height(value) > SPIKE_HEIGHT

    def ticks(self) -> list[str]:
        if self.is_logarithmic:
            middle = math.sqrt(self.low) * math.sqrt(self.high)
        else:
            middle = self.low / 2 + self.high / 2
        return [f"{value:.3g}" for value in (self.high, middle, self.low)]

    def _height(self, value: float) -> float:
        """Return 0 for the axis's lowest value, and 1 for its highest."""
        above_low = self._scaled(value) - self._scaled(self.low)
        span = self._scaled(self.high) - self._scaled(self.low)
        return above_low / span

    def _scaled(self, value: float) -> float:
        if self.is_logarithmic:
            return math.log10(value)
        return value / 2


def plot(watch: WatchStatus) -> Plot | None:
    series = watch.series
    if not series.points and not series.non_finite:
        return None
    points = _spread(series.points)

    times = [at for at, _ in points] + list(series.non_finite)
    start = min(times)
    across = _TimeAxis(start, end=max(*times, watch.last_output_at or 0, start + 1))

    readings = [value for _, value in points]
    values = _without_spikes(readings)
    usual = _usual_value(watch)
    if usual is not None:
        values.append(usual)
    upward = _ValueAxis(low=min(values, default=0.0), high=max(values, default=0.0))

    name = series.name
    if upward.is_logarithmic:
        name += ", log scale"
    ticks = []
    if points:
        ticks = upward.ticks()
    usual_height = None
    if usual is not None:
        usual_height = upward.position(usual)

    drawn = points + points[-1:]  # The last point comes twice, so that a series of one point shows.
    return Plot(
        name=name,
        line=" ".join(f"{across.position(at)},{upward.position(value)}" for at, value in drawn),
        ticks=ticks,
        start=across.start,
        end=across.end,
        bands=[across.band(incident) for incident in watch.incidents],
        non_finite=sorted({across.position(at) for at in series.non_finite}),
        spikes=[across.position(at) for at, value in points if value > upward.high],
        highest=f"{max(readings, default=0):.3g}",
        usual=usual_height,
    )


def _without_spikes(readings: list[float]) -> list[float]:
    """Leave out the few highest readings, if an axis that reached them would flatten all the others."""
    ordered = sorted(readings)
    if len(ordered) < FEWEST_FOR_A_SPIKE:
        return ordered

    most_spikes = math.ceil(len(ordered) * SPIKE_SHARE)
    for kept in range(len(ordered) - most_spikes, len(ordered)):
        if _ValueAxis(ordered[0], ordered[kept - 1]).is_dwarfed_by(ordered[kept]):
            return ordered[:kept]
    return ordered


def _usual_value(watch: WatchStatus) -> float | None:
    if not watch.baseline:
        return None
    return watch.baseline.usual_metrics.get(watch.series.name)


def _spread(points: list[Point]) -> list[Point]:
    """Readings that came in one batch share its time, so they are laid out over the second before it."""
    spread: list[Point] = []
    for at, group in groupby(points, key=lambda point: point[0]):
        room_s: float = SPREAD_OVER_S
        if spread:
            previous_at, _ = spread[-1]
            room_s = min(at - previous_at, SPREAD_OVER_S)
        values = [value for _, value in group]
        for place, value in enumerate(values, 1):
            earlier_s = room_s * (1 - place / len(values))
            spread.append((at - earlier_s, value))
    return spread
