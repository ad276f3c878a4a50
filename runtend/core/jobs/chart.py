"""A job's loss, or failing that its progress, over the whole run in a fixed number of points."""

from dataclasses import dataclass, field

from runtend.core.events import Seconds
from runtend.core.jobs.rules import Rules
from runtend.core.jobs.rules.roles import Role, role

MAX_POINTS = 120
PROGRESS = "progress"


@dataclass
class Chart:
    name: str = ""
    points: list[tuple[Seconds, float]] = field(default_factory=list)
    spacing: Seconds = 0.05

    def follow(self, rules: Rules, now: Seconds) -> None:
        name, value = _reading(rules, now)
        if value is None:
            return
        if name != self.name:
            self.name, self.points = name, []
        if len(self.points) > 1 and self.points[-1][0] - self.points[-2][0] < self.spacing:
            self.points.pop()  # The last point is always the latest reading.
        self.points.append((round(now, 2), float(f"{value:.5g}") if abs(value) < 1e300 else value))
        if len(self.points) > MAX_POINTS:
            self.points, self.spacing = self.points[::2], (now - self.points[0][0]) * 2 / MAX_POINTS


def _reading(rules: Rules, now: Seconds) -> tuple[str, float | None]:
    if loss := next((series for series in rules.metrics.series.values() if role(series.name) is Role.LOSS), None):
        fresh = loss.read_at == now and loss.recent and not loss.non_finite.count
        return loss.name, loss.recent[-1] if fresh else None
    counter = max(rules.progress.counters.values(), key=lambda counter: counter.advances, default=None)
    if not counter or counter.moved_at != now or not counter.values:
        return PROGRESS, None
    return PROGRESS, counter.values[-1] if counter.done is None else counter.done
