"""Whether the work goes on: a counter advances, or a line says something new. Every rule reads this."""

from dataclasses import dataclass, field
from enum import Enum
from statistics import median_high

from runtend.detect.jobs.observations.line import Line, Position
from runtend.protocol.events import Seconds

KEPT_COUNTERS = 24
KEPT_LINES = 128
KEPT_GAPS = 15
BURST_S = 2  # Lines closer than this are one burst; the pauses between bursts set the job's rhythm.
OPENING_LINES = 12
ROUTINE_WITHIN = 20  # An opening line that comes back this soon, with no trouble in between, is no new start.
# Work is counted in new lines. A crash can print dozens of those, but no steps.
TRACE_LINES = 30  # These many lines after an alarming one may be only its details.
STEP_WORK = 10
MOVED_ON = 100


class Move(Enum):
    NONE = "none"
    FIRST = "first"
    STILL = "still"
    ADVANCED = "advanced"
    WRAPPED = "wrapped"  # It finished, and began again.
    RESTARTED = "restarted"  # It went back without finishing, or the next run of a series began.


@dataclass(slots=True)
class Counter:
    values: list[float]
    done: float | None
    line: str
    moved_at: Seconds
    advances: int = 0
    usual_gap: Seconds = 0

    @property
    def unfinished(self) -> bool:
        return (self.done or 0) < 1


@dataclass(slots=True)
class LineEffect:
    """What one line adds."""

    move: Move
    moved: bool
    new: bool  # It says something that the recent lines did not.
    substance: int  # 0 if a counter moved.
    stale_s: Seconds  # Since the last line that did.
    work: int  # All that the job has done, with this line.
    starts_over: bool  # The job says its opening lines again, as each run of a shell loop or a sweep does.


@dataclass
class JobProgress:
    counters: dict[str, Counter] = field(default_factory=dict)  # The most recently seen is last.
    recent: dict[int, int] = field(default_factory=dict)  # The substance of the latest lines.
    loss: str | None = None
    work: int = 0
    new_at: Seconds = 0
    repeats: int = 0  # Lines since the last new one.
    longest_repeat_s: Seconds = 0  # The longest that repeats have gone on for, and then given way to work.
    gaps: list[Seconds] = field(default_factory=list)
    lines: int = 0
    alarm_line: int = 0
    openings: dict[int, int] = field(default_factory=dict)  # By kind, the line it was last seen at. 0 once routine.

    @property
    def latest(self) -> Counter | None:
        return next(reversed(self.counters.values()), None)

    @property
    def usual_gap(self) -> Seconds:
        return median_high(self.gaps or [0])

    def note_gap(self, gap: Seconds) -> None:
        if gap >= BURST_S:
            self.gaps = [*self.gaps[1 - KEPT_GAPS :], round(gap, 1)]

    def note_skipped(self) -> None:
        """The next lines are not the job's first, so saying one of them again is no new start."""
        self.lines = max(self.lines, OPENING_LINES)

    def read(self, line: Line) -> LineEffect:
        if line.position:
            move = self._count(line, line.position)
        else:
            move = Move.NONE
        moved = move is not Move.NONE and move is not Move.STILL
        if moved:
            substance = 0
        else:
            substance = line.substance()
        new = moved or self._is_new(substance)
        if line.loss is not None:  # One with few digits comes back to the same values by chance.
            new = new or line.loss != self.loss
            self.loss = line.loss
        if new:
            if self.repeats:
                self.longest_repeat_s = max(self.longest_repeat_s, line.now - self.new_at)
            self.new_at = line.now
            self.repeats = 0
            if move is Move.ADVANCED or line.loss:
                self.work += STEP_WORK
            elif not (line.matches.alarming or 0 < self.alarm_line > self.lines - TRACE_LINES):
                self.work += 1
        else:
            self.repeats += 1
        return LineEffect(move, moved, new, substance, line.now - self.new_at, self.work, self._starts_over(line, move))

    def _is_new(self, substance: int) -> bool:
        """The same step with a new loss is work. The same bar with a new clock is not."""
        new = self.recent.pop(substance, None) is None
        self.recent[substance] = 1
        if len(self.recent) > KEPT_LINES:
            del self.recent[next(iter(self.recent))]
        return new

    def _count(self, line: Line, position: Position) -> Move:
        known = self.counters.pop(position.key, None)
        counter = self.counters[position.key] = known or Counter(position.values, position.done, line.text, line.now)
        if not known:
            if len(self.counters) > KEPT_COUNTERS:
                del self.counters[next(iter(self.counters))]
            return Move.FIRST
        move = _move(counter, position)
        if move is Move.STILL:
            return move
        if move is Move.ADVANCED:
            counter.advances += 1
            counter.usual_gap += (line.now - counter.moved_at - counter.usual_gap) / min(counter.advances, 10)
        counter.values = position.values
        counter.done = position.done
        counter.line = line.text
        counter.moved_at = line.now
        return move

    def _starts_over(self, line: Line, move: Move) -> bool:
        self.lines += 1
        if line.matches.alarming:
            self.alarm_line = self.lines
            return False
        if line.position:
            return line.position.layout.counts_runs and move is Move.RESTARTED
        before = self.openings.get(line.kind.id)
        if before is None and self.lines <= OPENING_LINES and not self.alarm_line and line.body[:1].isalnum():
            self.openings[line.kind.id] = self.lines
        if not before:
            return False
        routine = self.alarm_line < before and self.lines - before <= ROUTINE_WITHIN
        if routine:
            self.openings[line.kind.id] = 0
        else:
            self.openings[line.kind.id] = self.lines
        return not routine


def _move(counter: Counter, position: Position) -> Move:
    if position.values > counter.values:
        if position.layout.counts_runs:
            return Move.RESTARTED
        return Move.ADVANCED
    now, before = next(((a, b) for a, b in zip(position.values, counter.values, strict=False) if a != b), (0, 0))
    # Ranks that share a log overtake one another, and a score such as 93/100 goes up and down.
    if now == before or (now > 1 and (before - now <= 2 if position.layout.named else now > before / 2)):
        return Move.STILL
    if (counter.done or 0) >= 0.9:
        return Move.WRAPPED
    return Move.RESTARTED
