"""What a rule sees, and what it says."""

from dataclasses import dataclass
from enum import IntEnum

from runtend.core.events import Seconds
from runtend.core.text import clip

KINDS = (
    *("nan_loss", "divergence", "zero_loss", "steps_skipped", "oom", "disk_full", "distributed_failure"),
    *("fatal_error", "waiting_for_input", "lock_wait", "retry_loop", "progress_stall", "restart_loop"),
    *("slowdown", "silence", "judged"),
)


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
    usual_gap: Seconds
    mid_line: bool  # The last line has no end yet.
    alive: bool
    failed: bool
    service: bool
    readable: bool
    quiet_for_s: Seconds | None
    last_lines: list[str]

    @property
    def quiet_s(self) -> Seconds:
        return self.now - self.last_output


def strength(amount: float, persistent_at: float) -> Strength:
    return Strength.PERSISTENT if amount >= persistent_at else Strength.SUSPECT


def excerpt(line: str) -> str:
    return clip(line, 300)
