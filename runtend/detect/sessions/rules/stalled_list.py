"""Finds turn after turn that ends with open to-do items, none of which is begun, finished or dropped.

Either the agent is stuck and does not say so, or its list misleads whoever reads it.

Example: five turns in a row end with "migrate the schema" still pending, and nothing done in them.

A list is often left behind while the work goes on. So the count starts again when files change, a turn brings several
new results, or the person asks for something else. A turn that ends waiting for a job does not count.
"""

from dataclasses import dataclass

from runtend.detect.findings import Finding, Strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.observations.replies import UserRequest
from runtend.detect.sessions.observations.steps import Change, Step
from runtend.detect.sessions.rules.rule import SHOWN, STALLED_LIST, Agent, Boundary, Observation, SessionRule
from runtend.protocol.settings import SupervisorSettings

RESULTS_OF_WORK = 3


@dataclass
class StalledList(SessionRule[RepeatSettings]):
    NAME = STALLED_LIST
    FINDS = "turns in which the to-do list does not move"
    DEFAULTS = RepeatSettings(times=5)
    ADVICE = "Update the list truthfully: mark what is done, drop what no longer applies, name what blocks you."
    SPANS_TURNS = True

    # These two are about the turn under way.
    new_results: int = 0
    polled_last: bool = False

    def read(self, seen: Observation, agent: Agent) -> None:
        match seen:
            case Step():
                self._read_step(seen, agent)
            case UserRequest(is_new=True, is_brief=False):
                agent.todos.restart()
            case Boundary.TURN_ENDED:
                waits = agent.waiting.busy or self.polled_last
                if agent.todos.open_items and not waits:
                    agent.todos.stalled_turns += 1
                self._forget_turn()
            case Boundary.TURN_CANCELLED:
                self._forget_turn()

    def _read_step(self, step: Step, agent: Agent) -> None:
        self.polled_last = step.is_poll
        if step.change is Change.RESULT and not step.is_poll:
            self.new_results += 1
        if step.change is Change.FILES or self.new_results >= RESULTS_OF_WORK:
            agent.todos.restart()

    def _forget_turn(self) -> None:
        self.new_results = 0
        self.polled_last = False

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        turns = agent.todos.stalled_turns
        if turns < self.settings_in(settings).times:
            return None
        summary = f"{turns} turns have ended with open TODO items and no advance"
        return Finding(self.NAME, Strength.CERTAIN, summary, agent.todos.open_items[:SHOWN])

    def is_due(self, agent: Agent, settings: SupervisorSettings) -> bool:
        turns_since_told = agent.todos.stalled_turns - agent.todos.told_at_turn
        return turns_since_told >= self.settings_in(settings).times

    def told(self, agent: Agent, settings: SupervisorSettings) -> None:
        agent.todos.told_at_turn = agent.todos.stalled_turns

    def goes_on(self, agent: Agent, told_at: int, standing: list[str]) -> bool:
        return self.NAME in standing
