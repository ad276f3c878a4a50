"""Finds a long stretch of calls in which no file changes.

The agent may have lost its way, but it may as well be doing research. So this is only ever a question for the judge.

Example: asked to mend one test, an agent has made 30 searches and reads, and no edit.
"""

from dataclasses import dataclass

from runtend.detect.findings import Finding, Strength
from runtend.detect.rule_settings import RuleSettings
from runtend.detect.sessions.observations.replies import UserRequest
from runtend.detect.sessions.observations.steps import Step
from runtend.detect.sessions.rules.rule import Agent, Observation, SessionRule, show
from runtend.protocol.settings import SupervisorSettings

FIRST_ASKED_AT = 30  # Calls. The judge is asked again whenever their number has doubled.
STANDS_FOR = 8  # Calls, in which the judge can answer.


@dataclass
class LongStretch(SessionRule[RuleSettings]):
    NAME = "long_stretch"
    FINDS = "30 calls or more that change no file, if the judge agrees"
    DEFAULTS = RuleSettings()
    ADVICE = "Sum up what you have learnt, and decide whether this still leads to what was asked."

    calls: int = 0

    def read(self, seen: Observation, agent: Agent) -> None:
        match seen:
            case UserRequest() | Step(changed_files=True):
                self.calls = 0
            case Step(is_poll=False):
                self.calls += 1

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        asked_at = FIRST_ASKED_AT
        while 2 * asked_at <= self.calls:
            asked_at *= 2
        if not asked_at <= self.calls < asked_at + STANDS_FOR:
            return None
        summary = f"no file has changed in the last {self.calls} calls"
        return Finding(self.NAME, Strength.SUSPECT, summary, show(agent.progress.steps))
