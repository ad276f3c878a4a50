"""A loss that drops from a height to exactly 0, as when every label is masked. One that fades there has converged."""

from dataclasses import dataclass, field

from runtend.detect.bounded import touch
from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.observations.names import Role
from runtend.detect.jobs.progress import LineEffect
from runtend.detect.jobs.rules.rule import KEPT_SERIES, JobRule, JobView, Streak, first_to_fail, on_rank

HEIGHT = 0.05
READINGS = 5  # At a height before, and at 0 after. Twice as many zeros make it last.


@dataclass(slots=True)
class Loss:
    high_in_a_row: int = READINGS
    seen: bool = False
    zeros: Streak = field(default_factory=Streak)


@dataclass
class ZeroLoss(JobRule):
    NAME = "zero_loss"
    FINDS = "a loss that drops from a height to exactly 0"
    READS_ONLY_METRICS = True

    losses: dict[str, Loss] = field(default_factory=dict)

    def read(self, line: Line, step: LineEffect) -> bool:
        dropped = False
        for reading in line.readings:
            if reading.role is Role.LOSS:
                loss = touch(self.losses, reading.series, Loss, KEPT_SERIES)
                if reading.value:
                    if reading.value >= HEIGHT:
                        loss.high_in_a_row = loss.high_in_a_row + 1
                    else:
                        loss.high_in_a_row = 0
                    loss.seen = True
                    loss.zeros.end(line)
                elif loss.seen and loss.high_in_a_row >= READINGS:
                    loss.zeros.extend(line)
                    dropped = True
        return dropped

    def findings(self, job: JobView) -> list[Finding]:
        found = []
        for series, loss in self.losses.items():
            if (count := loss.zeros.count) >= READINGS:
                summary = (
                    f"the loss dropped to exactly zero, and has stayed there for {count} readings{on_rank(series)}"
                )
                found.append(loss.zeros.finding(kinds.ZERO_LOSS, strength(count, 2 * READINGS), summary))
        return first_to_fail(found)
