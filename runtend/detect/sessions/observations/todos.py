"""The agent's TODO list, and for how long it has stood still."""

from dataclasses import dataclass, field

from runtend.protocol.events import Todo
from runtend.text.display import brief

OPEN = ("pending", "in_progress")


@dataclass
class TodoList:
    items: list[tuple[str, str]] = field(default_factory=list)  # Status and text.
    begun: list[str] = field(default_factory=list)  # Taking an item up is an advance the first time only.
    stalled_turns: int = 0
    told_at_turn: int = 0

    @property
    def open_items(self) -> list[str]:
        return [f"{status}: {text}" for status, text in self.items if status in OPEN]

    @property
    def done(self) -> bool:
        return bool(self.items) and not self.open_items

    def write(self, todo: Todo, stalls_at: int) -> bool:
        """Whether it is an advance. Once the list has stalled, any change answers that."""
        items = [(item.status.lower(), brief(" ".join(item.text.split()).rstrip("."), 120)) for item in todo.items]
        begun = {text for status, text in items if status == "in_progress"}
        before = self.items
        self.items = items
        still_open = {text for status, text in items if status in OPEN}
        closed = any(status in OPEN and text not in still_open for status, text in before)
        answered = self.stalled_turns >= stalls_at and sorted(items) != sorted(before)
        if advanced := closed or answered or not begun <= set(self.begun):
            self.restart()
        self.begun = sorted((begun | set(self.begun)) & still_open)
        return advanced

    def restart(self) -> None:
        self.stalled_turns = 0
        self.told_at_turn = 0
