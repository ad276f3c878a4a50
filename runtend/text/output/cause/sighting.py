"""One error with the lines around it, and which of two errors is the better cause."""

from dataclasses import dataclass, field
from enum import IntEnum

AFTER_LINES = 8
SAME_BURST_LINES = 12  # Errors with no more than this many ordinary lines between them are of one failure.
WENT_ON_LINES = 200  # After this many, the job may have got over an error.


class Rank(IntEnum):
    """How sure it is that an error made the job fail."""

    MENTION = 1  # `failed to connect`
    COMPLAINT = 2  # `ERROR could not start`
    EXCEPTION = 3  # It may have been caught and logged.
    FATAL = 4  # A process died of it, or a step gave up.
    FINDING = 5  # A test's or a compiler's. Those go on after an error, and fail for it at their end.


@dataclass(slots=True)
class Sighting:
    rank: Rank
    error: str
    at: int  # How many ordinary lines had come by the end of its burst.
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    growing: bool = True  # The next line may be one of its details.
    blamed: bool = False  # The summary of a failed run has followed it.

    def add(self, line: str) -> None:
        if len(self.after) < AFTER_LINES and line != self.error and line not in self.after:
            self.after.append(line)

    def is_near(self, now: int) -> bool:
        return now - self.at <= SAME_BURST_LINES

    def gives_way_to(self, later: "Sighting") -> bool:
        """Return whether the later error is the better cause. The first is, unless the job went on from it."""
        if self.blamed:
            return False
        if later.rank > self.rank:
            return True
        if self.rank is Rank.FINDING or self.is_near(later.at):
            return False
        went_on = later.at - self.at > WENT_ON_LINES
        if self.rank is Rank.FATAL:
            return went_on and later.rank is Rank.FATAL
        return later.rank is self.rank or (went_on and later.rank >= Rank.COMPLAINT)
