"""The same trouble again and again, with nothing new in between. Steady polling has no trouble in it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from runtend.core.events import Seconds
from runtend.core.jobs.findings import Finding, Situation, Strength, excerpt
from runtend.core.jobs.rules.line import Line
from runtend.core.jobs.rules.progress import Step
from runtend.core.text import duration

KEPT_LOOPS = 12
SUSPECT_TIMES, SUSPECT_S = 5, 15
LASTING_TIMES, LASTING_S = 10, 40
SLOW_LOOP_S = 300  # A backoff this long counts with fewer repeats.
FAILING = "retry_loop", "the job keeps hitting the same error"


@dataclass(slots=True)
class Loop:
    kind: str
    summary: str
    source: str
    since: Seconds
    first: str
    last: str = ""
    until: Seconds = 0
    times: int = 0


@dataclass
class Repetition:
    loops: dict[int, Loop] = field(default_factory=dict)

    def read(self, line: Line, step: Step) -> None:
        if not line.alarming:
            if step.news:
                self.loops.clear()
            return
        if step.position and step.news:
            self.loops.clear()  # Work that goes on, with a complaint on the same line.
            return
        subject = line.substance(strict=True)
        if not (loop := self.loops.pop(subject, None)):
            named = line.matches.get("wait") or line.matches.get("retry")
            kind, summary = (named.kind, named.summary) if named else FAILING
            loop = Loop(kind, summary, line.source, line.now, excerpt(line.text))
        loop.times, loop.until, loop.last = loop.times + 1, line.now, excerpt(line.text)
        self.loops[subject] = loop
        if len(self.loops) > KEPT_LOOPS:
            del self.loops[next(iter(self.loops))]

    def findings(self, job: Situation) -> Iterator[Finding]:
        repeated = [loop for loop in self.loops.values() if loop.times >= SUSPECT_TIMES]
        if job.service or not job.alive or not repeated:
            return
        loop = max(repeated, key=lambda loop: (loop.kind == "lock_wait", loop.times, loop.summary != FAILING[1]))
        lasted_s = loop.until - loop.since
        if lasted_s < max(SUSPECT_S, job.quiet_for_s or 0):
            return
        lasting = lasted_s >= (LASTING_S if loop.times >= LASTING_TIMES else SLOW_LOOP_S)
        yield Finding(
            loop.kind,
            Strength.PERSISTENT if lasting else Strength.SUSPECT,
            f"{loop.summary}: {loop.times} times in {duration(lasted_s)}",
            loop.since,
            list(dict.fromkeys([loop.first, *(other.last for other in repeated[-3:]), loop.last])),
            loop.source,
        )
