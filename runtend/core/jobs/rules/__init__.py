"""The rules. Each reads lines as they come, keeps bounded state, and says what stands now."""

from dataclasses import dataclass, field

from runtend.core.events import Seconds
from runtend.core.jobs.findings import Finding, Situation
from runtend.core.jobs.rules.failures import Failures
from runtend.core.jobs.rules.metrics import Metrics
from runtend.core.jobs.rules.silence import Silence
from runtend.core.settings import Settings


@dataclass
class Rules:
    metrics: Metrics = field(default_factory=Metrics)
    failures: Failures = field(default_factory=Failures)
    silence: Silence = field(default_factory=Silence)

    def read(self, source: str, line: str, now: Seconds, settings: Settings) -> None:
        self.metrics.read(source, line, now)
        self.failures.read(source, line, now)

    def findings(self, job: Situation) -> list[Finding]:
        return [*self.metrics.findings(job), *self.failures.findings(job), *self.silence.findings(job)]
