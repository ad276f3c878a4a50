"""What a rule says stands now, about a job or a session."""

from dataclasses import dataclass
from enum import IntEnum

from runtend.protocol.events import Seconds


class Strength(IntEnum):
    SUSPECT = 1
    PERSISTENT = 2  # A suspicion that has lasted long enough to count without a judge.
    CERTAIN = 3


@dataclass(frozen=True)
class Finding:
    kind: str
    strength: Strength
    summary: str
    evidence: list[str]
    # The rest is a job's.
    since: Seconds = 0
    source: str = ""
    subject: int = 0  # Tells one failure from another of the same kind.
    work: int | None = None  # How much the job had done when it happened, for what happens at one moment.
    outlived: bool = False  # The job has ended, and had got over this failure by then.

    @property
    def key(self) -> str:
        if self.subject:
            return f"{self.kind} {self.subject}"
        return self.kind


def strength(amount: float, persistent_at: float) -> Strength:
    if amount >= persistent_at:
        return Strength.PERSISTENT
    return Strength.SUSPECT
