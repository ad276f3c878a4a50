"""One error with the lines around it, and whether a later error is a better cause."""

import re
from dataclasses import dataclass, field

from runtend.text.output.cause.ranks import Rank
from runtend.text.output.errors import is_part_of_a_trace, is_stack_frame
from runtend.text.output.stand_ins import has_stand_in

AFTER_LINES = 8
LONGEST_DETAILS = 150  # Some programs indent all that they print.
RECOVERS_WITHIN = 3  # Words of recovery speak of an error only this soon after it.
SAME_FAILURE_LINES = 15  # Errors with no more than this many ordinary lines between them belong together.
LONGEST_FAILURE = 50  # Slight errors that keep coming for longer than this are a job's usual noise.
WENT_ON_LINES = 200  # After this many, the job may have got over an error.

_SAYS_SOMETHING = re.compile(r"[^\W_]")
_OTHERS_FRAME = re.compile(r"\s*(?:at|❯) .*(?:node_modules|node:|<anonymous>\)|org\.junit|java\.base/|\.reflect\.)")
_NEXT_SECTION = re.compile(
    r"[-=_⎯─]{4}"  # a ruler
    r"|stack backtrace:|note: run with|For more information"  # Rust
    r"|\* Try:|\d+ errors?$"  # Gradle, javac
    r"|Finished in | +stack: \|"  # RSpec, TAP
)


@dataclass(slots=True)
class CauseCandidate:
    rank: Rank
    error: str
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    root: str = ""  # The error that led to it.
    opening: str = ""  # A slighter error with which the same failure may have begun.
    began: int = 0  # How many ordinary lines had come before it,
    at: int = 0  # and before the last error that belongs with it.
    details_left: int = LONGEST_DETAILS
    runs_on: int = 0  # So many of its next lines belong to it even if they are not indented.
    is_sure: bool = False  # It was fatal in itself, and not only because something gave up after it.
    is_final: bool = False  # No words of recovery can speak of it, as they cannot of a compiler's error.
    blamed: bool = False  # A test has failed just after it, or a runner has given up.
    handled: bool = False

    @property
    def blamed_within(self) -> int:
        """Within how many ordinary lines a runner's giving up speaks of this error."""
        if self.rank >= Rank.FATAL:
            return WENT_ON_LINES
        if self.handled or self.rank is Rank.MENTION:
            return RECOVERS_WITHIN
        return SAME_FAILURE_LINES

    @property
    def lines_before(self) -> list[str]:
        if self.opening in ("", self.error, self.root, *self.before):
            return self.before
        return [self.opening, *self.before]

    def take_detail(self, text: str, body: str) -> bool:
        """Return whether the line is a detail of this error, and keep it if it adds something."""
        is_indented = is_part_of_a_trace(body)
        belongs = is_indented or (self.runs_on and len(self.after) < AFTER_LINES)
        if not belongs or _NEXT_SECTION.match(body):
            self.details_left = 0
            return False
        self.details_left -= 1
        if is_stack_frame(body):
            self.runs_on = 0
        elif not is_indented and _SAYS_SOMETHING.search(body):
            self.runs_on -= 1
        if _SAYS_SOMETHING.search(body) and not (_OTHERS_FRAME.match(body) or has_stand_in(body)):
            self.quote(text)
        return True

    def quote(self, line: str) -> None:
        if len(self.after) < AFTER_LINES and line.strip() != self.error.strip() and line not in self.after:
            self.after.append(line)

    def takes_in(self, new: "CauseCandidate") -> bool:
        """Return whether an error that comes soon after this one is part of the same failure, and says no more."""
        if self.handled or new.handled or new.rank > self.rank:
            return False
        return self.rank >= Rank.FATAL or new.at - self.began <= LONGEST_FAILURE

    def join(self, new: "CauseCandidate") -> None:
        adds_something = self.rank < Rank.TEST and not self.blamed and new.rank > Rank.MENTION
        if self.details_left or adds_something:
            self.quote(new.error)
        if not self.runs_on:
            self.details_left = 0  # What follows is the new error's.
        self.at = new.at

    def gives_way_to(self, later: "CauseCandidate") -> bool:
        if later.handled:
            return self.handled or (self.rank is Rank.MENTION and later.rank > self.rank)
        if later.rank > self.rank:
            return True
        if self.handled:
            return later.rank >= min(self.rank, Rank.COMPLAINT)
        if self.rank is Rank.TEST or (self.blamed and (self.is_sure or self.rank < Rank.FATAL)):
            return False

        went_on = later.at - self.at > WENT_ON_LINES
        if self.rank is Rank.FATAL:
            return went_on and later.rank is Rank.FATAL
        return later.rank is self.rank or (went_on and later.rank >= Rank.COMPLAINT)
