"""A job whose processes all wait for something that is not coming: a deadlock, a lock, a full pipe, a keystroke."""

from dataclasses import dataclass, replace

from runtend.detect.findings import Finding, Strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.rules.rule import JobRule, JobView
from runtend.protocol.events import Seconds
from runtend.protocol.hangs import INPUT, UNSEEN_S, Hang, diagnose
from runtend.protocol.sample_text import place, process_name, stack_line, wait_words
from runtend.protocol.samples import Sample
from runtend.text.display import duration

FOREGROUND_S = 6
_NEVER_MEANT = ("stopped", "futex", "full_pipe")  # `--quiet-for` excuses every other wait.


@dataclass
class Hung(JobRule):
    NAME = "hung"
    FINDS = "processes that all wait for something that is not coming"
    EXPECTS_PROGRESS = True

    cause: str = ""
    since: Seconds = 0
    counts_s: Seconds | None = None
    counted_from: Seconds = 0

    def read_sample(self, sample: Sample, now: Seconds) -> None:
        if not (hang := diagnose(sample)):
            self.cause = ""
            return
        cause = f"{hang.process.pid} {hang.wait.on} {hang.wait.what}"
        if cause != self.cause:
            self.cause = cause
            self.since = now
            self.counted_from = now
        if hang.counts_s != self.counts_s:
            self.counts_s = hang.counts_s
            self.counted_from = now

    def findings(self, job: JobView) -> list[Finding]:
        if not self.cause or not (sample := job.current_sample) or not (hang := diagnose(sample)):
            return []
        if job.spec.foreground and hang.counts_s and hang.wait.on in INPUT:  # An agent that waits types nothing.
            hang = replace(hang, suspect_s=FOREGROUND_S, counts_s=FOREGROUND_S)
        blocked_s = min(job.clock - self.since, job.quiet_s)
        if hang.wait.on in _NEVER_MEANT:
            excused_s = 0
        else:
            excused_s = job.spec.quiet_for_s or 0
        if blocked_s < max(hang.suspect_s, excused_s):
            return []
        counts = hang.counts_s is not None and min(job.clock - self.counted_from, blocked_s) >= hang.counts_s
        if hang.wait.on in INPUT:
            kind = kinds.WAITING_FOR_INPUT
        else:
            kind = kinds.HUNG
        evidence = [*job.last_lines(3), *map(stack_line, sample.stacks[:5])]
        if counts:
            how_sure = Strength.PERSISTENT
        else:
            how_sure = Strength.SUSPECT
        return [Finding(kind, how_sure, _summary(hang, sample, blocked_s), evidence, job.clock - blocked_s)]


def _summary(hang: Hang, sample: Sample, blocked_s: Seconds) -> str:
    if hang.wait.on == "unknown" or hang.counts_s == UNSEEN_S:
        return f"the job has used no CPU and printed nothing for {duration(blocked_s)}{place(sample)}"
    doing = f"{process_name(hang.process)} has been {wait_words(hang.wait)}"
    if hang.wait.on == "futex" and hang.counts_s:
        doing = f"deadlock: every thread waits with no timeout; {process_name(hang.process)} has been blocked on a lock"
    return f"{doing} for {duration(blocked_s)}{place(sample)}"
