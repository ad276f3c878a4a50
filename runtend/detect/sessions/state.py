"""Everything that is remembered about one session."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, Literal

from runtend.detect.findings import Finding
from runtend.detect.memory.harvest import Memory
from runtend.detect.sessions.detection import SessionDetection
from runtend.detect.sessions.observations.steps import StepRecord
from runtend.detect.sessions.observations.todos import TodoList
from runtend.detect.sessions.person import Person
from runtend.detect.sessions.progress import SessionProgress
from runtend.detect.sessions.rules.rule import SessionRule
from runtend.detect.sessions.waiting import Waiting
from runtend.protocol.checks import Verdict
from runtend.protocol.events import Seconds, Timestamp
from runtend.protocol.feedback import Wrong
from runtend.protocol.settings import SupervisorSettings

KEPT_STEPS = 32

Outcome = Literal["ended", "continued"]


@dataclass
class Steer:
    id: str
    kind: str
    summary: str
    at: Timestamp
    event: int
    outcome: Outcome | None = None  # Whether the pattern was still there a while after it.


@dataclass
class JudgedSuspicion:
    """The judge's latest word on a suspicion."""

    verdict: Verdict
    kind: str
    event: int


@dataclass
class Session:
    id: str
    began: Timestamp = 0
    now: Timestamp = 0  # The link's clock at the latest event.
    events: int = 0
    missed: int = 0
    tokens: int = 0
    request: str = ""
    spoken_to: tuple[Timestamp, int] | None = None  # When the person last spoke, and the tokens used by then.
    waited_by_then_s: Seconds = 0
    over_budget: bool = False  # Since then, and that has been told.
    steps: list[StepRecord] = field(default_factory=list)
    fresh_from: int = 0  # Steps before this event do not count: the person has spoken since.
    detection: SessionDetection = field(default_factory=SessionDetection)
    exit_codes: bool = False
    yielded: bool = False
    ended: bool = False
    standing_back: int = 0  # Calls still to go, after the host's own word about repeats.
    todos: TodoList = field(default_factory=TodoList)
    waiting: Waiting = field(default_factory=Waiting)
    person: Person = field(default_factory=Person)
    memory: Memory = field(default_factory=Memory)
    told_parent: list[str] = field(default_factory=list)
    told_person: bool = False  # That it has ignored all its steers.
    wrong: list[Wrong] = field(default_factory=list)
    pending: Steer | None = None
    withdrawn: Steer | None = None
    steers: list[Steer] = field(default_factory=list)  # Those that count.
    messages_made: int = 0
    suspicion: Finding | None = None  # What the judge is being asked about.
    advice: JudgedSuspicion | None = None
    persisting_since: Timestamp | None = None  # Since when some suspicion has persisted.
    judge_tokens: int = 0
    stuck: str | None = None  # The firmest pattern that stands.
    stuck_since: Timestamp | None = None
    trouble: str = ""  # That pattern, in words.
    evidence: str = ""  # The latest line that shows it.
    fault: str | None = None

    @property
    def activity(self) -> Literal["working", "idle", "ended"]:
        if self.ended:
            return "ended"
        if self.yielded or not self.events:
            return "idle"
        return "working"

    @property
    def progress(self) -> SessionProgress:
        return self.detection.progress

    @property
    def rules(self) -> dict[str, SessionRule[Any]]:
        return self.detection.rules.by_name()

    def has_ignored_its_steers(self, settings: SupervisorSettings) -> bool:
        return bool(self.steers) and len(self.steers) >= settings.max_steers and self.steers[-1].outcome == "continued"

    def rebuild_detection(self) -> None:
        self.detection = SessionDetection.rebuilt([step for step in self.steps if step.number >= self.fresh_from])

    def new_message_id(self) -> str:
        self.messages_made += 1
        # With its start in the id, a session whose state has expired cannot repeat an id.
        return f"s-{hashlib.sha256(f'{self.id} {self.began}'.encode()).hexdigest()[:8]}.{self.messages_made}"

    def findings(self, settings: SupervisorSettings) -> list[Finding]:
        """Return the findings that stand now, the firmest and most telling first."""
        standing = []
        for rule in self.detection.rules:
            if not rule.settings_in(settings).enabled:
                continue
            finding = rule.finding(self, settings)
            if finding and not self.was_rated_wrong(finding.kind, finding.evidence):
                standing.append(finding)
        return sorted(standing, key=lambda finding: -finding.strength)

    def was_rated_wrong(self, kind: str, evidence: list[str]) -> bool:
        return any(wrong.covers(kind, evidence) for wrong in self.wrong)
