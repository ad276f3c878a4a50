"""Finds a simulation whose time step has collapsed.

Each step still converges and is logged, but simulated time stands still, so the job will never finish.

Example:

    deltaT = 0.0004
    deltaT = 2.1e-11
    deltaT = 3e-17
"""

import math
import re
from dataclasses import dataclass, field

from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line, Reading
from runtend.detect.jobs.observations.names import Role
from runtend.detect.jobs.progress import LineEffect
from runtend.detect.jobs.rules.rule import JobRule, JobView, Streak

TIMES_SMALLER = 1e6  # An adaptive solver may cut its step a thousandfold at a shock, and recover.
RECOVERY_MARGIN = 100  # A step has recovered once it is this many times larger than one that counts as collapsed.
SUSPECT_STEPS = 10
PERSISTENT_STEPS = 20

_STEP_SIZES = ("h", "stepsize", "step size", "step_size")  # An optimiser has these too.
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

    def read(self, line: Line, effect: LineEffect) -> bool:
        for reading in line.readings:
            if reading.role is Role.TIME_STEP and _is_simulated_time(reading, line):
                self._follow(reading.value, line)
        return self.tiny.count >= SUSPECT_STEPS

    def _follow(self, value: float, line: Line) -> None:
        if 0 <= value * TIMES_SMALLER < self.largest:
            self.tiny.extend(line)
        elif value * TIMES_SMALLER > RECOVERY_MARGIN * self.largest:
            self.tiny.end(line)
        self.largest = max(self.largest, value)
        self.last = value

    def findings(self, job: JobView) -> list[Finding]:
        if self.tiny.count < SUSPECT_STEPS:
            return []
        collapse = f"from {self.largest:.3g} to {self.last:.3g}"
        summary = f"the time step has collapsed {collapse}, so simulated time stands still"
        return [self.tiny.finding(kinds.PROGRESS_STALL, strength(self.tiny.count, PERSISTENT_STEPS), summary)]


def _is_simulated_time(reading: Reading, line: Line) -> bool:
    if not math.isfinite(reading.value):
        return False
    if reading.printed.isdecimal():
        return False  # It is a count, as in `time step 120`.
    if line.loss:
        return False  # A trainer's `dt` is the time that a batch took.
    if reading.value == 0 and len(reading.printed) <= len("0.000"):
        return False  # It is a timer that was rounded.
    if reading.name in _STEP_SIZES:
        return bool(_TIME.search(line.body))
    return True
