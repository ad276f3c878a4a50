"""A failing check gives the same output after edit upon edit.

Other outputs in between are no advance if it keeps coming back to this one.
"""

from dataclasses import dataclass

from runtend.detect.findings import Finding, strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.rules.rule import Agent, SessionRule, show
from runtend.protocol.settings import SupervisorSettings

STEPS_PER_TIME = 10


@dataclass
class SameCheck(SessionRule[RepeatSettings]):
    NAME = "same_check"
    FINDS = "a failing check that gives the same output after edit upon edit"
    DEFAULTS = RepeatSettings(times=4)
    ADVICE = "The edits may not reach what the check runs. Confirm the cause before the next one."

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        times = self.settings_in(settings).times
        steps = agent.progress.steps[-STEPS_PER_TIME * times :]
        check = next((step for step in reversed(steps[-3:]) if step.runs), None)
        if not check or not check.blocked or check.refused:
            return None
        count = 1
        edited = False
        for step in reversed(steps[: steps.index(check)]):
            if step.call == check.call and not step.blocked:
                break
            if step.mark == check.mark and edited:
                count = count + 1
                edited = False
            edited |= step.changed_files
        if count < max(times - 1, 2):
            return None
        summary = f"one check has given the same output {count} times, with edits in between"
        shown = [step for step in steps if step.mark == check.mark or step.changed_files]
        return Finding(self.NAME, strength(count, times + (not check.failed)), summary, show(shown))
