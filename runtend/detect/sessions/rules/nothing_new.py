"""Finds call after call that changes no file and brings a result which has been seen before, in whatever order.

The agent wanders among things that it already knows, too irregularly for `cycle` to see it.

Example: it reads the same four files and repeats the same two searches, each time in another order.

It takes `times` such calls in a stretch twice as long, or just over half as many in a row. Whole outputs are compared,
so a banner that they share makes none of them old.
"""

from dataclasses import dataclass

from runtend.detect.findings import Finding, strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.observations.steps import Change, Step
from runtend.detect.sessions.rules.rule import Agent, SessionRule, attempts, show, suspect_at
from runtend.protocol.settings import SupervisorSettings

RECENT_STEPS = 3  # The last stale call must be among these, or the agent has moved on.


@dataclass
class NothingNew(SessionRule[RepeatSettings]):
    NAME = "nothing_new"
    FINDS = "calls that show nothing new"
    DEFAULTS = RepeatSettings(times=10)
    ADVICE = "Sum up what is known and what is not, and choose a step that would tell you something new."

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        times = self.settings_in(settings).times
        times_in_a_row = times // 2 + 1
        steps = agent.progress.since_files_changed()

        spread_out = self._finding_among(steps[-2 * times :], times)
        in_a_row = self._finding_among(steps[-times_in_a_row:], times_in_a_row)
        found = [finding for finding in (spread_out, in_a_row) if finding]
        return max(found, key=lambda finding: finding.strength, default=None)

    def _finding_among(self, steps: list[Step], needed: int) -> Finding | None:
        stale = [step for step in steps if step.change is Change.NOTHING]
        count = attempts(stale)
        if count < suspect_at(needed) or stale[-1] not in steps[-RECENT_STEPS:]:
            return None
        summary = f"{len(stale)} of the last {len(steps)} calls brought results that had been seen before"
        return Finding(self.NAME, strength(count, needed), summary, show(stale))
