"""Finds a job whose steps have stopped part of the way, while only what ran beside them still logs.

The work is hung, but a side thread keeps the output flowing, so the job never looks silent.

Example:

    step 212/1000
    heartbeat: queue depth 0, memory 41.3%
    heartbeat: queue depth 0, memory 41.4%
    (and so on for minutes, with no step 213)
"""

import re
from dataclasses import dataclass, field

from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.progress import Counter, LineEffect, Move
from runtend.detect.jobs.rules.rule import JobRule, JobView, Streak, allowed_quiet_s
from runtend.text.display import duration

STEPS = 5  # The counter must have advanced this often before it stopped.
# A finding persists once the next step is overdue both in time and in lines. Halfway there, it is a suspicion.
OVERDUE_S = 90
OVERDUE_GAPS = 20  # Times the usual gap between two steps.
OVERDUE_LINES = 60
OVERDUE_TIMES_MOST_LINES = 10
ITEMS_SHARE = 0.25  # If more of the lines than this may be pieces of work, the job is still working.

# A side thread may say something new each time, but then it measures, or keeps something alive.
_UPKEEP = re.compile(r"(?i)\d\.\d|heartbeat|alive|monitor|stat(?:s|us)|metric|health|lease|poll|\bgc\b|\bping")


@dataclass
class SideThread(JobRule):
    NAME = "side_thread"
    FINDS = "steps that have stopped while another thread still logs"
    EXPECTS_PROGRESS = True

    counter: str = ""  # The key of the one that moved last.
    most_lines: int = 0  # Between any two steps so far.
    beside: Streak = field(default_factory=Streak)  # The lines since the last step.
    items: int = 0  # How many of those may each be a piece of work.
    other_phase: bool = False  # One of those was of a new kind, so the job has gone on to something else.

    def read(self, line: Line, effect: LineEffect) -> bool:
        if effect.moved or (line.loss and effect.new):
            self._note_step(line, effect)
            return False
        if not self.counter:
            return False

        self.beside.extend(line)
        if effect.new and not _UPKEEP.search(line.body):
            self.items += 1
        if line.kind.lines == 1:
            self.other_phase = True
        return not self.other_phase and self.beside.count >= OVERDUE_LINES / 2

    def _note_step(self, line: Line, effect: LineEffect) -> None:
        if effect.move is not Move.FIRST:
            self.most_lines = max(self.most_lines, self.beside.count)
        if line.position:
            self.counter = line.position.key
        self.beside.end(line)
        self.items = 0
        self.other_phase = False

    def findings(self, job: JobView) -> list[Finding]:
        if self.other_phase or self.items > ITEMS_SHARE * self.beside.count:
            return []
        counter = job.progress.counters.get(self.counter)
        if not counter or counter.advances < STEPS or not counter.unfinished:
            return []
        overdue = self._overdue(counter, job)
        if overdue < 1 / 2:
            return []

        stopped = duration(self.beside.lasted_s)
        summary = f"the job's steps stopped {stopped} ago, and only what ran beside them still logs"
        return [self.beside.finding(kinds.PROGRESS_STALL, strength(overdue, 1), summary)]

    def _overdue(self, counter: Counter, job: JobView) -> float:
        """Return how much of its allowance the next step has used, in time or in lines, whichever is less."""
        allowed_s = max(OVERDUE_S, OVERDUE_GAPS * counter.usual_gap, 2 * allowed_quiet_s(job))
        allowed_lines = max(OVERDUE_LINES, OVERDUE_TIMES_MOST_LINES * self.most_lines)
        return min(self.beside.lasted_s / allowed_s, self.beside.count / allowed_lines)
