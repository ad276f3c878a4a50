"""A server or a watch mode in an agent's foreground: it has settled, and the agent would wait for it for ever."""

from dataclasses import dataclass

from runtend.detect.findings import Finding, Strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.endless import why_endless
from runtend.detect.jobs.rules.rule import JobRule, JobView
from runtend.protocol.events import Seconds
from runtend.protocol.samples import IDLE_CORES, Sample
from runtend.text.commands import follows_output

SETTLED_S = 7


@dataclass
class NeverReturns(JobRule):
    NAME = "never_returns"
    FINDS = "a server or a watch mode that holds an agent's foreground"

    idle_since: Seconds | None = None

    def read_sample(self, sample: Sample, now: Seconds) -> None:
        if sample.cores >= IDLE_CORES:
            self.idle_since = None
        elif self.idle_since is None:
            self.idle_since = now

    def findings(self, job: JobView) -> list[Finding]:
        spec = job.spec
        sample = job.current_sample
        if not spec.foreground or not sample or self.idle_since is None or spec.not_service:
            return []
        settled_s = job.clock - self.idle_since
        if not follows_output(spec.command):  # That is never quiet, and is no nearer its end for it.
            settled_s = min(settled_s, job.quiet_s)
        if settled_s < SETTLED_S or not (endless := why_endless(spec.command, sample)):
            return []
        if endless.strength is Strength.CERTAIN:
            will = "will"
        else:
            will = "may"
        summary = f"this command {will} not return by itself: {endless.reason}"
        return [Finding(kinds.NEVER_RETURNS, endless.strength, summary, job.last_lines(), job.clock - settled_s)]
