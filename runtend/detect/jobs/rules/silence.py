"""A job that has said nothing for far longer than it usually does. Being busy buys it time, but a hung rank spins."""

from dataclasses import dataclass

from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.history.baselines import ENOUGH_RUNS
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.progress import LineEffect
from runtend.detect.jobs.rules.rule import JobRule, JobView
from runtend.protocol.events import Seconds
from runtend.protocol.hangs import SILENCE_S
from runtend.protocol.sample_text import activity, place, stack_line
from runtend.protocol.samples import Sample
from runtend.text.display import duration

SHORTEST_S = 60  # For a job that is long overdue.
TIMES_USUAL = 10
BUSY_TIMES = 2
MAX_BUSY_DELAY_S = 1800


@dataclass
class Silence(JobRule):
    NAME = "silence"
    FINDS = "a job that is silent for far longer than usual"
    EXPECTS_PROGRESS = True

    busy_s: Seconds = 0  # Since the last line, and up to `busy_from`.
    busy_from: Seconds | None = None

    def read(self, line: Line, step: LineEffect) -> bool:
        if self.busy_from is not None:
            self.busy_from = line.now
        self.busy_s = 0
        return False

    def read_sample(self, sample: Sample, now: Seconds) -> None:
        self.busy_s = self._busy_until(now)
        if sample.busy:
            self.busy_from = now
        else:
            self.busy_from = None

    def findings(self, job: JobView) -> list[Finding]:
        if (quiet_s := job.quiet_s) <= (job.spec.quiet_for_s or SHORTEST_S) or not job.readable:
            return []
        allowed_s = job.spec.quiet_for_s or max(_floor_s(job), TIMES_USUAL * job.progress.usual_gap)
        counted_s = quiet_s - min(self._busy_until(job.clock), BUSY_TIMES * allowed_s, MAX_BUSY_DELAY_S)
        if counted_s <= allowed_s:
            return []
        summary = f"no output for {duration(quiet_s)}, past the {duration(allowed_s)} allowed for this job"
        if job.baseline:
            summary += f", whose earlier runs took {duration(job.baseline.usual_s)}"
        evidence = job.last_lines()
        if sample := job.current_sample:
            summary += f"; {activity(sample)}{place(sample)}"
            if sample.stacks:
                evidence = [*evidence[-3:], *map(stack_line, sample.stacks[:5])]
        how_sure = strength(counted_s, allowed_s + min(allowed_s / 10, 60))
        return [Finding(kinds.SILENCE, how_sure, summary, evidence, job.clock - quiet_s)]

    def _busy_until(self, now: Seconds) -> Seconds:
        return self.busy_s + (0 if self.busy_from is None else now - self.busy_from)


def _floor_s(job: JobView) -> Seconds:
    if not (baseline := job.baseline):
        return SILENCE_S
    overdue = len(baseline.runs) >= ENOUGH_RUNS and job.clock > 3 * baseline.longest_s
    return max(SHORTEST_S if overdue else SILENCE_S, (3 if overdue else 1.5) * baseline.longest_silence_s)
