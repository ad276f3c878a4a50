"""All that is worked out from a watch's lines. It is a cache: with another version, it is rebuilt from the watch."""

from dataclasses import dataclass, field

from runtend.detect.findings import Finding
from runtend.detect.jobs.judge.novelty import Novelty
from runtend.detect.jobs.observations.line import Line, LineParser
from runtend.detect.jobs.observations.trends import Trends
from runtend.detect.jobs.progress import Progress
from runtend.detect.jobs.rules import Rules
from runtend.detect.jobs.rules.rule import JobView
from runtend.protocol.events import Seconds
from runtend.protocol.samples import Sample
from runtend.text.signatures import Table

VERSION = 1  # Raise it when a field below, or of a rule, changes its meaning.


@dataclass
class Detection:
    version: int = 0
    parser: LineParser = field(default_factory=LineParser)
    progress: Progress = field(default_factory=Progress)
    trends: Trends = field(default_factory=Trends)
    novelty: Novelty = field(default_factory=Novelty)
    rules: Rules = field(default_factory=Rules)
    alert: bool = False  # A rule may have something to say after the last line.
    rebuilt_at_work: int | None = None

    @property
    def current(self) -> bool:
        return self.version == VERSION

    def read(self, source: str, text: str, now: Seconds, table: Table) -> Line:
        line = self.parser.parse(source, text, now, table)
        step = self.progress.read(line)
        if line.readings:
            self.trends.read(line)
        alert = False
        has_metrics = bool(line.readings)
        for rule in self.rules.by_name().values():
            if (has_metrics or not rule.READS_ONLY_METRICS) and rule.read(line, step):
                alert = True
        self.alert = alert
        return line

    def read_sample(self, sample: Sample, now: Seconds) -> None:
        for rule in self.rules.by_name().values():
            rule.read_sample(sample, now)

    def findings(self, job: JobView) -> list[Finding]:
        must_progress = job.alive and not job.is_service
        found = []
        for rule in self.rules.by_name().values():
            if must_progress or not rule.EXPECTS_PROGRESS:
                found += rule.findings(job)
        return found

    @property
    def knows_the_past(self) -> bool:
        """Just after a rebuild, a finding that is missing may only have been forgotten."""
        return self.rebuilt_at_work is None or self.progress.work > self.rebuilt_at_work
