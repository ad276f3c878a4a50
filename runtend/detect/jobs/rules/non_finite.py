"""A loss or gradient norm that stays NaN or infinite: `step=812 loss=nan`. No later step can mend the weights."""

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

# An infinite loss now and then is normal in speech training.
NANS = 3
INFINITIES = 5
GRADIENTS = 6
GRADIENTS_AT_START = 12  # Mixed precision overflows on purpose until it has found its scale.
RECOVERED_AFTER = 3
_FOLLOWED = (Role.LOSS, Role.ERROR, Role.GRADIENT)


@dataclass(slots=True)
class Series:
    name: str = ""
    role: Role = Role.LOSS
    bad: Streak = field(default_factory=Streak)
    word: str = ""
    lasting: int = NANS  # How many in a row are more than a hiccup.
    last_finite: float | None = None
    finite_in_a_row: int = 0
    read_at: Seconds = 0
    gap: Seconds = 0


@dataclass
class NonFinite(JobRule):
    NAME = "non_finite"
    FINDS = "a loss or gradient norm that stays NaN or infinite"
    READS_ONLY_METRICS = True

    series: dict[str, Series] = field(default_factory=dict)
    failing: list[str] = field(default_factory=list)
    loss_scale: float | None = None

    def read(self, line: Line, step: LineEffect) -> bool:
        # A bar that has not begun shows a placeholder, and one that is redrawn has measured nothing again.
        if (bar := line.position) and bar.total and "|" in line.body and not (bar.done and step.new):
            return bool(self.failing)
        calibrating = False
        for reading in line.readings:
            if reading.role is Role.LOSS_SCALE:
                calibrating = 1 < reading.value < (self.loss_scale or math.inf)
                self.loss_scale = reading.value
        for reading in line.readings:
            if reading.role in _FOLLOWED and not (calibrating and reading.role is Role.GRADIENT):
                self._follow(touch(self.series, reading.series, Series, KEPT_SERIES), reading, line)
        return bool(self.failing)

    def _follow(self, series: Series, reading: Reading, line: Line) -> None:
        if series.name:
            series.gap = line.now - series.read_at
        else:
            series.gap = 0
        series.read_at = line.now
        series.name = reading.name
        series.role = reading.role
        if math.isfinite(reading.value):
            series.last_finite, series.finite_in_a_row = reading.value, series.finite_in_a_row + 1
            # What has lasted is not over after one good reading.
            if series.bad.count < series.lasting or series.finite_in_a_row >= RECOVERED_AFTER:
                series.bad.end(line)
                if self.failing and reading.series in self.failing:
                    self.failing.remove(reading.series)
            return
        series.bad.extend(line)
        if math.isnan(reading.value):
            series.word = "nan"
        else:
            series.word = "inf"
        series.finite_in_a_row = 0
        if reading.role is Role.GRADIENT:
            if series.last_finite is None:
                series.lasting = GRADIENTS_AT_START
            else:
                series.lasting = GRADIENTS
        else:
            if series.word == "nan":
                series.lasting = NANS
            else:
                series.lasting = INFINITIES
        if reading.series not in self.failing:
            self.failing = [*(key for key in self.failing if key in self.series), reading.series]

    def findings(self, job: JobView) -> list[Finding]:
        found = []
        for key in self.failing:
            if (series := self.series.get(key)) and (how_sure := self._strength(series, job)):
                if series.role is Role.GRADIENT:
                    what = "gradient norm"
                else:
                    what = series.name
                found.append(
                    series.bad.finding(kinds.NAN_LOSS, how_sure, f"the {what} has turned {series.word}{on_rank(key)}")
                )
        return first_to_fail(found)

    def _strength(self, series: Series, job: JobView) -> Strength | None:
        count = series.bad.count
        if series.role is Role.GRADIENT:  # Some trainers print 0 for a loss that is NaN, and only this tells.
            masked = any(other.role is Role.LOSS and other.last_finite == 0 for other in self.series.values())
            if count >= (NANS if masked else series.lasting):
                return Strength.CERTAIN
            return None
        if series.role is Role.LOSS:  # A NaN that the job has stopped on will not be followed by more.
            stopped = series.word == "nan" and (not job.alive or job.quiet_s >= max(3 * series.gap, PAUSE_S))
            if count >= series.lasting or stopped:
                return Strength.CERTAIN
            return None
        if count < series.lasting:
            return None
        if series.last_finite is not None and "loss" in series.name:
            return Strength.PERSISTENT
        # It may be a term that this run does not use, or a solver's first bound. Then another number is finite.
        alone = not any(other.finite_in_a_row for other in self.series.values() if other.role is not Role.GRADIENT)
        if alone and series.word == "nan" and count >= 2 * NANS:
            return Strength.PERSISTENT
        return None
