"""What a rule is, and what it may know."""

from dataclasses import dataclass, field
from typing import ClassVar, Protocol

from runtend.detect.findings import Finding, Strength
from runtend.detect.jobs.history.baselines import Baseline
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.progress import Progress, Step
from runtend.protocol.events import Scheduled, Seconds, Started
from runtend.protocol.samples import Sample

KEPT_SERIES = 96  # Of each rule that follows metrics.
PAUSE_S = 3  # A program that handles an error, or goes on by itself, has said so by then.


class JobView(Protocol):
    """Times are on the watch's own clock."""

    spec: Started
    clock: Seconds
    baseline: Baseline | None
    scheduled: Scheduled | None

    @property
    def current_sample(self) -> Sample | None: ...
    @property
    def progress(self) -> Progress: ...
    @property
    def quiet_s(self) -> Seconds: ...
    @property
    def alive(self) -> bool: ...
    @property
    def failed(self) -> bool: ...
    @property
    def is_service(self) -> bool: ...
    @property
    def readable(self) -> bool: ...
    @property
    def mid_line(self) -> bool: ...
    @property
    def reads_keys(self) -> bool: ...
    def last_lines(self, count: int = 5) -> list[str]: ...


class Rule:
    """A dataclass that reads each line, keeps bounded state, and says what stands now."""

    # A service may go quiet, retry and get nowhere, and so may a job that has ended.
    EXPECTS_PROGRESS: ClassVar[bool] = False
    READS_ONLY_METRICS: ClassVar[bool] = False  # Other lines are then kept from it.

    def read(self, line: Line, step: Step) -> bool:
        """Whether a finding may have begun with this line, or may with a short pause after it."""
        return False

    def read_sample(self, sample: Sample, now: Seconds) -> None:
        """Samples come when something has changed, and otherwise only now and then."""

    def findings(self, job: JobView) -> list[Finding]:
        raise NotImplementedError


@dataclass(slots=True)
class Streak:
    """Lines in a row that have something wrong with them."""

    count: int = 0
    since: Seconds = 0
    until: Seconds = 0
    source: str = ""
    lines: list[str] = field(default_factory=list)  # The last good line, the first bad ones, and the latest.

    def extend(self, line: Line) -> None:
        if not self.count:
            self.since = line.now
            self.source = line.source
        self.count = self.count + 1
        self.until = line.now
        self.lines[3:] = [line.text]

    def end(self, good: Line | None = None) -> None:
        self.count = 0
        if good:
            self.lines = [good.text]
        else:
            self.lines = []

    @property
    def lasted_s(self) -> Seconds:
        return self.until - self.since

    def finding(self, kind: str, strength: Strength, summary: str) -> Finding:
        return Finding(kind, strength, summary, list(dict.fromkeys(self.lines)), self.since, self.source)


def first(findings: list[Finding]) -> list[Finding]:
    """Of several ranks or files with the same fault, the first to fail is the one to look at."""
    if findings:
        return [min(findings, key=lambda finding: (-finding.strength, finding.since))]
    return findings


def on_rank(series: str) -> str:
    rank = series.partition("#")[2].partition(" ")[0]
    if rank.isdecimal():
        return f", first on rank {rank}"
    return ""
