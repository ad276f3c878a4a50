"""A job that has fallen to under a tenth of its usual speed, as when it begins to swap."""

from dataclasses import dataclass, field
from statistics import median

from runtend.detect.bounded import touch
from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.progress import LineEffect, Move
from runtend.detect.jobs.rules.rule import JobRule, JobView, Streak, first_to_fail
from runtend.protocol.events import Seconds
from runtend.text.display import duration

KEPT_COUNTERS = 8
SAMPLES = 15
COLLAPSE = 10
READINGS = 10
SUSPECT_S = 45
LEFT_BEHIND_S = 300


@dataclass(slots=True)
class Speed:
    rates: list[float] = field(default_factory=list)
    usual: float = 0
    readings: int = 0
    slow: Streak = field(default_factory=Streak)
    value: float = 0
    at: Seconds = 0


@dataclass
class Slowdown(JobRule):
    NAME = "slowdown"
    FINDS = "a job that has fallen to under a tenth of its usual speed"
    EXPECTS_PROGRESS = True

    speeds: dict[str, Speed] = field(default_factory=dict)

    def read(self, line: Line, step: LineEffect) -> bool:
        if not (position := line.position) or step.move is Move.STILL:
            return False
        if step.move is not Move.ADVANCED:
            self.speeds.pop(position.key, None)
            return False
        speed = touch(self.speeds, position.key, Speed, KEPT_COUNTERS)
        if line.layout.rates:
            rate = line.rates[0]
        else:
            rate = 0
        if not rate and position.layout.named and len(position.values) == 1 and line.now > speed.at > 0:
            rate = (position.values[0] - speed.value) / (line.now - speed.at)
        speed.value = position.values[0]
        speed.at = line.now
        if 0 < rate * COLLAPSE < speed.usual:
            speed.slow.extend(line)
        elif rate:
            speed.slow.end(line)
            speed.readings += 1
            # Later samples are sparse, so that a gradual decline cannot become the new normal at once.
            if speed.readings <= SAMPLES or speed.readings % 10 == 0:
                speed.rates = [*speed.rates[1 - SAMPLES :], float(f"{rate:.3g}")]
                if len(speed.rates) == SAMPLES:
                    speed.usual = median(speed.rates)
                else:
                    speed.usual = 0
        return speed.slow.count >= READINGS

    def findings(self, job: JobView) -> list[Finding]:
        found = []
        for speed in self.speeds.values():
            slow = speed.slow
            if slow.count >= READINGS and slow.lasted_s >= SUSPECT_S and job.clock - slow.until < LEFT_BEHIND_S:
                summary = f"the job has run at under a tenth of its usual speed for {duration(slow.lasted_s)}"
                found.append(slow.finding(kinds.SLOWDOWN, strength(slow.lasted_s, 2 * SUSPECT_S), summary))
        return first_to_fail(found)
