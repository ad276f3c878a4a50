"""Call after call, and no file changes. That may well be research, so it is only ever a question for the judge."""

from dataclasses import dataclass

from runtend.detect.findings import Finding, Strength
from runtend.detect.rule_settings import RuleSettings
from runtend.detect.sessions.observations.replies import Request
from runtend.detect.sessions.observations.steps import Step
from runtend.detect.sessions.rules.rule import Agent, Observation, SessionRule, show
from runtend.protocol.settings import SupervisorSettings

CALLS = 30  # Then 60, 120 and so on.
STANDS_FOR = 8  # Calls, in which the judge can answer.


@dataclass
class LongStretch(SessionRule[RuleSettings]):
    NAME = "long_stretch"
    FINDS = "30 calls or more that change no file, if the judge agrees"
    DEFAULTS = RuleSettings()
    ADVICE = "Sum up what you have learnt, and decide whether this still leads to what was asked."

    calls: int = 0

    def read(self, seen: Observation, agent: Agent) -> None:
        if isinstance(seen, Request) or (isinstance(seen, Step) and seen.changed_files):
            self.calls = 0
        elif isinstance(seen, Step) and not seen.is_poll:
            self.calls += 1

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        laps, since = divmod(self.calls, CALLS)
        if laps.bit_count() != 1 or since >= STANDS_FOR:
            return None
        summary = f"no file has changed in the last {self.calls} calls"
        return Finding(self.NAME, Strength.SUSPECT, summary, show(agent.progress.steps))
