"""When a session's lessons are harvested."""

from dataclasses import dataclass, field
from typing import Literal

from runtend.detect.memory.extraction import Extraction
from runtend.protocol.events import Seconds, Timestamp
from runtend.protocol.model import Model
from runtend.protocol.settings import Settings
from runtend.text.display import brief

KEPT_TALK = 10
TALK_WORTH_READING = 200  # A conversation with fewer characters is not worth a call to the judge.


class Harvested(Model):
    """The event that the harvest task adds to the session's stream."""

    type: Literal["harvested"] = "harvested"
    at: Timestamp
    lessons: list[str]
    talk: int
    stored: int
    tokens: int = 0


@dataclass
class Memory:
    """What a session has gathered for its next harvest."""

    found: Extraction = field(default_factory=Extraction)
    talk: list[str] = field(default_factory=list)  # A chat judge looks in it for decisions.
    urgent: bool = False
    list_done: bool = False
    compacted: bool = False
    last: Timestamp | None = None
    harvests: int = 0
    stored: int = 0

    def hear(self, speaker: str, text: str) -> None:
        self.talk = [*self.talk, f"{speaker}: {brief(text, 400)}"][-KEPT_TALK:]

    def compaction(self) -> None:
        if not self.compacted:
            self.urgent = True
        self.compacted = True

    def harvested(self, done: Harvested) -> None:
        self.found.lessons = [lesson for lesson in self.found.lessons if lesson.id not in done.lessons]
        self.talk = self.talk[done.talk :]
        self.urgent = False
        self.list_done = False
        self.last = done.at
        self.harvests += 1
        self.stored += done.stored

    def due_in(self, settings: Settings, now: Timestamp, *, idle: bool, ended: bool) -> Seconds | None:
        """Return how long it is until the next harvest, or None if none is due."""
        if not settings.memory.enabled:
            return None
        if self.urgent:
            return 0
        if not self._has_material(settings):
            return None
        if ended:
            return 0

        cooldown_left_s = self._cooldown_left_s(settings.memory.cooldown_s, now)
        if self.list_done:
            return cooldown_left_s
        if idle:
            return max(cooldown_left_s, settings.memory.idle_s)
        return None

    def _has_material(self, settings: Settings) -> bool:
        if self.found.lessons:
            return True
        judge_can_chat = settings.judge.is_the_monitors and settings.judge.provider != "jev"
        return judge_can_chat and sum(map(len, self.talk)) >= TALK_WORTH_READING

    def _cooldown_left_s(self, cooldown_s: Seconds, now: Timestamp) -> Seconds:
        if self.last is None:
            return 0
        return min(max(self.last + cooldown_s - now, 0), cooldown_s)
