"""A job that has said nothing for far longer than it usually does."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median_high

from runtend.core.events import Seconds
from runtend.core.jobs.findings import Finding, Situation, Strength
from runtend.core.text import duration

FLOOR_S = 600
TIMES_USUAL = 10
BURST_S = 2  # Lines closer than this are one burst; the pauses between bursts set the job's rhythm.
KEPT_GAPS = 15


@dataclass
class Silence:
    gaps: list[Seconds] = field(default_factory=list)

    @property
    def usual_gap(self) -> Seconds:
        return median_high(self.gaps or [0])

    def note_gap(self, gap: Seconds) -> None:
        if gap >= BURST_S:
            self.gaps = [*self.gaps[1 - KEPT_GAPS :], round(gap, 1)]

    def findings(self, job: Situation) -> Iterator[Finding]:
        if job.service or not job.alive or not job.readable:
            return
        allowed = job.quiet_for_s or max(FLOOR_S, TIMES_USUAL * self.usual_gap)
        if job.quiet_s <= allowed:
            return
        persisted = job.quiet_s > allowed + min(allowed / 10, 60)
        yield Finding(
            "silence",
            Strength.PERSISTENT if persisted else Strength.SUSPECT,
            f"no output for {duration(job.quiet_s)}, past the {duration(allowed)} allowed for this job",
            since=job.last_output,
            evidence=job.last_lines,
        )
