"""What a list needs of a session, and how the session stands by that. The digest stores it beside the state."""

from typing import Literal

from pydantic import Field

from runtend.protocol.checks import LOST_AFTER_S
from runtend.protocol.events import Need, Seconds, Timestamp
from runtend.protocol.model import Model

# `blocked` means that it `needs` something, and `finished` that nobody has looked at a turn that deserves it.
SessionCondition = Literal[
    "working", "blocked", "stuck", "silent", "finished", "idle", "lost_contact", "jobs_only", "ended"
]

SILENT_AFTER_S = 1800  # In mid-turn, a session with no event for this long waits for something that we cannot see.
LONG_TURN_S = 600  # Its person has gone to do something else, and would like to hear of its end.


class OpenNeed(Model):
    kind: Need
    since: Timestamp
    asked: str = Field(description="The command to allow, the question, or the error. Untrusted")


class RefutedClaim(Model):
    claim: str = Field(description="The sentence which says that the tests pass. Untrusted")
    run: str = Field(description="Their last run, which failed. Untrusted")

    @property
    def evidence(self) -> list[str]:
        return [self.run, f"reply: {self.claim}"]


class FinishedTurn(Model):
    at: Timestamp
    worked_s: Seconds = Field(description="Apart from the time at prompts")
    reply: str = Field(description="The agent's last words. Untrusted")
    awaited: bool = Field(description="Its person would like to look at it, and has not")
    false_claim: RefutedClaim | None = None


class SessionCard(Model):
    state: Literal["working", "idle", "ended"]
    last_event_at: Timestamp | None
    stuck: str | None = Field(description="The pattern that stands now")
    outcomes: list[Literal["ended", "continued"] | None] = Field(description="One for each steer")
    request: str = Field(default="", description="What its user last asked for. Untrusted")
    tokens: int = 0
    requested_at: Timestamp | None = None
    doing: str = Field(default="", description="Its task in progress, or else its latest call. Untrusted")
    trouble: str = Field(default="", description="The pattern that stands now, in words")
    evidence: str = Field(default="", description="The latest line that shows it. Untrusted")
    stuck_since: Timestamp | None = None
    need: OpenNeed | None = None
    finished: FinishedTurn | None = Field(default=None, description="Its last turn, while no other has begun")

    @property
    def mark(self) -> str:
        """A value that changes whenever a list would find or order the session differently."""
        return f"{self._situation} {self.finished} {self.trouble} {(self.last_event_at or 0) // 60} {self.request}"

    @property
    def standing(self) -> str:
        """A value that stays the same for as long as someone who has seen the session has nothing new to see."""
        if self.need or self.stuck_since or self.finished:
            return self._situation
        return f"{self._situation} {self.last_event_at}"  # Only its silence can have been seen, which any event ends.

    @property
    def _situation(self) -> str:
        finished_at = self.finished and self.finished.at
        needs_since = self.need and self.need.since
        return f"{self.state} {self.requested_at} {needs_since} {self.stuck_since} {finished_at}"

    @property
    def wait(self) -> str | None:
        """An id for what the session waits for its person to do, if it does."""
        if self.need:
            return f"{self.need.kind} {self.need.since}"
        # A look at a false claim does not show that it is false.
        if self.finished and (self.finished.awaited or self.finished.false_claim):
            return f"finished {self.finished.at}"
        return None

    @property
    def false_claim(self) -> RefutedClaim | None:
        """The false claim that its last turn ended on, unless the agent needs something, which comes first."""
        if self.finished and not self.need:
            return self.finished.false_claim
        return None

    def condition(self, now: Timestamp, unheard_s: Seconds = 0) -> SessionCondition:
        """Return how the session stands, when its link has not been heard from for `unheard_s`."""
        if self.state == "ended":
            return "ended"
        if unheard_s > LOST_AFTER_S:
            return "lost_contact"
        if self.need:
            return "blocked"
        if self.finished and self.finished.awaited:
            return "finished"
        if self.state == "idle":
            return "idle"
        if self.stuck:
            return "stuck"
        if now - (self.last_event_at or 0) > SILENT_AFTER_S:
            return "silent"
        return "working"
