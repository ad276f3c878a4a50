"""Whether the job is getting anywhere: a stall, a restart loop, a rate that collapsed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from statistics import median

from runtend.core.events import Seconds
from runtend.core.jobs.findings import Finding, Situation, Strength, excerpt, strength
from runtend.core.jobs.rules.counters import Position, position, printed_rate
from runtend.core.jobs.rules.line import Line
from runtend.core.text import duration

KEPT_COUNTERS = 24
KEPT_NOTES = 128
STALL_S = 30
STALL_AT_START_S = 300
STALL_LINES = 5
RESTARTS = 3
RATE_SAMPLES = 15
COLLAPSE = 10
SLOW_READINGS = 10
SLOW_S = 45


class Move(Enum):
    NONE = "none"
    FIRST = "first"
    STILL = "still"
    ADVANCED = "advanced"
    WRAPPED = "wrapped"  # It finished, and began again.
    RESTARTED = "restarted"  # It went back without finishing, or the next run of a series began.


@dataclass(frozen=True, slots=True)
class Step:
    """What one line adds."""

    move: Move
    news: bool  # It says something that the recent lines did not.
    position: Position | None = None


@dataclass(slots=True)
class Counter:
    values: list[float]
    done: float | None
    line: str
    source: str
    moved_at: Seconds
    substance: int = 0
    advances: int = 0
    usual_gap: Seconds = 0
    # Where it last fell back from, how often in a row it has done so there, and since when.
    peak: list[float] = field(default_factory=list)
    restarts: int = 0
    restarting_since: Seconds = 0
    notes_at_restart: int = 0
    rates: list[float] = field(default_factory=list)
    fast_line: str = ""
    slow: int = 0
    slow_since: Seconds = 0


@dataclass
class Progress:
    counters: dict[str, Counter] = field(default_factory=dict)  # The most recently seen is last.
    notes: dict[int, int] = field(default_factory=dict)  # The substance of recent lines that count nothing.
    new_notes: int = 0
    news_at: Seconds = 0
    stale_lines: int = 0
    stale_counts: int = 0
    alarm_at: Seconds = -1

    @property
    def latest(self) -> str | None:
        return next(reversed(self.counters), None)

    def counts_for(self, strand: str) -> bool:
        return any(key.startswith(f"{strand} ") for key in self.counters)

    def read(self, line: Line) -> Step:
        # "Attempt 3/10" counts failures, not work.
        found = None if "retry" in line.matches or "wait" in line.matches else position(line)
        step = self._count(line, found) if found else Step(Move.NONE, self._is_new(line))
        if line.alarming:
            self.alarm_at = line.now
        if step.news:
            self.news_at, self.stale_lines, self.stale_counts = line.now, 0, 0
        else:
            self.stale_lines += 1
            self.stale_counts += found is not None
        return step

    def findings(self, job: Situation) -> Iterator[Finding]:
        if job.service or not job.alive or not self.latest:
            return
        counter = self.counters[self.latest]
        yield from self._stall(counter, job)
        for counter in self.counters.values():
            if counter.restarts >= RESTARTS and job.now - counter.moved_at < STALL_AT_START_S:
                summary = f"the job has started over {counter.restarts} times, each time from about the same point"
                lasting = Strength.PERSISTENT if counter.restarts > RESTARTS else Strength.SUSPECT
                yield Finding(
                    "restart_loop", lasting, summary, counter.restarting_since, job.last_lines, counter.source
                )
            slow_s = counter.moved_at - counter.slow_since
            if counter.slow >= SLOW_READINGS and slow_s >= SLOW_S and job.now - counter.moved_at < STALL_AT_START_S:
                summary = f"the job has run at under a tenth of its usual speed for {duration(slow_s)}"
                lines = [counter.fast_line, counter.line]
                yield Finding(
                    "slowdown", strength(slow_s, 2 * SLOW_S), summary, counter.slow_since, lines, counter.source
                )

    def _stall(self, counter: Counter, job: Situation) -> Iterator[Finding]:
        stalled_s = job.last_output - self.news_at
        allowed_s = max(
            STALL_S if counter.advances > 1 else STALL_AT_START_S, 10 * counter.usual_gap, job.quiet_for_s or 0
        )
        # Once a bar is left behind, repeated lines are more likely polling for something else.
        redrawn = self.stale_counts >= STALL_LINES
        if redrawn and (counter.done or 0) < 1 and stalled_s >= allowed_s:
            summary = f"output keeps coming, but nothing has advanced for {duration(stalled_s)}"
            lines = list(dict.fromkeys([counter.line, *job.last_lines[-2:]]))
            yield Finding(
                "progress_stall", strength(stalled_s, 2 * allowed_s), summary, self.news_at, lines, counter.source
            )

    def _is_new(self, line: Line) -> bool:
        substance = line.substance(strict=line.alarming or self.stale_lines > 0)
        new = self.notes.pop(substance, None) is None
        self.notes[substance] = 1
        if len(self.notes) > KEPT_NOTES:
            del self.notes[next(iter(self.notes))]
        self.new_notes += new
        return new

    def _count(self, line: Line, found: Position) -> Step:
        counter = self.counters.pop(found.key, None)
        if counter is None:
            self.counters[found.key] = Counter(found.values, found.done, excerpt(line.text), line.source, line.now)
            if len(self.counters) > KEPT_COUNTERS:
                del self.counters[next(iter(self.counters))]
            return Step(Move.FIRST, True, found)
        self.counters[found.key] = counter
        move = _move(counter, found)
        if move is Move.STILL:
            # The same step with a new loss is work. The same bar with a new clock is not.
            substance = 0 if found.moving is not None else line.substance(strict=True)
            news, counter.substance = bool(found.moving) or substance != counter.substance, substance
            return Step(move, news, found)
        if move is Move.ADVANCED:
            self._advance(counter, line, found)
        elif found.counts_runs:
            self.new_notes += 1
        else:
            self._go_back(counter, line, move)
        counter.values, counter.done, counter.moved_at, counter.line = (
            found.values,
            found.done,
            line.now,
            excerpt(line.text),
        )
        return Step(move, True, found)

    def _advance(self, counter: Counter, line: Line, found: Position) -> None:
        gap = line.now - counter.moved_at
        counter.advances += 1
        counter.usual_gap += (gap - counter.usual_gap) / min(counter.advances, 10)
        if not counter.peak or found.values[0] > counter.peak[0] * 1.1 + 1:
            counter.restarts = 0
            self.new_notes += not counter.peak  # An outer counter that rises makes an inner one's restart normal.
        rate = printed_rate(line) if "/" in line.body else None
        if rate is None and found.named and len(found.values) == 1 and gap > 0:
            rate = (found.values[0] - counter.values[0]) / gap
        if rate:
            _note_rate(counter, rate, line.now)

    def _go_back(self, counter: Counter, line: Line, move: Move) -> None:
        same_place = bool(counter.peak) and abs(counter.values[0] - counter.peak[0]) <= 0.1 * counter.peak[0] + 1
        cut_short = self.alarm_at >= counter.moved_at or (counter.done or 1) < 0.6
        if move is Move.RESTARTED and cut_short:
            again = (
                same_place
                and counter.restarts
                and (counter.restarts == 1 or self.new_notes == counter.notes_at_restart)
            )
            counter.restarts = counter.restarts + 1 if again else 1
            counter.restarting_since = counter.restarting_since if again else line.now
        else:
            counter.restarts = 0
        counter.peak, counter.notes_at_restart = counter.values, self.new_notes
        counter.rates, counter.slow = [], 0


def _move(counter: Counter, found: Position) -> Move:
    if found.values > counter.values:
        return Move.RESTARTED if found.counts_runs else Move.ADVANCED
    now, before = next(((a, b) for a, b in zip(found.values, counter.values, strict=False) if a != b), (0, 0))
    # Ranks that share a log overtake one another, and a score such as 93/100 goes up and down.
    if now == before or (now > 1 and (before - now <= 2 if found.named else now > before / 2)):
        return Move.STILL
    return Move.WRAPPED if (counter.done or 0) >= 0.9 else Move.RESTARTED


def _note_rate(counter: Counter, rate: float, now: Seconds) -> None:
    rates = counter.rates
    if len(rates) == RATE_SAMPLES and rate * COLLAPSE < max(rates) and rate * COLLAPSE < median(rates):
        counter.slow_since = counter.slow_since if counter.slow else now
        counter.slow += 1
        return
    counter.slow = 0
    # Later samples are sparse, so that a gradual decline cannot become the new normal at once.
    if len(rates) < RATE_SAMPLES or counter.advances % 10 == 0:
        counter.rates, counter.fast_line = [*rates[1 - RATE_SAMPLES :], float(f"{rate:.3g}")], counter.line
