"""Everything that is remembered about one session."""

from dataclasses import dataclass, field

from runtend.core.events import SessionEvent

WINDOW = 40


@dataclass
class Session:
    recent: list[SessionEvent] = field(default_factory=list)

    def add(self, event: SessionEvent) -> None:
        self.recent = [*self.recent, event][-WINDOW:]
