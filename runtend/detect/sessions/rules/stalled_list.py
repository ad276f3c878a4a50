"""Turn after turn ends with open TODO items, and none is begun, finished or dropped.

A list is often left behind while the work goes on. So the count starts again when files change, a turn brings several
new results, or the person asks for something else. A turn that ends waiting for a job does not count.
"""

from dataclasses import dataclass

from runtend.detect.findings import Finding, Strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.observations.replies import Request
from runtend.detect.sessions.observations.steps import Change, Step
from runtend.detect.sessions.rules.rule import SHOWN, Agent, Boundary, Observation, SessionRule
from runtend.protocol.settings import SupervisorSettings

RESULTS_OF_WORK = 3


@dataclass
class StalledList(SessionRule[RepeatSettings]):
    NAME = "stalled_list"
    FINDS = "turns in which the to-do list does not move"
    DEFAULTS = RepeatSettings(times=5)
    ADVICE = "Update the list truthfully: mark what is done, drop what no longer applies, name what blocks you."
    SPANS_TURNS = True

    # Of this turn.
    new_results: int = 0
    polled_last: bool = False

    def read(self, seen: Observation, agent: Agent) -> None:
        match seen:
            case Step():
                self.new_results += seen.change is Change.RESULT and not seen.is_poll
                self.polled_last = seen.is_poll
                if seen.change is Change.FILES or self.new_results >= RESULTS_OF_WORK:
                    agent.todos.restart()
            case Request(is_new=True, is_brief=False):
                agent.todos.restart()
            case Boundary.TURN_ENDED | Boundary.TURN_CANCELLED:
                waits = agent.waiting.busy or self.polled_last
                agent.todos.stalled_turns += seen is Boundary.TURN_ENDED and bool(agent.todos.open_items) and not waits
                self.new_results = 0
                self.polled_last = False

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        if (turns := agent.todos.stalled_turns) < self.settings_in(settings).times:
            return None
        summary = f"{turns} turns have ended with open TODO items and no advance"
        return Finding(self.NAME, Strength.CERTAIN, summary, agent.todos.open_items[:SHOWN])

    def is_due(self, agent: Agent, settings: SupervisorSettings) -> bool:
        return agent.todos.stalled_turns - agent.todos.told_at_turn >= self.settings_in(settings).times

    def told(self, agent: Agent, settings: SupervisorSettings) -> None:
        agent.todos.told_at_turn = agent.todos.stalled_turns

    def goes_on(self, agent: Agent, told_at: int, standing: list[str]) -> bool:
        return "stalled_list" in standing
