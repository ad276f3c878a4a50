"""The same complaint again and again with nothing new in between, or a wait for a lock that is the job's last word."""

import re
from dataclasses import dataclass, field, replace

from runtend.detect.bounded import touch
from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.progress import LineEffect
from runtend.detect.jobs.rules.rule import JobRule, JobView, Streak
from runtend.text.display import duration

KEPT_COMPLAINTS = 12
SUSPECT_TIMES = 5
SUSPECT_S = 15
LASTING_TIMES = 10
LASTING_S = 40
SLOW_LOOP_S = 300  # A backoff this long counts with fewer repeats.
SILENT_WAIT_S = 45
# These befall every item alike. After a timeout or a rate limit, the retry may have succeeded without a word.
_FOR_ALL_ITEMS = re.compile(
    r"(?i)connection refused|name resolution|is unreachable|unauthori[sz]ed|(?:has|is|token) expired"
)


@dataclass(slots=True)
class Complaint:
    repeats: Streak = field(default_factory=Streak)
    kind: str = kinds.RETRY_LOOP
    summary: str = ""


@dataclass
class RetryLoop(JobRule):
    NAME = "retry_loop"
    FINDS = "the same error again and again, or a long wait for a lock"
    EXPECTS_PROGRESS = True

    complaints: dict[int, Complaint] = field(default_factory=dict)
    waiting: bool = False

    def read(self, line: Line, step: LineEffect) -> bool:
        matches = line.matches
        self.waiting = matches.wait is not None
        if step.new and (line.position or not matches.alarming):
            self.complaints.clear()
        elif matches.alarming:
            if matches.retry and _FOR_ALL_ITEMS.search(line.body):
                subject = line.kind.id
            else:
                subject = step.substance
            complaint = touch(self.complaints, subject, Complaint, KEPT_COMPLAINTS)
            complaint.repeats.extend(line)
            if named := matches.wait or matches.retry:
                complaint.kind = named.kind
                complaint.summary = named.summary
        return matches.alarming

    def findings(self, job: JobView) -> list[Finding]:
        if not self.complaints:
            return []
        allowed_s = job.spec.quiet_for_s or 0
        if repeated := [
            complaint for complaint in self.complaints.values() if complaint.repeats.count >= SUSPECT_TIMES
        ]:
            worst = max(repeated, key=lambda c: (c.kind == kinds.LOCK_WAIT, c.repeats.count, bool(c.summary)))
            times = worst.repeats.count
            lasted_s = worst.repeats.lasted_s
            if lasted_s >= max(SUSPECT_S, allowed_s):
                summary = (
                    f"{worst.summary or 'the job keeps hitting the same error'}: {times} times in {duration(lasted_s)}"
                )
                how_sure = strength(lasted_s, LASTING_S if times >= LASTING_TIMES else SLOW_LOOP_S)
                lines = [worst.repeats.lines[0], *(other.repeats.lines[-1] for other in repeated[-3:])]
                return [
                    replace(worst.repeats.finding(worst.kind, how_sure, summary), evidence=list(dict.fromkeys(lines)))
                ]
        if self.waiting and job.quiet_s >= (allowed_s := max(SILENT_WAIT_S, allowed_s)):
            last = next(reversed(self.complaints.values()))
            summary = f"{last.summary}, and has been for {duration(job.quiet_s)}"
            return [last.repeats.finding(last.kind, strength(job.quiet_s, 2 * allowed_s), summary)]
        return []
