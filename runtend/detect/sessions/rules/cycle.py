"""The same calls, in the same order, bring the same results lap after lap."""

from dataclasses import dataclass

from runtend.detect.findings import Finding, Strength, strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.observations.steps import Change
from runtend.detect.sessions.rules.rule import Agent, SessionRule, show
from runtend.protocol.settings import SupervisorSettings

LONGEST = 15
FEWEST_CALLS = 4
SURE_AT_CALLS = 12
MORE_IF_NONE_FAILED = 2


@dataclass
class Cycle(SessionRule[RepeatSettings]):
    NAME = "cycle"
    FINDS = "the same calls in the same order, with the same results"
    DEFAULTS = RepeatSettings(times=3)
    ADVICE = "Another lap will show nothing new. Work out what these results rule out, and try something else."

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        steps = agent.progress.steps
        if not steps or steps[-1].change is not Change.NOTHING:
            return None
        marks = [step.mark for step in reversed(steps)]
        for length in range(1, LONGEST + 1):
            span = length
            needed = max(FEWEST_CALLS, length * self.settings_in(settings).times)
            while span < len(marks) and marks[span] == marks[span - length]:
                span += 1
            if span >= needed:
                if length == 1 and steps[-1].call != steps[-2].call:
                    return None  # It goes through a list of numbers. If all of them fail, that is a streak.
                lap = steps[-length:]
                sure = span >= SURE_AT_CALLS or any(step.failed for step in lap)
                if any(step.blocked or step.unclear for step in lap):
                    more = 0
                else:
                    more = MORE_IF_NONE_FAILED
                if sure:
                    firmness = Strength.CERTAIN
                else:
                    firmness = strength(span, needed + more)
                if length > 1:
                    what = f"the same {length} calls have"
                else:
                    what = "the same call has"
                summary = f"{what} been made {span // length} times, with the same results"
                return Finding(self.NAME, firmness, summary, show(lap))
        return None
