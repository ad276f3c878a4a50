"""After every compaction the agent reads the same passages again, until the next one, and changes no file.

Reading the task again and then going on to other files, or further down a long one, is progress.
"""

from dataclasses import dataclass, field

from runtend.detect.findings import Finding, Strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.observations.replies import Request
from runtend.detect.sessions.observations.steps import Change, Step
from runtend.detect.sessions.rules.rule import SHOWN, Agent, Boundary, Observation, SessionRule
from runtend.protocol.settings import SupervisorSettings
from runtend.text.calls import Passage

KEPT_PASSAGES = 100
OLD_SHARE = 0.7  # Of the calls between two compactions.


@dataclass
class CompactionLoop(SessionRule[RepeatSettings]):
    NAME = "compaction_loop"
    FINDS = "reading the same passages after each compaction, with no file changed"
    DEFAULTS = RepeatSettings(times=3)
    ADVICE = "Reading it all again will fill the context again. Write down what you know, and make one small change."

    # Since a file last changed.
    earlier: list[Passage] = field(default_factory=list)
    rereadings: int = 0
    # Since the last compaction.
    current: list[Passage] = field(default_factory=list)
    new_calls: int = 0
    old_calls: int = 0
    lines: list[str] = field(default_factory=list)

    def read(self, seen: Observation, agent: Agent) -> None:
        match seen:
            case Step(change=Change.FILES) | Request(is_new=True) | Boundary.LIST_ADVANCED:
                vars(self).update(vars(CompactionLoop()))
            case Step(is_poll=False):
                # A search or a command is the same reading if it brings the same result.
                passages = seen.reads or [Passage(str(seen.mark))]
                self.current = [*self.current, *passages][-KEPT_PASSAGES:]
                if all(any(_covers(old, passage) for old in self.earlier) for passage in passages):
                    self.old_calls, self.lines = self.old_calls + 1, [*self.lines, seen.describe()][-SHOWN:]
                else:
                    self.new_calls += 1
            case Boundary.COMPACTED if self.current:
                again = self.old_calls >= OLD_SHARE * (self.old_calls + self.new_calls)
                if again:
                    self.rereadings = self.rereadings + 1
                else:
                    self.rereadings = 0
                self.earlier = list(dict.fromkeys([*self.earlier, *self.current]))[-KEPT_PASSAGES:]
                self.current = []
                self.new_calls = 0
                self.old_calls = 0

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        if self.rereadings + 1 < self.settings_in(settings).times:
            return None
        summary = f"the same reading has filled the context {self.rereadings + 1} times, and no file has changed"
        return Finding(self.NAME, Strength.PERSISTENT, summary, self.lines)


def _covers(old: Passage, new: Passage) -> bool:
    """Whether they share half of the shorter one."""
    shared = min(old.last, new.last) - max(old.first, new.first)
    return old.path == new.path and 2 * shared >= min(old.last - old.first, new.last - new.first)
