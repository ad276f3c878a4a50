"""What a rule sees, and what it says."""

from dataclasses import dataclass
from enum import IntEnum

from runtend.core.events import Seconds


class Strength(IntEnum):
    SUSPECT = 1
    PERSISTENT = 2  # A suspicion that has lasted long enough to count when no model can be asked.
    CERTAIN = 3


@dataclass(frozen=True)
class Finding:
    kind: str
    strength: Strength
    summary: str
    since: Seconds
    evidence: list[str]
    source: str = ""


@dataclass(frozen=True)
class Situation:
    """What rules may know besides the lines. Times are on the watch's own clock."""

    now: Seconds
    last_output: Seconds
    alive: bool
    service: bool
    readable: bool
    quiet_for_s: Seconds | None
    last_lines: list[str]

    @property
    def quiet_s(self) -> Seconds:
        return self.now - self.last_output
