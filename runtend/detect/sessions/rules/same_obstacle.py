"""One obstacle stops half of the recent calls, whatever their wording and whatever comes between them."""

from dataclasses import dataclass

from runtend.detect.findings import Finding, strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.rules.rule import Agent, SessionRule, attempts, show
from runtend.protocol.settings import SupervisorSettings


@dataclass
class SameObstacle(SessionRule[RepeatSettings]):
    NAME = "same_obstacle"
    FINDS = "one error that keeps coming back"
    DEFAULTS = RepeatSettings(times=6)
    ADVICE = "Rewording has not moved it. Look into the obstacle itself, or take another route."

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        times = self.settings_in(settings).times
        recent = agent.progress.steps[-2 * times :]
        if not (last := next((step for step in reversed(recent[-2:]) if step.blocked), None)):
            return None
        if not last.refused and any(step.changed_files for step in recent):
            # Between edits and a check, an output that changes in any detail is progress.
            found = [step for step in recent if step.blocked and step.result == last.result]
        else:
            found = [step for step in recent if step.family == last.family]
        if len(found) < max(times - 1, 2) or attempts(found) < times / 2:
            return None
        summary = f"{len(found)} of the last {len(recent)} calls hit the same obstacle"
        return Finding(self.NAME, strength(len(found), times), summary, show(found))
