"""What a rule is, and what it may know."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import ClassVar, Protocol

from runtend.detect.findings import Finding
from runtend.detect.rule_settings import NamedRule, S
from runtend.detect.sessions.observations.replies import Reply, Request
from runtend.detect.sessions.observations.steps import Step
from runtend.detect.sessions.observations.todos import TodoList
from runtend.detect.sessions.progress import SessionProgress
from runtend.detect.sessions.waiting import Waiting
from runtend.protocol.settings import SupervisorSettings

SHOWN = 5  # Lines of evidence.


class Boundary(Enum):
    TURN_ENDED = auto()
    TURN_CANCELLED = auto()
    CALL_CANCELLED = auto()
    COMPACTED = auto()
    NOTIFIED = auto()  # The host told the agent something, such as that a job has ended.
    LIST_ADVANCED = auto()


Observation = Step | Reply | Request | Boundary


class Agent(Protocol):
    events: int
    yielded: bool
    todos: TodoList
    waiting: Waiting

    @property
    def progress(self) -> SessionProgress: ...


class SessionRule(NamedRule[S]):
    """A dataclass that says what stands now, from the steps in `SessionProgress` or from bounded state of its own."""

    ADVICE: ClassVar[str]  # A way to think about it, and never a fix.
    # Most patterns are not told after a turn has ended, since the person's next message would void them.
    SPANS_TURNS: ClassVar[bool] = False

    def read(self, seen: Observation, agent: Agent) -> None:
        """For a rule that keeps state. It sees polls too."""

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        raise NotImplementedError

    def is_due(self, agent: Agent, settings: SupervisorSettings) -> bool:
        return self.SPANS_TURNS or not agent.yielded

    def told(self, agent: Agent, settings: SupervisorSettings) -> None:
        """The model has seen this rule's steer."""

    def goes_on(self, agent: Agent, told_at: int, standing: list[str]) -> bool:
        """Whether a steer was in vain. One loop giving way to another is no end of it."""
        return any(kind != "stalled_list" for kind in standing)


def show(steps: Sequence[Step]) -> list[str]:
    return [step.describe() for step in steps[-SHOWN:]]


def attempts(steps: Sequence[Step]) -> int:
    """Calls that were made at once are one attempt, since the model had seen none of their results."""
    return len({step.batch for step in steps})
