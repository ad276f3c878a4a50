"""A simulation whose time step has collapsed: `deltaT = 3e-17`. Each step converges, and it will never finish."""

import math
import re
from dataclasses import dataclass, field

from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line, Reading
from runtend.detect.jobs.observations.names import Role
from runtend.detect.jobs.progress import LineEffect
from runtend.detect.jobs.rules.rule import JobRule, JobView, Streak

COLLAPSE = 1e6  # An adaptive solver may cut its step a thousandfold at a shock, and recover.
STEPS = 10
_TIME = re.compile(r"(?i)\bt ?=|time ?step")


@dataclass
class TimeStep(JobRule):
    NAME = "time_step"
    FINDS = "a simulation whose time step has collapsed"
    READS_ONLY_METRICS = True
    EXPECTS_PROGRESS = True

    largest: float = 0
    last: float = 0
    tiny: Streak = field(default_factory=Streak)

    def read(self, line: Line, step: LineEffect) -> bool:
        steps = [
            reading for reading in line.readings if reading.role is Role.TIME_STEP and _is_simulated(reading, line)
        ]
        for value in (reading.value for reading in steps):
            if 0 <= value * COLLAPSE < self.largest:
                self.tiny.extend(line)
            elif value * COLLAPSE > 100 * self.largest:
                self.tiny.end(line)
            self.largest = max(self.largest, value)
            self.last = value
        return self.tiny.count >= STEPS

    def findings(self, job: JobView) -> list[Finding]:
        if self.tiny.count < STEPS:
            return []
        summary = (
            f"the time step has collapsed from {self.largest:.3g} to {self.last:.3g}, so simulated time stands still"
        )
        return [self.tiny.finding(kinds.PROGRESS_STALL, strength(self.tiny.count, 2 * STEPS), summary)]


def _is_simulated(reading: Reading, line: Line) -> bool:
    """Unlike the count in `time step 120`, a trainer's `dt` for loading data, or an optimiser's step size."""
    if reading.printed.isdecimal() or not math.isfinite(reading.value) or line.loss:
        return False
    if not reading.value and len(reading.printed) <= len("0.000"):  # A timer, rounded.
        return False
    return reading.name not in ("h", "stepsize", "step size", "step_size") or bool(_TIME.search(line.body))
