"""Finds a loss or a gradient norm that stays NaN or infinite.

The weights are then NaN too, and no later step can mend them. Most trainers go on to their last step all the same.

Example:

    step=811 loss=2.04
    step=812 loss=nan
    step=813 loss=nan
    step=814 loss=nan
"""

import math
from dataclasses import dataclass, field

from runtend.detect.bounded import touch
from runtend.detect.findings import Finding, Strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line, Reading
from runtend.detect.jobs.observations.names import Role
from runtend.detect.jobs.progress import LineEffect
from runtend.detect.jobs.rules.rule import KEPT_SERIES, PAUSE_S, JobRule, JobView, Streak, first_to_fail, on_rank
from runtend.protocol.events import Seconds

# This many bad readings in a row are more than a hiccup.
NANS = 3
INFINITIES = 5  # An infinite loss now and then is normal in speech training.
GRADIENTS = 6
GRADIENTS_AT_START = 12  # Mixed precision overflows on purpose until it has found its scale.
NANS_OF_A_LONE_ERROR = 6

RECOVERED_AFTER = 3  # Finite readings in a row, once the bad ones were more than a hiccup.
STOPPED_AFTER_GAPS = 3  # The job has stopped once it is silent for this many times the gap between two readings.

_FOLLOWED = (Role.LOSS, Role.ERROR, Role.GRADIENT)


@dataclass(slots=True)
class FollowedMetric:
    name: str = ""
    role: Role = Role.LOSS
    bad: Streak = field(default_factory=Streak)
    word: str = ""  # The latest bad reading: "nan" or "inf".
    needed: int = NANS
    last_finite: float | None = None
    finite_in_a_row: int = 0
    read_at: Seconds = 0
    gap: Seconds = 0  # Between its last two readings.

    def follow(self, reading: Reading, line: Line) -> None:
        if self.name:
            self.gap = line.now - self.read_at
        self.read_at = line.now
        self.name = reading.name
        self.role = reading.role

        if not math.isfinite(reading.value):
            self._follow_bad(reading.value, line)
            return
        self.last_finite = reading.value
        self.finite_in_a_row += 1
        if self.bad.count < self.needed or self.finite_in_a_row >= RECOVERED_AFTER:
            self.bad.end(line)

    def _follow_bad(self, value: float, line: Line) -> None:
        self.bad.extend(line)
        self.finite_in_a_row = 0
        if math.isnan(value):
            self.word = "nan"
        else:
            self.word = "inf"
        self.needed = self._readings_needed()

    def _readings_needed(self) -> int:
        if self.role is Role.GRADIENT:
            if self.last_finite is None:
                return GRADIENTS_AT_START
            return GRADIENTS
        if self.word == "nan":
            return NANS
        return INFINITIES

    @property
    def shown_name(self) -> str:
        if self.role is Role.GRADIENT:
            return "gradient norm"
        return self.name


@dataclass
class NonFinite(JobRule):
    NAME = "non_finite"
    FINDS = "a loss or gradient norm that stays NaN or infinite"
    READS_ONLY_METRICS = True

    metrics: dict[str, FollowedMetric] = field(default_factory=dict)  # By series.
    failing: list[str] = field(default_factory=list)  # The series that have a streak of bad readings.
    loss_scale: float | None = None

    def read(self, line: Line, effect: LineEffect) -> bool:
        if _is_a_bar_with_nothing_measured(line, effect):
            return bool(self.failing)

        scale_falls = False
        for reading in line.readings:
            if reading.role is Role.LOSS_SCALE:
                scale_falls = 1 < reading.value < (self.loss_scale or math.inf)
                self.loss_scale = reading.value

        for reading in line.readings:
            if scale_falls and reading.role is Role.GRADIENT:
                continue  # Mixed precision is still looking for a scale at which the gradients do not overflow.
            if reading.role in _FOLLOWED:
                self._follow(reading, line)
        return bool(self.failing)

    def _follow(self, reading: Reading, line: Line) -> None:
        metric = touch(self.metrics, reading.series, FollowedMetric, KEPT_SERIES)
        metric.follow(reading, line)

        was_failing = reading.series in self.failing
        if was_failing and not metric.bad.count:
            self.failing.remove(reading.series)
        elif metric.bad.count and not was_failing:
            self.failing = [series for series in self.failing if series in self.metrics]
            self.failing.append(reading.series)

    def findings(self, job: JobView) -> list[Finding]:
        found = []
        for series in self.failing:
            metric = self.metrics.get(series)
            if not metric:
                continue
            how_sure = self._strength(metric, job)
            if how_sure:
                summary = f"the {metric.shown_name} has turned {metric.word}{on_rank(series)}"
                found.append(metric.bad.finding(kinds.NAN_LOSS, how_sure, summary))
        return first_to_fail(found)

    def _strength(self, metric: FollowedMetric, job: JobView) -> Strength | None:
        if metric.role is Role.LOSS and _loss_has_failed(metric, job):
            return Strength.CERTAIN
        if metric.role is Role.GRADIENT and self._gradient_has_failed(metric):
            return Strength.CERTAIN
        if metric.role is Role.ERROR and self._error_has_failed(metric):
            return Strength.PERSISTENT
        return None

    def _gradient_has_failed(self, gradient: FollowedMetric) -> bool:
        # Some trainers print 0 for a loss that is NaN, and then only the gradient tells.
        loss_is_zero = any(other.role is Role.LOSS and other.last_finite == 0 for other in self.metrics.values())
        if loss_is_zero:
            return gradient.bad.count >= NANS
        return gradient.bad.count >= gradient.needed

    def _error_has_failed(self, error: FollowedMetric) -> bool:
        if error.bad.count < error.needed:
            return False
        if error.last_finite is not None and "loss" in error.name:
            return True

        # It may be a term that this run does not use, or a solver's first bound. Then another number is finite.
        if any(other.finite_in_a_row for other in self.metrics.values() if other.role is not Role.GRADIENT):
            return False
        return error.word == "nan" and error.bad.count >= NANS_OF_A_LONE_ERROR


def _loss_has_failed(loss: FollowedMetric, job: JobView) -> bool:
    if loss.bad.count >= loss.needed:
        return True
    # A NaN that the job has stopped on will not be followed by more.
    has_stopped = not job.alive or job.quiet_s >= max(STOPPED_AFTER_GAPS * loss.gap, PAUSE_S)
    return loss.word == "nan" and has_stopped


def _is_a_bar_with_nothing_measured(line: Line, effect: LineEffect) -> bool:
    """A progress bar that has not begun shows a placeholder, and one that is redrawn shows its last reading again."""
    position = line.position
    if not position or not position.total or "|" not in line.body:
        return False
    return not position.done or not effect.new
