"""What Slurm or a container engine says: it will never start, it keeps restarting, or time is too short."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from runtend.detect.findings import Finding, Strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.progress import LineEffect, Move
from runtend.detect.jobs.rules.rule import JobRule, JobView
from runtend.protocol.events import Scheduled, Seconds
from runtend.text.display import brief, duration

RESTARTS = 3
WITHIN_S = 600
GATHER_S = 60  # For the other tasks of an array that fail alike.
PACE_OVER_S = 120
TOO_SLOW = 1.25
_HELD = re.compile("(?i)held|hold")


@dataclass
class Scheduler(JobRule):
    NAME = "scheduler"
    FINDS = "a scheduled job or container that cannot start, restarts, fails in part or will run out of time"

    restarts: int | None = None
    restarted: list[Seconds] = field(default_factory=list)
    failed_at: Seconds | None = None
    paces: dict[str, tuple[Seconds, float]] = field(default_factory=dict)  # By counter: when it had done how much.

    def read_scheduled(self, state: Scheduled, now: Seconds) -> None:
        if self.restarts is None:
            new = 0
        else:
            new = min(state.restarts - self.restarts, RESTARTS)
        self.restarts, self.restarted = state.restarts, [*self.restarted, *[now] * new][-RESTARTS:]
        if new > 0:
            self.paces = {}
        if state.failures and self.failed_at is None:
            self.failed_at = now

    def read(self, line: Line, step: LineEffect) -> bool:
        if self.restarts is not None and (position := line.position) and position.done is not None:
            if step.move in (Move.WRAPPED, Move.RESTARTED):
                self.paces.pop(position.key, None)
            elif step.move is Move.ADVANCED and len(self.paces) < 8:  # The first step is often the slowest by far.
                self.paces.setdefault(position.key, (line.now, position.done))
        return False

    def findings(self, job: JobView) -> list[Finding]:
        if not (state := job.scheduled) or not job.alive:
            return []
        found = [*self._standing(state, job), *self._too_slow(state, job)]
        evidence = [*job.last_lines(3), *filter(None, [state.unhealthy])]
        return [Finding(kind, how_sure, summary, evidence, job.clock) for kind, how_sure, summary in found]

    def _standing(self, state: Scheduled, job: JobView) -> Iterator[tuple[str, Strength, str]]:
        name = brief(job.spec.scheduler, 80)
        recent = [at for at in self.restarted if job.clock - at < WITHIN_S]
        if state.hopeless and _HELD.search(f"{state.state} {state.reason}"):
            words = f"{name} will not start until someone releases it: {brief(state.reason or state.state, 100)}"
            yield kinds.NEVER_STARTS, Strength.CERTAIN, words
        elif state.hopeless:
            yield kinds.NEVER_STARTS, Strength.CERTAIN, f"{name} can never start: {brief(state.reason, 100)}"
        if len(recent) >= RESTARTS:
            yield kinds.RESTART_LOOP, Strength.CERTAIN, f"{name} keeps restarting: {state.restarts} times so far"
        elif recent and not state.hopeless and state.restart_loses_work:
            yield kinds.REQUEUED, Strength.CERTAIN, f"{name} was preempted or requeued, and starts over"
        if state.unhealthy is not None:
            yield kinds.UNHEALTHY, Strength.CERTAIN, f"{name} is failing its health check"
        if self.failed_at is not None and job.clock - self.failed_at >= GATHER_S:
            yield kinds.TASKS_FAILED, Strength.CERTAIN, f"in {name}, {brief(state.failures, 200)}"

    def _too_slow(self, state: Scheduled, job: JobView) -> Iterator[tuple[str, Strength, str]]:
        if state.left_s is None or state.waiting or state.tasks > 1:
            return
        needs_s = [
            (1 - counter.done) * (counter.moved_at - began) / (counter.done - done)
            for key, (began, done) in self.paces.items()
            if (counter := job.progress.counters.get(key)) and counter.done and counter.done > done
            if counter.moved_at - began >= PACE_OVER_S and counter.advances >= 5
        ]
        if needs_s and (need_s := max(needs_s)) > state.left_s:
            if need_s > TOO_SLOW * state.left_s + 30:
                how_sure = Strength.PERSISTENT
            else:
                how_sure = Strength.SUSPECT
            words = f"at its present rate the job needs another {duration(need_s)}"
            yield kinds.TIME_LIMIT, how_sure, f"{words}, and its time limit leaves {duration(state.left_s)}"
