"""Lines of progress that keep showing NaN, where no loss can be read by its name: `  120   nan   nan   300.0`."""

import re
from dataclasses import dataclass, field

from runtend.detect.bounded import touch
from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.observations.names import Role
from runtend.detect.jobs.progress import LineEffect
from runtend.detect.jobs.rules.rule import JobRule, JobView, Streak, first_to_fail

KEPT_KINDS = 8
# A printed data frame also has bare numbered rows, but at most 60.
COUNTED = 8
BARE = 64
_MINIMISED = re.compile(r"(?i)loss|cost")
_SCORE = re.compile(r"(?i)acc|score|iou|dice|precision|recall|auc|f1|\bm?ap\b|class|rew")  # NaN for an empty class.


@dataclass
class NanRows(JobRule):
    NAME = "nan_rows"
    FINDS = "rows of progress that keep showing NaN, where no loss has a name"

    rows: dict[int, Streak] = field(default_factory=dict)  # By kind of line.
    lasting: int = BARE

    def read(self, line: Line, step: LineEffect) -> bool:
        if not (line.layout.nans or self.rows):
            return False
        if any(reading.role in (Role.LOSS, Role.ERROR) for reading in line.readings):
            self.rows.clear()  # A loss that has a name speaks for the job.
        elif not (lasting := nan_rows_needed(line)):
            self.rows.pop(line.kind.id, None)
        elif step.new:
            touch(self.rows, line.kind.id, Streak, KEPT_KINDS).extend(line)
            self.lasting = lasting
        return bool(self.rows)

    def findings(self, job: JobView) -> list[Finding]:
        found = []
        for rows in self.rows.values():
            if 2 * rows.count >= self.lasting:
                summary = f"the job's numbers have been NaN for {rows.count} lines of progress in a row"
                found.append(rows.finding(kinds.NAN_LOSS, strength(rows.count, self.lasting), summary))
        return first_to_fail(found)


def nan_rows_needed(line: Line) -> int:
    """How many lines like this in a row mean trouble. 0 if no number of them does."""
    if line.layout.nans and _MINIMISED.search(line.body):
        return COUNTED
    if line.layout.nans < 2 or _SCORE.search(line.body):
        return 0
    if line.position:
        return COUNTED
    if line.layout.cells:
        return BARE
    return 0
