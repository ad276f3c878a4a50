"""A rate of zero while there is work to do: `0.0 tokens/s, Running: 19 reqs`. With none to do, a server is idle."""

from dataclasses import dataclass, field

from runtend.detect.bounded import touch
from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.observations.names import Role
from runtend.detect.jobs.progress import LineEffect, Move
from runtend.detect.jobs.rules.rule import JobRule, JobView, Streak, first_to_fail
from runtend.text.display import duration

KEPT_KINDS = 8
READINGS = 10
SUSPECT_S = 30


@dataclass(slots=True)
class Meter:
    zeros: Streak = field(default_factory=Streak)
    has_moved: bool = False
    has_backlog: bool = False


@dataclass
class ZeroRate(JobRule):
    NAME = "zero_rate"
    FINDS = "a rate of zero while there is work to do"

    meters: dict[int, Meter] = field(default_factory=dict)  # By kind of line.

    def read(self, line: Line, step: LineEffect) -> bool:
        if not (line.layout.rates or self.meters):
            return False
        if step.new:  # A slow rate may be printed as 0.0, and other work may go on beside it.
            for meter in self.meters.values():
                if not meter.has_backlog:
                    meter.zeros.end()
        if step.move is Move.ADVANCED:
            self.meters.clear()
        elif rates := line.rates:
            meter = touch(self.meters, line.kind.id, Meter, KEPT_KINDS)
            backlog = [reading.value for reading in line.readings if reading.role is Role.BACKLOG]
            meter.has_moved, meter.has_backlog = meter.has_moved or any(rates), any(backlog)
            if any(rates) or (backlog and not any(backlog)):
                meter.zeros.end(line)
            else:
                meter.zeros.extend(line)
                return True
        return False

    def findings(self, job: JobView) -> list[Finding]:
        found = []
        for meter in self.meters.values():
            zeros = meter.zeros
            if (
                zeros.count >= READINGS
                and job.alive
                and (meter.has_backlog or (meter.has_moved and not job.is_service))
            ):
                allowed_s = max(SUSPECT_S, 2 * job.progress.longest_repeat_s * (not meter.has_backlog))
                if zeros.lasted_s >= (allowed_s := max(allowed_s, job.spec.quiet_for_s or 0)):
                    waiting = ", though work is waiting" * meter.has_backlog
                    summary = f"the job's rate has been zero for {duration(zeros.lasted_s)}{waiting}"
                    found.append(zeros.finding(kinds.PROGRESS_STALL, strength(zeros.lasted_s, 2 * allowed_s), summary))
        return first_to_fail(found)
