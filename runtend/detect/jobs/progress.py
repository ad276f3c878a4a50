"""Whether the work goes on: a counter advances, or a line says something new. Every rule reads this."""

from dataclasses import dataclass, field
from enum import Enum
from statistics import median_high

from runtend.detect.jobs.observations.line import CounterPosition, Line
from runtend.detect.jobs.pace import CounterPace, Mark
from runtend.protocol.events import Seconds

KEPT_COUNTERS = 24
KEPT_LINES = 128
KEPT_GAPS = 15
BURST_S = 2  # Lines closer than this are one burst. The pauses between bursts set the job's rhythm.
AVERAGED_STEPS = 10  # A counter's usual gap is an average over about this many steps.

# Work is counted in new lines. A crash can print dozens of those but no steps, so a step is worth more.
STEP_WORK = 10
MOVED_ON = 100  # After this much work, whatever happened before it is in the past.
TRACE_LINES = 30  # This many lines after an alarming one may be only its details, and are no work.

OPENING_LINES = 12
ROUTINE_WITHIN = 20  # An opening line that comes back within this many, with no trouble between, is no new start.

OVERTAKEN_BY = 2  # Ranks that share a log overtake one another, so their counter can fall by this much.
FINISHED_FROM = 0.9  # Of the whole. A counter's last step is often not shown.


class Move(Enum):
    """What a line shows that its counter has done."""

    NONE = "none"  # The line has no counter.
    FIRST = "first"
    STILL = "still"
    ADVANCED = "advanced"
    WRAPPED = "wrapped"  # It finished, and began again.
    RESTARTED = "restarted"  # It went back without finishing, or the next run of a series began.


@dataclass(slots=True)
class Counter:
    values: list[float]  # With the most significant first, such as the epoch and then the step.
    done: float | None  # The share of the whole, if its lines give one.
    line: str
    moved_at: Seconds
    advances: int = 0
    usual_gap: Seconds = 0
    named: bool = False
    pace: CounterPace | None = None  # If its lines give a total.

    @classmethod
    def first_seen(cls, position: CounterPosition, line: Line) -> "Counter":
        counter = cls(position.values, position.done, line.text, line.now, named=position.layout.named)
        if position.done is not None:
            counter.pace = CounterPace(line.now, position.values[0], Mark(line.now, position.done))
        return counter

    @property
    def unfinished(self) -> bool:
        return self.done is None or self.done < 1

    def follow(self, position: CounterPosition, line: Line) -> Move:
        if position.values <= self.values:
            move = self._move_back(position)
            if move is Move.STILL:
                return move
        elif position.layout.counts_runs:
            move = Move.RESTARTED
        else:
            move = Move.ADVANCED
            self.advances += 1
            gap = line.now - self.moved_at
            self.usual_gap += (gap - self.usual_gap) / min(self.advances, AVERAGED_STEPS)

        if self.pace and position.done is not None:
            self.pace.follow(position.values[0], position.done, line.now)
        self.values = position.values
        self.done = position.done
        self.line = line.text
        self.moved_at = line.now
        return move

    def _move_back(self, position: CounterPosition) -> Move:
        if not self._has_fallen_to(position):
            return Move.STILL
        if self.done is not None and self.done >= FINISHED_FROM:
            return Move.WRAPPED
        return Move.RESTARTED

    def _has_fallen_to(self, position: CounterPosition) -> bool:
        """Return whether the first value that differs has fallen by more than such a counter wavers."""
        for value, before in zip(position.values, self.values, strict=False):
            if value == before:
                continue
            if value <= 1:
                return True
            if position.layout.named:
                return before - value > OVERTAKEN_BY
            return value <= before / 2  # With no name it may be a score, such as 93/100, that goes up and down.
        return False


@dataclass(slots=True)
class LineEffect:
    """What one line adds to the job's progress."""

    move: Move
    moved: bool  # The line has a counter, which is new or does not stand still.
    new: bool  # It says something that the recent lines did not.
    substance: int  # A hash of what it says, or 0 if its counter moved.
    stale_s: Seconds  # The time since the last new line.
    work: int  # All that the job has done, with this line.
    starts_over: bool  # The job says its opening lines again, as each run of a shell loop or a sweep does.


