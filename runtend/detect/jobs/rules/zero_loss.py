"""Finds a loss that drops from a height to exactly 0, and stays there.

That happens when every label is masked, or when a trainer prints 0 in place of NaN. Nothing is learnt from then on.
A loss that fades to 0 has converged, and is left alone.

Example:

    step 50 loss=1.84
    step 60 loss=0.0
    step 70 loss=0.0
"""

from dataclasses import dataclass, field

from runtend.detect.bounded import touch
from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.observations.names import Role
from runtend.detect.jobs.progress import LineEffect
from runtend.detect.jobs.rules.rule import KEPT_SERIES, JobRule, JobView, Streak, first_to_fail, on_rank

# The loss must have been at least this high for this many readings before the drop, or for all of them.
HEIGHT = 0.05
HIGH_READINGS = 5
SUSPECT_ZEROS = 5
PERSISTENT_ZEROS = 10


@dataclass(slots=True)
class LossHeight:
    was_ever_nonzero: bool = False
    high_in_a_row: int = HIGH_READINGS
    zeros: Streak = field(default_factory=Streak)

    def follow(self, value: float, line: Line) -> None:
        if value == 0:
            if self.was_ever_nonzero and self.high_in_a_row >= HIGH_READINGS:
                self.zeros.extend(line)
            return

        self.was_ever_nonzero = True
        self.zeros.end(line)
        if value >= HEIGHT:
            self.high_in_a_row += 1
        else:
            self.high_in_a_row = 0


@dataclass
class ZeroLoss(JobRule):
    NAME = "zero_loss"
    FINDS = "a loss that drops from a height to exactly 0"
    READS_ONLY_METRICS = True

    losses: dict[str, LossHeight] = field(default_factory=dict)  # By series.

    def read(self, line: Line, effect: LineEffect) -> bool:
        dropped = False
        for reading in line.readings:
            if reading.role is Role.LOSS:
                loss = touch(self.losses, reading.series, LossHeight, KEPT_SERIES)
                loss.follow(reading.value, line)
                if loss.zeros.count:
                    dropped = True
        return dropped

    def findings(self, job: JobView) -> list[Finding]:
        found = []
        for series, loss in self.losses.items():
            count = loss.zeros.count
            if count < SUSPECT_ZEROS:
                continue
            summary = f"the loss dropped to exactly zero, and has stayed there for {count} readings{on_rank(series)}"
            found.append(loss.zeros.finding(kinds.ZERO_LOSS, strength(count, PERSISTENT_ZEROS), summary))
        return first_to_fail(found)
