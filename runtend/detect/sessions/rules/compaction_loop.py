"""Finds an agent that reads the same passages again after every compaction, and changes no file.

The reading fills its context, the next compaction drops it, and the work never begins. To read the task again and
then go on to other files, or further down a long one, is progress.

Example:

    read parser.py, lexer.py and grammar.md; compaction
    read parser.py, lexer.py and grammar.md; compaction
    read parser.py, lexer.py and grammar.md; compaction
"""

from dataclasses import dataclass, field

from runtend.detect.findings import Finding, Strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.observations.replies import UserRequest
from runtend.detect.sessions.observations.steps import Change, Step
from runtend.detect.sessions.rules.rule import SHOWN, Agent, Boundary, Observation, SessionRule
from runtend.protocol.settings import SupervisorSettings
from runtend.text.calls import Passage

KEPT_PASSAGES = 100
OLD_SHARE = 0.7  # A context was filled by the same reading if this share of its calls read nothing new.


@dataclass
class Filling:
    """What has filled the context since the last compaction."""

    passages: list[Passage] = field(default_factory=list)
    calls: int = 0
    old_calls: int = 0


@dataclass
class CompactionLoop(SessionRule[RepeatSettings]):
    NAME = "compaction_loop"
    FINDS = "reading the same passages after each compaction, with no file changed"
    DEFAULTS = RepeatSettings(times=3)
    ADVICE = "Reading it all again will fill the context again. Write down what you know, and make one small change."

    current: Filling = field(default_factory=Filling)
    earlier: list[Passage] = field(default_factory=list)  # What was read before the last compaction.
    rereadings: int = 0
    evidence: list[str] = field(default_factory=list)

    def read(self, seen: Observation, agent: Agent) -> None:
        match seen:
            case Step(change=Change.FILES) | UserRequest(is_new=True) | Boundary.LIST_ADVANCED:
                self._start_again()
            case Step(is_poll=False):
                self._note_call(seen)
            case Boundary.COMPACTED if self.current.calls:
                self._note_compaction()

    def _start_again(self) -> None:
        self.current = Filling()
        self.earlier = []
        self.rereadings = 0
        self.evidence = []

    def _note_call(self, step: Step) -> None:
        # A search or a command is the same reading if it brings the same result.
        passages = step.reads or [Passage(str(step.mark))]
        self.current.passages = [*self.current.passages, *passages][-KEPT_PASSAGES:]
        self.current.calls += 1
        if all(self._was_read_before(passage) for passage in passages):
            self.current.old_calls += 1
            self.evidence = [*self.evidence, step.describe()][-SHOWN:]

    def _was_read_before(self, passage: Passage) -> bool:
        return any(_are_much_the_same(old, passage) for old in self.earlier)

    def _note_compaction(self) -> None:
        if self.current.old_calls >= OLD_SHARE * self.current.calls:
            self.rereadings += 1
        else:
            self.rereadings = 0
        without_repeats = dict.fromkeys([*self.earlier, *self.current.passages])
        self.earlier = list(without_repeats)[-KEPT_PASSAGES:]
        self.current = Filling()

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        readings = self.rereadings + 1
        if readings < self.settings_in(settings).times:
            return None
        summary = f"the same reading has filled the context {readings} times, and no file has changed"
        return Finding(self.NAME, Strength.PERSISTENT, summary, self.evidence)


def _are_much_the_same(old: Passage, new: Passage) -> bool:
    """Return whether two passages share at least half of the shorter one."""
    if old.path != new.path:
        return False
    shared = min(old.last, new.last) - max(old.first, new.first)
    shorter = min(old.last - old.first, new.last - new.first)
    return 2 * shared >= shorter
