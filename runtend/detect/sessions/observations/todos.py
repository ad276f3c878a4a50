"""The agent's TODO list, and for how long it has stood still."""

from dataclasses import dataclass, field

from runtend.protocol.events import Todo
from runtend.text.display import brief

OPEN = ("pending", "in_progress")


@dataclass
class TodoList:
    items: list[tuple[str, str]] = field(default_factory=list)  # Each is a status and a text.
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
        """Take in the new list, and return whether it is an advance."""
        before = self.items
        self.items = [(item.status.lower(), _tidied(item.text)) for item in todo.items]
        in_progress = {text for status, text in self.items if status == "in_progress"}
        still_open = {text for status, text in self.items if status in OPEN}

        closed_one = any(status in OPEN and text not in still_open for status, text in before)
        began_one = bool(in_progress - set(self.begun))
        # Once the list has stalled, any change answers that.
        answered = self.stalled_turns >= stalls_at and sorted(self.items) != sorted(before)
        advanced = closed_one or began_one or answered
        if advanced:
            self.restart()

        self.begun = sorted((in_progress | set(self.begun)) & still_open)
        return advanced

    def restart(self) -> None:
        self.stalled_turns = 0
        self.told_at_turn = 0


def _tidied(text: str) -> str:
    return brief(" ".join(text.split()).rstrip("."), 120)
