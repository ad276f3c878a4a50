"""The rules. Each reads lines as they come, keeps bounded state, and says what stands now."""

from dataclasses import dataclass, field

from runtend.core.jobs.findings import Finding, Situation
from runtend.core.jobs.rules.failures import Failures
from runtend.core.jobs.rules.line import Line
from runtend.core.jobs.rules.metrics import Metrics
from runtend.core.jobs.rules.openings import Openings
from runtend.core.jobs.rules.progress import Progress
from runtend.core.jobs.rules.repetition import Repetition
from runtend.core.jobs.rules.silence import Silence
from runtend.core.jobs.rules.waiting import Waiting


@dataclass
class Rules:
    progress: Progress = field(default_factory=Progress)
    openings: Openings = field(default_factory=Openings)
    metrics: Metrics = field(default_factory=Metrics)
    failures: Failures = field(default_factory=Failures)
    repetition: Repetition = field(default_factory=Repetition)
    waiting: Waiting = field(default_factory=Waiting)
    silence: Silence = field(default_factory=Silence)

    def read(self, line: Line) -> None:
        counter = self.progress.latest
        step = self.progress.read(line)
        starts_over = self.openings.starts_over(line, step)
        self.metrics.read(line, step)
        self.failures.read(line, step, counter, starts_over, self.progress.counts_for)
        self.repetition.read(line, step)
        self.waiting.read(line)

    def findings(self, job: Situation) -> list[Finding]:
        rules = (self.metrics, self.failures, self.repetition, self.progress, self.waiting, self.silence)
        return [finding for rule in rules for finding in rule.findings(job)]
