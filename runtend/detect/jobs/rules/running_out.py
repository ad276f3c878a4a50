"""Memory or disk that the job takes at a steady rate, and will soon have none of."""

from dataclasses import dataclass, field

from runtend.detect.findings import Finding, Strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.progress import LineEffect, Move
from runtend.detect.jobs.rules.rule import JobRule, JobView
from runtend.protocol.events import Seconds
from runtend.protocol.samples import Room, Sample
from runtend.text.display import brief, duration, size

# Only the lowest reading of each period counts, so a leak shows under any sawtooth that is shorter than one.
PERIODS_S = (12, 120, 1200)
RISES = 5
HORIZON_S = 4 * 3600
# A job that shows no steps may be loading something, so it must have taken three quarters of its room, and not half.
WHILE_LOADING = 1 / 3


@dataclass
class Climb:
    """Periods in a row in which the job's lowest use was higher than in the one before."""

    floors: list[tuple[Seconds, int, int]] = field(default_factory=list)  # The first and the latest: when, own, free.
    lowest: tuple[Seconds, int, int] | None = None  # Of the period under way.
    period: int = 0
    peak: int = 0
    earlier_peak: int = 0  # It has come down from this before.

    def read(self, room: Room, now: Seconds, period_s: Seconds) -> None:
        if (period := int(now // period_s)) != self.period and (lowest := self.lowest):
            if self.floors and lowest[1] > self.floors[-1][1]:
                self.floors = [self.floors[0], *self.floors[1:][1 - RISES :], lowest]
            else:
                self.floors, self.earlier_peak = [lowest], self.peak
            self.lowest = None
        if not self.lowest or room.own < self.lowest[1]:
            self.lowest = now, room.own, room.free
        self.period, self.peak = period, max(self.peak, room.own)

    def rate(self, room: Room) -> float | None:
        """In bytes a second, if the climb is steady, goes on, and comes out of what is free."""
        if len(self.floors) <= RISES or not self.earlier_peak < self.floors[-1][1] <= room.own:
            return None
        (began, first, free), (before, lower, _), (latest, own, free_now) = (self.floors[at] for at in (0, -3, -1))
        average = (own - first) / (latest - began)
        lately = (own - lower) / (latest - before)
        if lately >= 0.85 * average and free - free_now >= (own - first) / 2:
            return lately
        return None


@dataclass
class Resource:
    name: str = ""
    climbs: list[Climb] = field(default_factory=list)

    def read(self, room: Room, now: Seconds) -> None:
        if room.name != self.name or not self.climbs:
            self.name, self.climbs = room.name, [Climb() for _ in PERIODS_S]
        for climb, period_s in zip(self.climbs, PERIODS_S, strict=True):
            climb.read(room, now, period_s)


@dataclass
class RunningOut(JobRule):
    NAME = "running_out"
    FINDS = "memory or disk that will soon run out"

    memory: Resource = field(default_factory=Resource)
    disk: Resource = field(default_factory=Resource)
    wrapped_at: Seconds = -1  # When a counter last began again, which shows that its end is not the job's.

    def read(self, line: Line, step: LineEffect) -> bool:
        if step.move is Move.WRAPPED:
            self.wrapped_at = line.now
        return False

    def read_sample(self, sample: Sample, now: Seconds) -> None:
        for resource, room in ((self.memory, sample.memory), (self.disk, sample.disk)):
            if room:
                resource.read(room, now)

    def findings(self, job: JobView) -> list[Finding]:
        if not (sample := job.current_sample):
            return []
        followed = (
            (kinds.MEMORY_RUNNING_OUT, self.memory, sample.memory),
            (kinds.DISK_RUNNING_OUT, self.disk, sample.disk),
        )
        found = (self._finding(kind, resource, room, job) for kind, resource, room in followed if room)
        return list(filter(None, found))

    def _finding(self, kind: str, resource: Resource, room: Room, job: JobView) -> Finding | None:
        found = []
        for climb in resource.climbs:
            if not (rate := climb.rate(room)):
                continue
            since = climb.floors[0][0]
            left_s = room.free / rate
            soon_s = min((job.clock - since) * self._share(job, since, left_s), HORIZON_S)
            if left_s <= 1.5 * soon_s:  # The margin keeps a forecast that wavers from being told twice.
                summary = (
                    f"{brief(room.name, 80)} will run out in about {duration(left_s)}: the job has been taking "
                    f"{size(rate * 60)} a minute for {duration(job.clock - since)}, and {size(room.free)} is left"
                )
                if left_s <= soon_s:
                    how_sure = Strength.PERSISTENT
                else:
                    how_sure = Strength.SUSPECT
                found.append(Finding(kind, how_sure, summary, job.last_lines(3), since))
        return max(found, key=lambda finding: finding.strength, default=None)

    def _share(self, job: JobView, since: Seconds, left_s: Seconds) -> float:
        """How much time may be left, as a share of the climb so far."""
        counter = job.progress.latest
        if not counter or counter.advances < RISES or counter.moved_at < since:
            return WHILE_LOADING
        if counter.done and self.wrapped_at < since:
            to_go_s = counter.advances * counter.usual_gap * (1 - counter.done) / counter.done
            if to_go_s < left_s:
                return 0
            return 1
        return 1
