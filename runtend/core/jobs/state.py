"""Everything that is remembered about one watch."""

from dataclasses import dataclass, field
from typing import Literal

from runtend.core.events import Ended, Seconds, SourceCondition, Started, Timestamp
from runtend.core.jobs.chart import Chart
from runtend.core.jobs.checks import Verdict
from runtend.core.jobs.commands import is_service
from runtend.core.jobs.endings import ending
from runtend.core.jobs.findings import Finding, Situation, Strength
from runtend.core.jobs.opinion import Opinion
from runtend.core.jobs.rules import Rules
from runtend.core.jobs.tail import Tail


@dataclass
class Source:
    condition: SourceCondition = "ok"
    detail: str = ""
    changed: Seconds = 0
    lines: int = 0
    skipped_bytes: int = 0
    pending: str = ""
    pending_read: bool = False

    @property
    def failing(self) -> bool:
        return self.condition in ("missing", "unreadable")


@dataclass
class Incident:
    finding: Finding
    kinds: list[str]  # The first finding's kind, then those of the symptoms that joined it.
    opened: Seconds
    message: str
    closed: Seconds | None = None


@dataclass
class Watch:
    spec: Started
    # Seconds for which the link has been looking at the job. It stands still while a machine sleeps.
    clock: Seconds = 0
    link_time: Timestamp = 0
    last_output: Seconds | None = None
    sources: dict[str, Source] = field(default_factory=dict)
    gaps: int = 0
    skipped_bytes: int = 0
    tail: Tail = field(default_factory=Tail)
    rules: Rules = field(default_factory=Rules)
    chart: Chart = field(default_factory=Chart)
    suspected: list[str] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    last_incident: Incident | None = None
    notices: dict[str, str] = field(default_factory=dict)  # The message id for each standing cause.
    messages_made: int = 0
    news: str = ""  # What the session's supervisor was last told.
    alarms: list[str] = field(default_factory=list)  # The ids of those that stand.
    asked: Literal["check", "dismiss"] | None = None  # By a person, and not done yet.
    verdict: Verdict | None = None
    checks_made: int = 0
    check_failures: int = 0
    opinion: Opinion = field(default_factory=Opinion)
    fault: str | None = None  # What last went wrong inside the monitor, until a check succeeds.
    contact_lost: bool = False
    ended: Ended | None = None

    @classmethod
    def begin(cls, spec: Started) -> "Watch":
        return cls(spec, link_time=spec.at, messages_made=spec.first_message - 1)

    @property
    def failing_sources(self) -> dict[str, Source]:
        return {name: source for name, source in self.sources.items() if source.failing}

    @property
    def blind(self) -> bool:
        return self.last_output is None or bool(self.failing_sources)

    @property
    def calm(self) -> bool:
        """Whether a short pause in its output would decide nothing."""
        failures, mid_line = self.rules.failures, any(source.pending for source in self.sources.values())
        unsettled = mid_line or failures.doubts or failures.standing or self.suspected or self.incidents
        return not (unsettled or self.failing_sources or self.contact_lost or self.spec.quiet_for_s)

    @property
    def is_service(self) -> bool:
        return self.spec.service or is_service(self.spec.command)

    def wall_time(self, moment: Seconds) -> Timestamp:
        return self.link_time - (self.clock - moment)

    def situation(self) -> Situation:
        return Situation(
            now=self.clock,
            last_output=self.last_output or 0,
            usual_gap=self.rules.silence.usual_gap,
            mid_line=any(source.pending for source in self.sources.values()),
            alive=self.ended is None,
            failed=bool(self.ended and ending(self.ended).outcome not in ("succeeded", "unconfirmed")),
            service=self.is_service,
            readable=bool(self.sources) and not self.failing_sources,
            quiet_for_s=self.spec.quiet_for_s,
            last_lines=self.last_lines(),
        )

    def findings(self) -> list[Finding]:
        return self.rules.findings(self.situation())

    def suspicions(self) -> list[Finding]:
        return [finding for finding in self.findings() if finding.strength < Strength.CERTAIN]

    def last_lines(self) -> list[str]:
        unread = [s.pending for s in self.sources.values() if s.pending and not s.pending_read]
        return [*self.tail.last_lines(5), *unread][-5:]
