"""A job that is hung while a side thread still logs: its steps stop part way, and only what ran beside them goes on."""

import re
from dataclasses import dataclass, field

from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.progress import LineEffect, Move
from runtend.detect.jobs.rules.rule import JobRule, JobView, Streak
from runtend.text.display import duration

STEPS = 5
LINES = 60
FLOOR_S = 90
TIMES_USUAL = 10
# A side thread may say something new each time, but then it measures, or keeps something alive.
_UPKEEP = re.compile(r"(?i)\d\.\d|heartbeat|alive|monitor|stat(?:s|us)|metric|health|lease|poll|\bgc\b|\bping")


@dataclass
class SideThread(JobRule):
    NAME = "side_thread"
    FINDS = "steps that have stopped while another thread still logs"
    EXPECTS_PROGRESS = True

    counter: str = ""
    beside: Streak = field(default_factory=Streak)  # The lines since the last step.
    items: int = 0  # Those of them that may each be a piece of work.
    most_beside: int = 0
    other_phase: bool = False  # A new kind of line has come since.

    def read(self, line: Line, step: LineEffect) -> bool:
        if step.moved or (line.loss and step.new):
            if step.move is not Move.FIRST:
                self.most_beside = max(self.most_beside, self.beside.count)
            if line.position:
                self.counter = line.position.key
            self.other_phase = False
            self.beside.end(line)
            self.items = 0
        elif self.counter:
            self.beside.extend(line)
            self.items += step.new and not _UPKEEP.search(line.body)
            self.other_phase |= line.kind.lines == 1
        return not self.other_phase and 2 * self.beside.count >= LINES

    def findings(self, job: JobView) -> list[Finding]:
        beside = self.beside
        counter = job.progress.counters.get(self.counter)
        if self.other_phase or not counter or counter.advances < STEPS or not counter.unfinished:
            return []
        stopped_s = beside.lasted_s
        allowed_s = max(FLOOR_S, 2 * TIMES_USUAL * counter.usual_gap, 2 * (job.spec.quiet_for_s or 0))
        overdue = min(stopped_s / allowed_s, beside.count / max(LINES, TIMES_USUAL * self.most_beside))
        if overdue < 0.5 or 4 * self.items > beside.count:
            return []
        summary = f"the job's steps stopped {duration(stopped_s)} ago, and only what ran beside them still logs"
        return [beside.finding(kinds.PROGRESS_STALL, strength(overdue, 1), summary)]
