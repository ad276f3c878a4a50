"""The agent is started again and again, and each time says nothing and calls nothing.

A turn with no reply at all may be one that the host did not describe, so it counts for less, and not at all while
`stalled_list` can judge it.
"""

from dataclasses import dataclass

from runtend.detect.findings import Finding, Strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.observations.replies import Reply, Request
from runtend.detect.sessions.observations.steps import Step
from runtend.detect.sessions.rules.rule import Agent, Boundary, Observation, SessionRule
from runtend.protocol.settings import SupervisorSettings

MORE_WITHOUT_REPLIES = 2


@dataclass
class EmptyTurns(SessionRule[RepeatSettings]):
    NAME = "empty_turns"
    FINDS = "turns with nothing in them"
    DEFAULTS = RepeatSettings(times=6)
    ADVICE = "Something keeps restarting you. Take the next step, or say that the work is done or what blocks it."
    SPANS_TURNS = True

    replies: int = 0
    turns: int = 0
    acted: bool = False  # In this turn.

    def read(self, seen: Observation, agent: Agent) -> None:
        match seen:
            case Reply(shown=""):
                self.replies += 1
            case Boundary.TURN_ENDED:
                self.turns = self.turns + (not self.acted and not agent.todos.items)
                self.acted = False
            case Request(is_new=True) | Boundary.NOTIFIED | Boundary.TURN_CANCELLED:
                self.replies = 0
                self.turns = 0
            case Step() | Reply() | Boundary.LIST_ADVANCED:
                self.replies = 0
                self.turns = 0
                self.acted = True

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        if (
            max(self.replies, self.turns - MORE_WITHOUT_REPLIES) < self.settings_in(settings).times
            or agent.waiting.busy
        ):
            return None
        summary = f"{max(self.replies, self.turns)} turns in a row have had no words and no call"
        return Finding(self.NAME, Strength.CERTAIN, summary, [])
