"""A job that starts the same work over and over, and is cut short at about the same point each time."""

from dataclasses import dataclass, field

from runtend.detect.bounded import touch
from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line, Position
from runtend.detect.jobs.progress import LineEffect, Move
from runtend.detect.jobs.rules.rule import JobRule, JobView, Streak, first_to_fail

KEPT_COUNTERS = 8
RESTARTS = 3
LEFT_BEHIND_S = 300


@dataclass(slots=True)
class Laps:
    value: float = 0
    done: float | None = None
    total: float = 0
    peak: float = 0  # Where it last fell back from.
    restarts: Streak = field(default_factory=Streak)
    # Since the counter last moved:
    interrupted: bool = False
    alarmed: bool = False
    news: int = 0  # Of the job's, at the last restart.


@dataclass
class RestartLoop(JobRule):
    NAME = "restart_loop"
    FINDS = "a job that keeps starting over from about the same point"
    EXPECTS_PROGRESS = True

    counters: dict[str, Laps] = field(default_factory=dict)
    news: int = 0  # New lines and steps of other counters. With any between two laps, each lap is other work.
    latest: str = ""

    def read(self, line: Line, step: LineEffect) -> bool:
        if line.position:
            self._count(touch(self.counters, line.position.key, Laps, KEPT_COUNTERS), line.position, line, step)
            self.latest = line.position.key
            return step.move is Move.RESTARTED
        self.news += step.new and not line.matches.alarming
        if laps := self.counters.get(self.latest):
            laps.interrupted, laps.alarmed = True, laps.alarmed or line.matches.alarming
            if line.matches.recovery and line.matches.recovery.name == "finished":
                laps.done = 1  # A run that stops early and says so was not cut short.
        return False

    def _count(self, laps: Laps, position: Position, line: Line, step: LineEffect) -> None:
        if step.move is Move.STILL:
            return
        if step.move is Move.RESTARTED and not position.layout.counts_runs:
            # Parallel downloads share one counter, which goes back and forth with nothing in between.
            cut_short = laps.interrupted and position.total == laps.total and (laps.alarmed or (laps.done or 1) < 0.6)
            same_lap = abs(laps.value - laps.peak) <= 0.1 * laps.peak + 1
            if not (cut_short and same_lap and (laps.restarts.count == 1 or laps.news == self.news)):
                laps.restarts.end()
            if cut_short:
                laps.restarts.extend(line)
            laps.peak = laps.value
            laps.news = self.news
        elif not laps.peak or position.values[0] > 1.1 * laps.peak + 1 or step.move is Move.WRAPPED:
            self.news += not laps.peak
            laps.restarts.end()
        laps.value = position.values[0]
        laps.done = position.done
        laps.total = position.total
        laps.interrupted = laps.alarmed = False

    def findings(self, job: JobView) -> list[Finding]:
        found = []
        for laps in self.counters.values():
            again = laps.restarts
            if again.count >= RESTARTS and job.clock - again.until < LEFT_BEHIND_S + again.lasted_s:
                summary = f"the job has started over {again.count} times, each time from about the same point"
                how_sure = strength(again.count, RESTARTS + 1)
                found.append(
                    Finding(kinds.RESTART_LOOP, how_sure, summary, job.last_lines(), again.since, again.source)
                )
        return first_to_fail(found)
