"""Finds a job that starts the same work over and over, and is cut short at about the same point each time.

Whatever restarts it hides the fault. The output keeps flowing and its counter keeps moving, but the job never ends.

Example, for the fourth time:

    step 1/500
    ...
    step 37/500
    worker lost; restarting
    step 1/500
"""

from dataclasses import dataclass, field

from runtend.detect.bounded import touch
from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import CounterPosition, Line
from runtend.detect.jobs.progress import LineEffect, Move
from runtend.detect.jobs.rules.rule import JobRule, JobView, Streak, first_to_fail

KEPT_COUNTERS = 8
SUSPECT_RESTARTS = 3
PERSISTENT_RESTARTS = 4
CUT_SHORT_BELOW = 0.6  # Of the whole. A lap that got further counts only if an alarming line ended it.
SAME_POINT_WITHIN = 0.1  # Of the last lap's length, and one step more.
OVER_AFTER_S = 300  # With no restart for this much longer than the loop had lasted, it is over.


@dataclass(slots=True)
class Laps:
    """The passes that one counter has made. A lap ends when the counter falls back."""

    value: float = 0
    done: float | None = None
    total: float = 0
    restarts: Streak = field(default_factory=Streak)
    peak: float = 0  # Where the last lap ended.
    news: int = 0  # The job's count of news when the last lap ended.
    # Whether any other line has come since the counter last moved, and whether an alarming one has.
    interrupted: bool = False
    alarmed: bool = False

    def interrupt(self, line: Line) -> None:
        self.interrupted = True
        if line.matches.alarming:
            self.alarmed = True
        if line.matches.recovery and line.matches.recovery.name == "finished":
            self.done = 1  # A run that stops early and says so was not cut short.

    def restart(self, position: CounterPosition, line: Line, news: int) -> None:
        if self._was_cut_short(position):
            if not self._was_like_the_last(news):
                self.restarts.end()
            self.restarts.extend(line)
        else:
            self.restarts.end()
        self.peak = self.value
        self.news = news

    def _was_cut_short(self, position: CounterPosition) -> bool:
        # Parallel downloads share one counter, which goes back and forth with nothing in between.
        if not self.interrupted or position.total != self.total:
            return False
        ended_early = bool(self.done and self.done < CUT_SHORT_BELOW)
        return self.alarmed or ended_early

    def _was_like_the_last(self, news: int) -> bool:
        if abs(self.value - self.peak) > self._margin:
            return False
        # What is said around the first restart is new, even if it is then said every time.
        return self.restarts.count == 1 or news == self.news

    @property
    def _margin(self) -> float:
        return SAME_POINT_WITHIN * self.peak + 1

    def gets_further_at(self, position: CounterPosition) -> bool:
        return position.values[0] > self.peak + self._margin

    def move_to(self, position: CounterPosition) -> None:
        self.value = position.values[0]
        self.done = position.done
        self.total = position.total
        self.interrupted = False
        self.alarmed = False


@dataclass
class RestartLoop(JobRule):
    NAME = "restart_loop"
    FINDS = "a job that keeps starting over from about the same point"
    EXPECTS_PROGRESS = True

    counters: dict[str, Laps] = field(default_factory=dict)
    latest: str = ""  # The key of the counter that was seen last.
    news: int = 0  # New lines, and steps of other counters. With any between two laps, each lap is other work.

    def read(self, line: Line, effect: LineEffect) -> bool:
        if line.position:
            self._count(line.position, line, effect.move)
            return effect.move is Move.RESTARTED

        if effect.new and not line.matches.alarming:
            self.news += 1
        if self.latest in self.counters:
            self.counters[self.latest].interrupt(line)
        return False

    def _count(self, position: CounterPosition, line: Line, move: Move) -> None:
        laps = touch(self.counters, position.key, Laps, KEPT_COUNTERS)
        self.latest = position.key
        if move is Move.STILL:
            return

        if move is Move.RESTARTED and not position.layout.counts_runs:
            laps.restart(position, line, self.news)
        elif not laps.peak:  # This counter has never fallen back.
            self.news += 1
            laps.restarts.end()
        elif move is Move.WRAPPED or laps.gets_further_at(position):
            laps.restarts.end()
        laps.move_to(position)

    def findings(self, job: JobView) -> list[Finding]:
        found = []
        for laps in self.counters.values():
            restarts = laps.restarts
            is_over = job.clock - restarts.until >= OVER_AFTER_S + restarts.lasted_s
            if restarts.count < SUSPECT_RESTARTS or is_over:
                continue
            summary = f"the job has started over {restarts.count} times, each time from about the same point"
            how_sure = strength(restarts.count, PERSISTENT_RESTARTS)
            evidence = job.last_lines()
            found.append(Finding(kinds.RESTART_LOOP, how_sure, summary, evidence, restarts.since, restarts.source))
        return first_to_fail(found)
