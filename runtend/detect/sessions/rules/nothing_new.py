"""Call after call changes no file and brings a result that has been seen before, in whatever order.

It takes `times` such calls in a stretch twice as long, or half as many in a row. Whole outputs are compared, so a
banner that they share makes none of them old.
"""

from dataclasses import dataclass

from runtend.detect.findings import Finding, strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.observations.steps import Change, Step
from runtend.detect.sessions.rules.rule import Agent, SessionRule, attempts, show
from runtend.protocol.settings import SupervisorSettings


@dataclass
class NothingNew(SessionRule[RepeatSettings]):
    NAME = "nothing_new"
    FINDS = "calls that show nothing new"
    DEFAULTS = RepeatSettings(times=10)
    ADVICE = "Sum up what is known and what is not, and choose a step that would tell you something new."

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        times = self.settings_in(settings).times
        steps = agent.progress.since_files_changed()
        in_a_row = times // 2 + 1
        found = filter(None, [_stale(steps[-2 * times :], times), _stale(steps[-in_a_row:], in_a_row)])
        return max(found, key=lambda finding: finding.strength, default=None)


def _stale(recent: list[Step], needed: int) -> Finding | None:
    stale = [step for step in recent if step.change is Change.NOTHING]
    if attempts(stale) < max(needed - 1, 2) or stale[-1] not in recent[-3:]:
        return None
    summary = f"{len(stale)} of the last {len(recent)} calls brought results that had been seen before"
    return Finding(NothingNew.NAME, strength(attempts(stale), needed), summary, show(stale))
