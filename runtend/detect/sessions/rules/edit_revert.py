"""A file keeps going back to what it was, each time after a check has failed.

With no failure, the agent is tidying up or trying both ways on purpose. To discard an experiment with git is
routine, and takes one time more.
"""

from dataclasses import dataclass

from runtend.detect.findings import Finding, strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.observations.steps import Step
from runtend.detect.sessions.rules.rule import Agent, SessionRule, show
from runtend.protocol.settings import SupervisorSettings

STEPS_PER_TIME = 10


@dataclass
class EditRevert(SessionRule[RepeatSettings]):
    NAME = "edit_revert"
    FINDS = "a file that keeps going back to an earlier state while a check fails"
    DEFAULTS = RepeatSettings(times=3)
    ADVICE = "None of these versions has worked. Question the assumption that they share."

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        times = self.settings_in(settings).times
        steps = agent.progress.steps[-STEPS_PER_TIME * times :]
        reverts = _reverts(steps)
        found = [step for step in reverts if step.path == reverts[-1].path]
        if len(found) < max(times - 1, 2) or found[-1] not in steps[-4:]:
            return None
        summary = f"one file has been put back to an earlier state {len(found)} times"
        return Finding(self.NAME, strength(len(found), times + found[-1].undoes), summary, show(found))


def _reverts(steps: list[Step]) -> list[Step]:
    versions: set[tuple[str, int]] = set()
    current: dict[str, int] = {}
    reverts = []
    failing = False
    for step in steps:
        if step.path and step.changed_files:
            known = step.new not in (0, current.get(step.path)) and (step.path, step.new) in versions
            if failing and (step.undoes or known):
                reverts.append(step)
                failing = False
            versions |= {(step.path, step.old), (step.path, step.new)}
            current[step.path] = step.new
        if step.runs and not step.refused:
            failing = step.blocked
    return reverts