@dataclass
class JobProgress:
    counters: dict[str, Counter] = field(default_factory=dict)  # The one that was seen most recently is last.
    recent: dict[int, bool] = field(default_factory=dict)  # The substances of the latest lines, as an ordered set.
    loss: str | None = None  # The latest, as it was printed.
    work: int = 0
    new_at: Seconds = 0
    repeats: int = 0  # Lines since the last new one.
    longest_repeat_s: Seconds = 0  # The longest that repeats have gone on for, and then given way to work.
    gaps: list[Seconds] = field(default_factory=list)
    lines: int = 0
    alarm_line: int = 0  # The number of the last alarming line, or 0 if there has been none.
    # For each kind of opening line, the number of the line at which it was last seen, or 0 once it is routine.
    openings: dict[int, int] = field(default_factory=dict)

    @property
    def latest(self) -> Counter | None:
        return next(reversed(self.counters.values()), None)

    @property
    def usual_gap(self) -> Seconds:
        if not self.gaps:
            return 0
        return median_high(self.gaps)

    def note_gap(self, gap: Seconds) -> None:
        if gap >= BURST_S:
            self.gaps.append(round(gap, 1))
            del self.gaps[:-KEPT_GAPS]

    def note_skipped(self) -> None:
        """After skipped output, the next lines are not the job's first, so saying one again is no new start."""
        self.lines = max(self.lines, OPENING_LINES)

    def read(self, line: Line) -> LineEffect:
        move = Move.NONE
        moved = False
        if line.position:
            move = self._count(line.position, line)
            moved = move is not Move.STILL

        if moved:
            substance = 0
            new = True
        else:
            substance = line.substance()
            new = self._remember(substance)
        # A loss with few digits comes back to earlier values by chance, so any change of it is new.
        if line.loss is not None and line.loss != self.loss:
            self.loss = line.loss
            new = True

        if new:
            self._note_new(line, move)
        else:
            self.repeats += 1

        self.lines += 1
        if line.matches.alarming:
            self.alarm_line = self.lines
        starts_over = self._starts_over(line, move)
        return LineEffect(move, moved, new, substance, line.now - self.new_at, self.work, starts_over)

    def _count(self, position: CounterPosition, line: Line) -> Move:
        counter = self.counters.pop(position.key, None)
        if counter:
            self.counters[position.key] = counter
            return counter.follow(position, line)

        self.counters[position.key] = Counter.first_seen(position, line)
        if len(self.counters) > KEPT_COUNTERS:
            del self.counters[next(iter(self.counters))]
        return Move.FIRST

    def _remember(self, substance: int) -> bool:
        """Put a line's substance last among the recent ones, and return whether it is new to them."""
        was_known = self.recent.pop(substance, False)
        self.recent[substance] = True
        if len(self.recent) > KEPT_LINES:
            del self.recent[next(iter(self.recent))]
        return not was_known

    def _note_new(self, line: Line, move: Move) -> None:
        if self.repeats:
            self.longest_repeat_s = max(self.longest_repeat_s, line.now - self.new_at)
        self.new_at = line.now
        self.repeats = 0

        follows_an_alarm = self.alarm_line > 0 and self.lines - self.alarm_line < TRACE_LINES
        if move is Move.ADVANCED or line.loss:
            self.work += STEP_WORK
        elif not line.matches.alarming and not follows_an_alarm:
            self.work += 1

    def _starts_over(self, line: Line, move: Move) -> bool:
        if line.matches.alarming:
            return False
        if line.position:
            return line.position.layout.counts_runs and move is Move.RESTARTED

        kind = line.kind.id
        if kind not in self.openings:
            if self.lines <= OPENING_LINES and not self.alarm_line and line.body[:1].isalnum():
                self.openings[kind] = self.lines
            return False

        seen_at = self.openings[kind]
        if not seen_at:
            return False
        is_routine = self.alarm_line < seen_at and self.lines - seen_at <= ROUTINE_WITHIN
        if is_routine:
            self.openings[kind] = 0
            return False
        self.openings[kind] = self.lines
        return True
