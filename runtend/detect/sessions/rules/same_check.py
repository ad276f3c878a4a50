"""Finds a failing check that gives the same output after edit upon edit.

The edits have no effect on it, often because they are in a file that the check does not use. Other outputs in between
are no advance if it keeps coming back to this one.

Example, four times over:

    edit: src/parser.py
    bash: pytest -> AssertionError: expected 3, got 2
"""

from dataclasses import dataclass

from runtend.detect.findings import Finding, strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.observations.steps import Step
from runtend.detect.sessions.rules.rule import Agent, SessionRule, show, suspect_at
from runtend.protocol.settings import SupervisorSettings

STEPS_PER_TIME = 10
RECENT_STEPS = 3  # The check must be among these, or the agent has moved on.


@dataclass
class SameCheck(SessionRule[RepeatSettings]):
    NAME = "same_check"
    FINDS = "a failing check that gives the same output after edit upon edit"
    DEFAULTS = RepeatSettings(times=4)
    ADVICE = "The edits may not reach what the check runs. Confirm the cause before the next one."

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        times = self.settings_in(settings).times
        steps = agent.progress.steps[-STEPS_PER_TIME * times :]
        runs = [step for step in steps[-RECENT_STEPS:] if step.runs]
        if not runs:
            return None
        check = runs[-1]
        if not check.blocked or check.outcome.refused:
            return None
        count = _same_outputs(check, steps)
        if count < suspect_at(times):
            return None

        needed = times
        if not check.failed:
            needed += 1  # Only its output says that it failed.
        summary = f"one check has given the same output {count} times, with edits in between"
        shown = [step for step in steps if step.mark == check.mark or step.changed_files]
        return Finding(self.NAME, strength(count, needed), summary, show(shown))


def _same_outputs(check: Step, steps: list[Step]) -> int:
    """Count the runs of a check that gave this output since it last passed, with an edit between each two."""
    count = 1
    edited = False
    for step in reversed(steps[: steps.index(check)]):
        if step.hashes.call == check.hashes.call and not step.blocked:
            break
        if edited and step.mark == check.mark:
            count += 1
            edited = False
        if step.changed_files:
            edited = True
    return count
