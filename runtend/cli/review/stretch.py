"""One thing that a review has found in a transcript."""

from dataclasses import dataclass, field

from runtend.protocol.events import Seconds, Timestamp

LONGEST_PAUSE_S = 30 * 60  # Beyond this, the person had left or the machine slept.
BLOCKED = "blocked"  # The kind of a wait for the person, and of a dead turn.


@dataclass
class Stretch:
    kind: str
    cause: str
    summary: str
    evidence: list[str]
    event: int  # The transcript's line, from 0. A wait for the person begins there; the rest is known by then.
    at: Timestamp
    seconds: Seconds
    tokens: int = 0
    inferred: bool = False  # The transcript does not record it, but its times allow nothing else.
    asked_for: list[str] = field(default_factory=list)  # The commands or the tool that needed permission, by name.
    harmless: bool = False  # All of those only read or check, and the person agreed.

    # A topic leaves these to the review.
    file: str = ""
    project: str = ""
    host: str = ""
    topic: str = ""
