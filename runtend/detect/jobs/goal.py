"""What someone waits for a job to reach, as its watch remembers it."""

from dataclasses import dataclass, field

from runtend.protocol.events import Goal, Reached

KEPT_TROUBLES = 16


@dataclass
class GoalState:
    """A watch has one goal at a time. It is open until one message has said why the wait is over."""

    wanted: Goal | None = None
    reached: Reached | None = None
    message: str | None = None  # The one that ended the wait.
    found_a_server: bool = False  # Someone has waited for it to listen, and it did.
    # Whoever waits again after one of these has heard of it, so it ends no second wait.
    troubles_told: list[str] = field(default_factory=list)

    @property
    def open(self) -> Goal | None:
        if self.message is None:
            return self.wanted
        return None

    def aim_at(self, goal: Goal | None) -> None:
        """Take the goal of a `Started`, which is sent again whenever anything about the watch changes."""
        if not goal or (self.wanted and self.wanted.id == goal.id):
            return
        self.wanted = goal
        self.reached = None
        self.message = None

    def hear(self, reached: Reached) -> None:
        if self.open and self.open.id == reached.goal:
            self.reached = reached
            self.found_a_server = self.found_a_server or bool(reached.addresses)

    def note_told(self, troubles: list[str]) -> None:
        new = [trouble for trouble in troubles if trouble not in self.troubles_told]
        self.troubles_told = [*self.troubles_told, *new][-KEPT_TROUBLES:]
