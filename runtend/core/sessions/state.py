"""Everything that is remembered about one session."""

import hashlib
from dataclasses import dataclass, field
from typing import Literal

from runtend.core.events import Timestamp
from runtend.core.jobs.checks import Verdict
from runtend.core.memory.harvest import Memory
from runtend.core.sessions.findings import Finding
from runtend.core.sessions.rules import cycles, edits, failures
from runtend.core.sessions.rules.todos import TodoList
from runtend.core.sessions.rules.waiting import Waiting
from runtend.core.sessions.steps import Step
from runtend.core.settings import SupervisorSettings

WINDOW = 64  # Four laps of the longest cycle.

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
class Opinion:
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
    request: str = ""
    steps: list[Step] = field(default_factory=list)
    fresh_from: int = 0  # Steps before this event do not count: the person has spoken since.
    bookkeeping: int = 0  # A hash of the last such call, which counts as a step only if it is made again.
    last_call: int = 0  # The event of this turn's latest call.
    exit_codes: bool = False
    yielded: bool = False
    ended: bool = False
    standing_back: int = 0  # Calls still to go, after the host's own word about repeats.
    todos: TodoList = field(default_factory=TodoList)
    waiting: Waiting = field(default_factory=Waiting)
    memory: Memory = field(default_factory=Memory)
    told_parent: list[str] = field(default_factory=list)
    pending: Steer | None = None
    withdrawn: Steer | None = None
    steers: list[Steer] = field(default_factory=list)  # Those that count.
    messages_made: int = 0
    suspicion: Finding | None = None  # What the judge is being asked about.
    opinion: Opinion | None = None
    judge_tokens: int = 0
    stuck: str | None = None  # The firmest pattern that stands.
    fault: str | None = None

    @property
    def activity(self) -> Literal["working", "idle", "ended"]:
        return "ended" if self.ended else "idle" if self.yielded or not self.events else "working"

    @property
    def fresh_steps(self) -> list[Step]:
        return [step for step in self.steps if step.number >= self.fresh_from]

    def new_message_id(self) -> str:
        self.messages_made += 1
        # With its start in the id, a session whose state has expired cannot repeat an id.
        return f"s-{hashlib.sha256(f'{self.id} {self.began}'.encode()).hexdigest()[:8]}.{self.messages_made}"

    def findings(self, settings: SupervisorSettings) -> list[Finding]:
        """Those that stand now, the firmest and most telling first."""
        steps = self.fresh_steps
        found = [
            self.waiting.finding(settings.dead_job),
            failures.failure_streak(steps, settings.failure_streak),
            cycles.cycle(steps, settings.cycle),
            edits.same_check(steps, settings.same_check),
            edits.edit_revert(steps, settings.edit_revert),
            failures.same_obstacle(steps, settings.same_obstacle),
            cycles.nothing_new(steps, settings.nothing_new),
            self.todos.finding(settings.stalled_list),
        ]
        switched_on = [finding for finding in found if finding and settings.rules[finding.kind].enabled]
        return sorted(switched_on, key=lambda finding: -finding.strength)
