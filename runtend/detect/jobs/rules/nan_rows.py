"""Finds lines of progress that keep showing NaN, in a job where no loss can be read by its name.

A simulation or a solver that has reached NaN computes nothing but NaN from then on, and still runs to its end.

Example:

    110   -4.71   0.93   300.0
    120     nan    nan   300.0
    130     nan    nan   300.0
"""

from dataclasses import dataclass, field

from runtend.detect.bounded import touch
from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.observations.names import Role
from runtend.detect.jobs.observations.nan_rows import BARE, nan_rows_needed
from runtend.detect.jobs.progress import LineEffect
from runtend.detect.jobs.rules.rule import JobRule, JobView, Streak, first_to_fail

KEPT_KINDS = 8


@dataclass
class NanRows(JobRule):
    NAME = "nan_rows"
    FINDS = "rows of progress that keep showing NaN, where no loss has a name"

    rows: dict[int, Streak] = field(default_factory=dict)  # By kind of line.
    needed: int = BARE  # This many rows make a finding persist, and half as many make a suspicion.

    def read(self, line: Line, effect: LineEffect) -> bool:
        if not (line.layout.nans or self.rows):
            return False
        if any(reading.role in (Role.LOSS, Role.ERROR) for reading in line.readings):
            self.rows.clear()  # A loss that has a name speaks for the job.
            return False

        needed = nan_rows_needed(line)
        if not needed:
            self.rows.pop(line.kind.id, None)
        elif effect.new:
            touch(self.rows, line.kind.id, Streak, KEPT_KINDS).extend(line)
            self.needed = needed
        return bool(self.rows)

    def findings(self, job: JobView) -> list[Finding]:
        found = []
        for rows in self.rows.values():
            if rows.count >= self.needed / 2:
                summary = f"the job's numbers have been NaN for {rows.count} lines of progress in a row"
                found.append(rows.finding(kinds.NAN_LOSS, strength(rows.count, self.needed), summary))
        return first_to_fail(found)
