"""One tool fails again and again on the same obstacle.

The same call counts at `times`. An agent that tries other calls, or learns something in between, gets one more.
With `same_obstacle` off, any `times` failures in a row count.
"""

from dataclasses import dataclass

from pydantic import Field

from runtend.detect.findings import Finding, Strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.observations.steps import Step
from runtend.detect.sessions.rules.rule import Agent, SessionRule, attempts, show
from runtend.protocol.settings import SupervisorSettings

MORE_FOR_A_REPORT = 3  # A linter fails by design, and is run again to see its findings another way.


class FailureStreakSettings(RepeatSettings):
    same_obstacle: bool = Field(default=True, description="Count only failures on the same obstacle")


@dataclass
class FailureStreak(SessionRule[FailureStreakSettings]):
    NAME = "failure_streak"
    FINDS = "one tool failing again and again"
    DEFAULTS = FailureStreakSettings(times=3)
    ADVICE = "Another try is unlikely to differ. Find out why it fails, or take another route."

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        rule = self.settings_in(settings)
        if len(found := streak(agent.progress.steps, rule)) < rule.times:
            return None
        summary = f"{found[-1].tool} has failed {len(found)} times running"
        if not rule.same_obstacle:
            return Finding(self.NAME, Strength.CERTAIN, summary, show(found))
        last = found[-1]
        tries = max(attempts(found), sum(step.call == last.call for step in found))
        if tries < rule.times:
            return None
        trying = _tries_new_things(found[-rule.times :], agent.progress.steps)
        if tries < rule.times + (MORE_FOR_A_REPORT if last.report else trying):
            firmness = Strength.SUSPECT
        else:
            if last.failed and not last.report:
                firmness = Strength.CERTAIN
            else:
                firmness = Strength.PERSISTENT
        return Finding(self.NAME, firmness, f"{summary} on the same obstacle", show(found))


def _tries_new_things(failures: list[Step], steps: list[Step]) -> bool:
    if any(step.change for step in steps if step.number > failures[0].number and step not in failures):
        return True
    # When an editor or a terminal turns the call down, only looking at it is something new.
    if (last := failures[-1]).refused and (last.edits or last.at_terminal):
        return False
    return len({step.approach for step in failures}) > 1


def streak(steps: list[Step], settings: FailureStreakSettings) -> list[Step]:
    """The latest failures running of the last tool that failed. Looking around with other tools does not end it."""
    found: list[Step] = []
    if not (last := next((step for step in reversed(steps[-4:]) if step.blocked), None)):
        return found
    for step in reversed(steps):
        if step.tool != last.tool:
            if settings.same_obstacle and step.changed_files:
                break
        elif same_obstacle(step, last) if settings.same_obstacle else step.failed:
            found.insert(0, step)
        else:
            break
    return found


def same_obstacle(step: Step, last: Step) -> bool:
    """When a call both edits and checks, any change in its output is progress."""
    return step.obstacle == last.obstacle and (step.result == last.result or not last.changed_files)
