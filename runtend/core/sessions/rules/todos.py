"""A TODO list that stands still."""

from dataclasses import dataclass, field

from runtend.core.events import Todo
from runtend.core.jobs.findings import Strength
from runtend.core.sessions.findings import SHOWN_STEPS, Finding
from runtend.core.settings import RepeatSettings
from runtend.core.text import brief

OPEN = ("pending", "in_progress")


@dataclass
class TodoList:
    items: list[tuple[str, str]] = field(default_factory=list)  # Status and text.
    stalled_turns: int = 0
    told_at_turn: int = 0

    @property
    def open_items(self) -> list[str]:
        return [f"{status}: {text}" for status, text in self.items if status in OPEN]

    def write(self, todo: Todo) -> None:
        items = [(item.status.lower(), brief(" ".join(item.text.split()), 120)) for item in todo.items]
        if sorted(items) != sorted(self.items):
            self.items, self.stalled_turns, self.told_at_turn = items, 0, 0

    def end_turn(self) -> None:
        self.stalled_turns += bool(self.open_items)

    def finding(self, settings: RepeatSettings) -> Finding | None:
        if self.stalled_turns < settings.times:
            return None
        summary = f"{self.stalled_turns} turns have ended with open TODO items and no change to the list"
        return Finding("stalled_list", Strength.CERTAIN, summary, self.open_items[:SHOWN_STEPS])
