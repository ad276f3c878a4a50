"""Notices a job saying its opening lines again, as each run of a shell loop or a sweep does."""

from dataclasses import dataclass, field

from runtend.core.jobs.rules.line import Line
from runtend.core.jobs.rules.progress import Move, Step

OPENING_LINES = 12
ROUTINE_WITHIN = 20  # A line that comes back this soon, with no trouble in between, is just what the job prints.


@dataclass
class Openings:
    lines_read: int = 0
    alarm_at: int = 0
    seen_at: dict[int, int] = field(default_factory=dict)  # By shape. 0 once it has turned out to be routine.

    def starts_over(self, line: Line, step: Step) -> bool:
        self.lines_read += 1
        if line.alarming:
            self.alarm_at = self.lines_read
            return False
        if step.position:
            return step.position.counts_runs and step.move is Move.RESTARTED
        before = self.seen_at.get(line.shape)
        if before is None and self.lines_read <= OPENING_LINES and not self.alarm_at and not line.body[:1].isspace():
            self.seen_at[line.shape] = self.lines_read
        if not before:
            return False
        routine = self.alarm_at < before and self.lines_read - before <= ROUTINE_WITHIN
        self.seen_at[line.shape] = 0 if routine else self.lines_read
        return not routine
